package draft

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// sampleCells bounds the hashes that are kept of a table, eight bytes each, to find its keys.
const sampleCells = 8 << 20

var errEnough = errors.New("enough rows were read")

// read profiles a table's columns.
func (d *drafter) read(ctx context.Context, t *table) error {
	d.Log.Debug("reading", "input", t.label)
	err := d.profile(ctx, t)
	if errors.Is(err, format.ErrEncoding) && t.open["encoding"] == nil {
		err = d.reencode(ctx, t)
	}
	t.cut = errors.Is(err, errEnough)
	switch {
	case err != nil && !t.cut:
		return err
	case !t.picked && (t.bad > t.rows || t.plugin == "file" && len(t.columns) < 2):
		return errors.New("it does not look like a table")
	}
	if t.open["encoding"] != nil {
		t.source = append(t.source, setting{"encoding", scalar(d.Encoding), t.check("it is not UTF-8; see that accented letters come out right")})
	}
	if t.totals != "" {
		t.source = append(t.source, setting{"totals", "skip", t.check(t.totals + " is taken for a row of totals, and skipped")})
	}
	t.columns = slices.DeleteFunc(t.columns, func(p *profile) bool {
		if p.faults > p.values {
			t.omissions = append(t.omissions, fmt.Sprintf("left out the column %s, which cannot be read: %s", p.Name, p.fault))
		}
		return p.faults > p.values
	})
	if len(t.columns) == 0 {
		return errors.New("it has no column that can be read")
	}
	return nil
}

// reencode reads a table again, from its header on, in the encoding for what is not UTF-8.
func (d *drafter) reencode(ctx context.Context, t *table) error {
	t.open["encoding"] = d.Encoding
	inputs, err := d.describe(ctx, t.plugin, t.open)
	if err != nil {
		return err
	}
	t.Columns = inputs[0].Columns
	return d.profile(ctx, t)
}

func (d *drafter) profile(ctx context.Context, t *table) error {
	t.columns, t.rows, t.bad, t.sampled, t.omissions = nil, 0, 0, 0, nil
	var fields []string
	for i, c := range t.Columns {
		switch {
		case slices.Contains(t.Columns[:i], c):
		case slices.Contains(t.Columns[i+1:], c):
			t.omissions = append(t.omissions, fmt.Sprintf("left out the columns named %s, since there are several; rename them", c.Name))
		case t.plugin == "file" && (c.Name == "_file" || c.Name == "_file_date"):
			t.omissions = append(t.omissions, fmt.Sprintf("left out the column %s, since that name stands for the file's own; rename it", c.Name))
		default:
			t.columns, fields = append(t.columns, newProfile(c)), append(fields, c.Name)
		}
	}
	if len(t.files) > 1 {
		t.fileOf = &profile{}
	}
	return d.scan(ctx, t.plugin, t.open, fields, func(batch *sdk.Batch) error {
		if t.limit > 0 && t.rows >= t.limit {
			return errEnough
		}
		t.add(batch)
		return nil
	})
}

func (t *table) add(batch *sdk.Batch) {
	bad := make([]bool, batch.Rows.NumRows())
	for _, f := range batch.Faults {
		if f.Field != sdk.WholeRow {
			if p := t.columns[f.Field]; p.faults == 0 {
				p.fault = batch.Position(f.Row) + ": " + f.Reason
			}
			t.columns[f.Field].faults++
			continue
		}
		if bad[f.Row] = true; f.Reason == format.ErrTotals.Error() {
			t.totals = batch.Position(f.Row)
			continue
		}
		if t.bad == 0 {
			t.omissions = append(t.omissions, fmt.Sprintf("a run will set malformed rows aside, such as %s: %s", batch.Position(f.Row), f.Reason))
		}
		t.bad++
	}
	good := make([]int32, 0, len(bad))
	for row, isBad := range bad {
		if !isBad {
			good = append(good, int32(row))
		}
	}
	sample := t.sampled == t.rows && t.sampled*len(t.columns) < sampleCells
	for i, p := range t.columns {
		p.add(batch, batch.Rows.Column(i), good, sample)
	}
	if t.rows += len(good); sample {
		t.sampled = t.rows
	}
	for t.fileOf != nil && len(t.fileOf.hashes) < t.sampled {
		t.fileOf.hashes = append(t.fileOf.hashes, xxh3.HashString(batch.Origin))
	}
}

// whole reports whether keys were tried on all of the table's rows.
func (t *table) whole() bool { return t.sampled == t.rows && !t.cut }

// check notes a guess that changes values if it is wrong, and returns its comment.
func (t *table) check(doubt string) string {
	t.checks = append(t.checks, doubt)
	return "CHECK: " + doubt
}

// scan reads the fields of a source as text.
func (d *drafter) scan(ctx context.Context, plugin string, values settings.Values, fields []string, take func(*sdk.Batch) error) error {
	req := sdk.Request{Mode: sdk.Merge, Once: true, Timezone: time.UTC}
	for _, name := range fields {
		req.Fields = append(req.Fields, sdk.Field{Name: name})
	}
	return d.withSource(ctx, plugin, values, func(source sdk.Source) error { return source.Read(ctx, req, sdk.OutputFunc(take)) })
}
