// Package draft writes a first pipeline file for some files or a database.
//
// It reads its inputs through the source plugins, as text, and tries each value in the converters that a run would
// use. So a type that it chooses holds every value that it saw. All else is a guess, and is marked as one.
//
//	files.go, database.go   find the tables
//	catalog.go              read the keys that a database declares
//	read.go, profile.go     read them
//	types.go                choose types, and how numbers, dates and nulls are spelled
//	currency.go             read amounts that have a currency sign
//	keys.go, links.go       find keys and lookups
//	star.go                 tell dimensions from facts
//	write.go, yaml.go       write the file
package draft

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// Options say what to draft from, and for where.
type Options struct {
	Inputs   []string // files, folders and database URLs
	Dir      string   // the folder that the pipeline file will be in, absolute
	Timezone string
	Encoding string // of text files that are not UTF-8
	Plugins  []sdk.Plugin
	Log      *slog.Logger
}

// Draft is a pipeline file, and what its reader should be told.
type Draft struct {
	Text      string
	Streams   []Stream
	Doubts    []string // guesses that change values if they are wrong, and inputs that were left out
	Variables []string // that the file uses in place of URLs with passwords, in the order of the inputs
}

// Stream sums up a dimension or fact of the draft.
type Stream struct {
	Name, Kind string
	Rows       int
	Key, Uses  []string
}

// table is an input, and then the dimension or fact that it becomes.
type table struct {
	sdk.Input
	name   string
	label  string // for people: its path, or its name in the database
	plugin string
	open   settings.Values // the source's settings, secrets included
	source []setting       // the same as the draft shows them
	files  []string
	limit  int  // the most rows to read, or 0
	picked bool // it was named, rather than found, so it is an error if it cannot be read

	columns     []*profile
	rows, bad   int
	sampled     int      // the first rows, whose hashes the columns keep
	fileOf      *profile // each sampled row's file, if there are several
	totals      string   // the position of a row of totals
	declaredKey []string
	references  []*reference
	cut         bool     // there are more rows than were read
	omissions   []string // what is left out of it
	checks      []string // the guesses that are marked in its lines

	key       []*profile
	keyWhy    string
	weakKey   bool // it is unique, but perhaps by chance
	changedAt *profile
	versioned bool // the key repeats, at different times or in different files
	links     []link
	fact      bool
	roleWhy   string
	time      *profile
}

// setting is a line of a block: its value is YAML already.
type setting struct{ name, value, comment string }

type drafter struct {
	Options
	draft  Draft
	name   string
	tables []*table
}

// New reads the inputs and drafts their pipeline.
func New(ctx context.Context, options Options) (*Draft, error) {
	d := &drafter{Options: options}
	found, err := d.find(ctx)
	if err != nil {
		return nil, err
	}
	for _, t := range found {
		if err := d.read(ctx, t); err == nil {
			d.tables = append(d.tables, t)
		} else if err := d.leaveOut(ctx, t, err); err != nil {
			return nil, err
		}
	}
	if len(d.tables) == 0 {
		return nil, errors.New(strings.Join(append([]string{"found no table to draft from; " +
			"name CSV, Excel, JSON, Parquet or Avro files, their folder, or a database"}, d.draft.Doubts...), "\n"))
	}
	chooseTypes(d.tables, d.Timezone)
	d.tables = arrange(d.tables)
	d.write()
	return &d.draft, nil
}

func (d *drafter) find(ctx context.Context) (tables []*table, err error) {
	var paths []string
	for _, input := range d.Inputs {
		if db := databaseOf(input); db == nil {
			paths = append(paths, input)
		} else if found, err := d.findTables(ctx, db, input); err != nil {
			return nil, err
		} else {
			tables = append(tables, found...)
		}
	}
	files, err := d.findFiles(ctx, paths)
	return slices.Concat(files, tables), err
}

// leaveOut notes why a table cannot be used, or returns the reason if that ends the work.
func (d *drafter) leaveOut(ctx context.Context, t *table, reason error) error {
	if !strings.Contains(reason.Error(), t.label) {
		reason = fmt.Errorf("%s: %w", t.label, reason)
	}
	if t.picked || ctx.Err() != nil {
		return reason
	}
	d.draft.Doubts = append(d.draft.Doubts, "left out "+reason.Error())
	return nil
}

// withSource opens a source for the length of some work.
func (d *drafter) withSource(ctx context.Context, plugin string, values settings.Values, work func(sdk.Source) error) error {
	i := slices.IndexFunc(d.Plugins, func(p sdk.Plugin) bool { return p.Kind == sdk.KindSource && p.Name == plugin })
	source, err := d.Plugins[i].Open(ctx, sdk.Env{Dir: d.Dir, Log: d.Log}, values)
	if err != nil {
		return err
	}
	return errors.Join(work(source.(sdk.Source)), sdk.Close(source))
}

func (d *drafter) describe(ctx context.Context, plugin string, values settings.Values) (inputs []sdk.Input, err error) {
	err = d.withSource(ctx, plugin, values, func(source sdk.Source) (err error) {
		describer, ok := source.(sdk.Describer)
		if !ok {
			return fmt.Errorf("the source %s cannot list its columns", plugin)
		}
		inputs, err = describer.Describe(ctx)
		return err
	})
	return inputs, err
}
