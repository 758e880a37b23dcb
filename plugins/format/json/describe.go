package json

import (
	"bytes"
	"context"
	"fmt"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Describe is a [format.Describe] for all that [Document] reads. Any record may bring a new name, so it reads them all.
func Describe(ctx context.Context, in format.Input, origin string) ([]sdk.Input, error) {
	c := census{scanner: NewScanner(), kinds: map[string]kindSet{}}
	err := Document(ctx, in, format.Request{Origin: origin, Records: true, Stream: true}, func(batch *sdk.Batch) error {
		records := column.View(batch.Records)
		for i := range records.Len() {
			record := bytes.TrimPrefix(records.Bytes(i), []byte(byteOrderMark))
			if _, err := c.scanner.Scan(record); err == nil {
				c.object(record, skipBlanks(record, 0), "", 1)
			}
			if len(c.names) > format.MaxColumns {
				return fmt.Errorf("%s: its records have more than the limit of %d names", origin, format.MaxColumns)
			}
		}
		return nil
	})
	if err != nil || c.names == nil {
		return nil, err
	}
	var table sdk.Input
	for _, name := range c.names {
		switch kinds := c.kinds[name] &^ (1 << Null); {
		case kinds == 1<<opened:
		case kinds != 0 && kinds&(1<<Boolean|1<<Number|1<<String) == 0:
			table.Columns = append(table.Columns, format.Column(name, column.JSON.Type()))
		default:
			table.Columns = append(table.Columns, format.Column(name, column.Text.Type()))
		}
	}
	return []sdk.Input{table}, nil
}

// kindSet has a bit for each [Kind].
type kindSet uint

const (
	opened    = Object + 1 // an object whose members are listed in its place
	openDepth = 3          // past which an object is one value
)

// census collects the dotted names in records, in the order in which they first appear.
type census struct {
	scanner *Scanner
	names   []string
	kinds   map[string]kindSet
}

// object notes the members of the object at an offset in a record that is known to be valid.
func (c *census) object(record []byte, at int, prefix string, depth int) {
	for record[at] != '}' {
		if at = skipBlanks(record, at+1); record[at] == '}' {
			return
		}
		key, next := c.scanner.value(record, at, nil, 0)
		value, next := c.scanner.value(record, skipBlanks(record, skipBlanks(record, next)+1), nil, 0)
		name := string(key.AppendText([]byte(prefix), record))
		if c.kinds[name] == 0 {
			c.names = append(c.names, name)
		}
		if value.Kind == Object && depth < openDepth {
			value.Kind = opened
		}
		if c.kinds[name] |= 1 << value.Kind; value.Kind == opened {
			c.object(record, int(value.Start), name+".", depth+1)
		}
		at = skipBlanks(record, next)
	}
}
