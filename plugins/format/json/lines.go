package json

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sync"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
)

// Lines is a [format.Func] that reads JSON Lines: an object on each line that is not blank. Rows have their lines'
// numbers. A file that is saved as an array, or with CR for line ends, is read as a [Document].
func Lines(ctx context.Context, in format.Input, req format.Request, emit format.Emit) error {
	start, _, err := format.Fill(in.Reader, nil, 64<<10)
	if err != nil {
		return fmt.Errorf("%s: %w", req.Origin, err)
	}
	if in.Reader = io.MultiReader(bytes.NewReader(start), in.Reader); in.Head == nil && notLines.Match(start) {
		return Document(ctx, in, req, emit)
	}
	return readLines(ctx, in, req, emit)
}

// notLines matches the start of an array of objects, and of lines that end in CR alone.
var notLines = regexp.MustCompile(`^\s*\[\s*\{|^\{[^\r\n]*\r+\{`)

func readLines(ctx context.Context, in format.Input, req format.Request, emit format.Emit) error {
	f := &file{req: req}
	chunker := format.Chunker{Decode: func(chunk format.Chunk) (*sdk.Batch, error) {
		return f.batch(func(d *Decoder) {
			number := chunk.Line
			for line := range bytes.Lines(chunk.Data) {
				if skipBlanks(line, 0) < len(line) {
					d.Add(bytes.TrimRight(line, "\r\n"), number)
				}
				number++
			}
		})
	}}
	if err := chunker.Run(ctx, in, req.Origin, emit); err != nil {
		return err
	}
	if f.checkFields() != nil && in.Head != nil { // the lines that were loaded before may have had the field
		if err := chunker.Run(ctx, format.Input{Reader: in.Head}, req.Origin, func(*sdk.Batch) error { return nil }); err != nil {
			return err
		}
	}
	return f.checkFields()
}

// file lends decoders to the goroutines that read one input.
type file struct {
	req format.Request

	mu      sync.Mutex
	idle    []*Decoder
	objects int // records that were read
}

func (f *file) batch(fill func(*Decoder)) (*sdk.Batch, error) {
	f.mu.Lock()
	if len(f.idle) == 0 {
		f.idle = append(f.idle, NewDecoder(f.req))
	}
	d := f.idle[len(f.idle)-1]
	f.idle = f.idle[:len(f.idle)-1]
	f.mu.Unlock()

	fill(d)
	objects := d.Len() - d.bad
	batch, err := d.Finish()

	f.mu.Lock()
	defer f.mu.Unlock()
	f.idle, f.objects = append(f.idle, d), f.objects+objects
	return batch, err
}

// checkFields stands in for the check of a header, once all is read. A few records may all leave a field out, but if
// many do, or they have none of the fields, its name is wrong.
func (f *file) checkFields() error {
	const few = 100
	if f.req.Stream || f.objects == 0 {
		return nil
	}
	missing, found := -1, false
	for i, field := range f.req.Fields {
		if slices.ContainsFunc(f.idle, func(d *Decoder) bool { return d.seen[i] }) {
			found = true
		} else if missing < 0 || f.req.Fields[missing].Optional && !field.Optional {
			missing = i
		}
	}
	if missing < 0 || found && (f.objects <= few || f.req.Fields[missing].Optional) {
		return nil
	}
	var names []string
	for _, d := range f.idle {
		names = d.scanner.top.appendNames(names)
	}
	slices.Sort(names)
	return fmt.Errorf("%s: %w", f.req.Origin, format.Missing(f.req.Fields[missing].Name, slices.Compact(names)))
}
