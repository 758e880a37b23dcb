package pipeline

import (
	"slices"

	"github.com/starload/starload/sdk"
)

// Sharing says how a dimension passes between pipelines. One manages it, and the others are its providers.
type Sharing struct {
	// Manager names the pipeline that manages the dimension, unless this one does.
	Manager     string
	Acknowledge *Block // a replica's sink for receipts

	Publish   *Block   // the manager's sink for changes
	Providers []string // the pipelines whose receipts it awaits
	Receipts  *Source
	Hold      bool
}

// IsShared reports whether another pipeline loads the dimension's table.
func (d *Dimension) IsShared() bool { return d.Manager != "" && len(d.Sources) == 0 }

// IsReplica reports whether the table is a copy, kept from what its manager publishes.
func (d *Dimension) IsReplica() bool { return d.Manager != "" && len(d.Sources) > 0 }

// Waits reports whether a fact waits for an unknown member, because the dimension makes no placeholders.
func (l *Lookup) Waits() bool { return l.Missing == Infer && l.Dimension.IsReplica() }

type sharingSettings struct {
	Manager     string          `help:"the pipeline that manages this dimension: on this warehouse, or, with a source, on another"`
	Acknowledge *pluginSettings `help:"the sink in which a replica tells its manager which release it has"`
	Publish     *pluginSettings `help:"the sink that takes each committed change, for replicas"`
	Providers   []string        `help:"the names of the pipelines whose replicas are registered"`
	Receipts    *pluginSettings `help:"the source that gives what those replicas acknowledge"`
	Hold        bool            `help:"replicas keep a release back until all the providers have it"`
}

// publishing reads the manager's side.
func (d *dimensionLoader) publishing() {
	given := d.given.sharingSettings
	d.refuse(d.at, "is for a replica, which has a manager and a source", "acknowledge")
	if given.Publish == nil {
		if d.sound(d.at.to("publish")) {
			d.refuse(d.at, "needs publish: the sink that takes the changes", "providers", "receipts", "hold")
		}
		return
	}
	if d.given.Calendar != nil {
		d.fail(d.at.to("publish"), "a calendar is the same wherever it is generated, so declare it in each pipeline")
	}
	d.Publish = d.optionalBlock("publish", sdk.KindSink, given.Publish)
	d.Providers, d.Hold = given.Providers, given.Hold
	d.require(d.at.to("providers"), len(d.Providers) > 0 || !d.Hold && given.Receipts == nil, "the names of the replicas' pipelines")
	d.require(d.at.to("receipts"), len(d.Providers) == 0 || given.Receipts != nil, "the source that gives what the providers acknowledge")
	if receipts := d.optionalBlock("receipts", sdk.KindSource, given.Receipts); receipts != nil {
		d.Receipts = &Source{Block: *receipts, Scope: "receipts"}
	}
}

// provided reads a dimension that another pipeline manages. Its columns are those of the manager's that are used here.
func (d *dimensionLoader) provided() {
	if d.Manager = d.given.Manager; d.Manager == d.pipeline.Name {
		d.fail(d.at.to("manager"), "names this pipeline itself; leave it out, or set another name at the top of the file")
	}
	const why = "is up to the dimension's manager"
	d.refuse(d.at, why, slices.Concat(rowSettings, []string{"scd", "publish", "providers", "receipts", "hold"})...)
	if len(d.given.Source) == 0 && d.sound(d.at.to("source")) {
		d.refuse(d.at, "is for a replica, which has a source", "acknowledge")
	}
	if d.given.Calendar != nil {
		d.refuse(d.at.to("calendar"), why, "from", "to", "fiscal_year_start")
		d.calendar(*d.given.Calendar)
		return
	}
	d.DefaultSCD, d.Acknowledge = 0, d.optionalBlock("acknowledge", sdk.KindSink, d.given.Acknowledge)
	for name := range d.given.Columns {
		d.refuse(d.columnPath(name), why, "from", "format", "expr", "lenient", "scd", "store")
	}
	d.attributes()
}

func (d *dimensionLoader) optionalBlock(setting string, kind sdk.Kind, given *pluginSettings) *Block {
	if given == nil {
		return nil
	}
	block, _ := d.block(d.at.to(setting), kind, *given, "")
	return &block
}
