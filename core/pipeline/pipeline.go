// Package pipeline reads a pipeline file into a model that is checked throughout: every name in it is resolved,
// every default is filled in, and every plugin has accepted its settings.
package pipeline

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/starload/starload/core/expression"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

// Pipeline is a pipeline file.
type Pipeline struct {
	Name       string
	Dir        string // absolute
	Timezone   *time.Location
	Warehouse  Block
	Dimensions []*Dimension // each after those that it looks up, otherwise in the file's order
	Facts      []*Fact
	Aggregates []*Aggregate
	Checks     []Check
	Atomic     bool
	Notify     []Block // sinks

	document *document
	blocks   []placedBlock
}

// Streams returns the dimensions and then the facts.
func (p *Pipeline) Streams() (streams []*Stream) {
	for _, d := range p.Dimensions {
		streams = append(streams, &d.Stream)
	}
	for _, f := range p.Facts {
		streams = append(streams, &f.Stream)
	}
	return streams
}

// Notifications stands for a stream's name where a sink under notify needs one.
const Notifications = "notifications"

// Env returns the place of a plugin that serves one of the streams, or all if the name is empty.
func (p *Pipeline) Env(stream string, log *slog.Logger) sdk.Env {
	if stream != "" {
		log = log.With("stream", stream)
	}
	return sdk.Env{Pipeline: p.Name, Stream: stream, Dir: p.Dir, Log: log}
}

// Catalog finds the plugin that a block names.
type Catalog interface {
	Find(ref Ref) (sdk.Plugin, error)
}

// Ref is the part of a block that says which plugin to run, and how.
type Ref struct {
	Kind     sdk.Kind
	Name     string
	Isolated bool     // run a built-in as a child process
	Command  []string // an outside plugin's executable and arguments
	SHA256   string   // the executable's pinned hash
	Env      []string // further environment variables that a child may see
	Dir      string   // the pipeline file's folder
}

// Block is a plugin with its settings.
type Block struct {
	Plugin   sdk.Plugin
	Traits   sdk.Traits
	Settings settings.Values
}

// Open starts an instance of the block's plugin. T is the contract of its kind.
func Open[T any](ctx context.Context, b Block, env sdk.Env) (T, error) {
	instance, err := b.Plugin.Open(ctx, env, b.Settings)
	if err != nil {
		var none T
		return none, err
	}
	return instance.(T), nil
}

// Source is one of a stream's sources.
type Source struct {
	Block
	Scope     string            // its positions are stored under this: its name, else its plugin's
	Fields    map[string]string // the stream's name for a field, to this source's
	Constants map[string]string // fields that have one value, given as text, for all of this source's rows
}

// Stream is what dimensions and facts have in common.
type Stream struct {
	Name    string
	Table   string
	Sources []Source

	// Values are all that is read or computed for a row, each after its inputs. The pointers below are among them.
	Values   []*Value
	Columns  []*Value // the stored ones, in the file's order
	Key      []*Value // the natural key or the grain
	Lookups  []*Lookup
	Mentions []*Lookup // the natural keys in a row: a dimension's own first, and those of the lookups
	Where    *Value    // Boolean, or nil
	Deleted  *Value    // Boolean, or nil
	Sequence *Value    // an integer, for a fact also a timestamp; or nil

	Partial    bool
	MaxRejects float64 // a share, from 0 to 1
}

// Reading returns a stream that only reads fields, as they are and in that order.
func Reading(name, table string, sources []Source, required, optional []column.Field) *Stream {
	s := &Stream{Name: name, Table: table, Sources: sources, Partial: true}
	for i, f := range slices.Concat(required, optional) {
		s.Values = append(s.Values, &Value{Field: f, Index: i, From: f.Name})
	}
	s.Key = s.Values[:len(required)]
	return s
}

// Value is a declared column, a source field that a setting or expression names, or a setting's own expression.
type Value struct {
	column.Field
	Index int // in Stream.Values

	From   string // the source field; empty if Expr is set
	Format string

	Expr   *expression.Program
	Inputs []*Value // of Expr, in its order

	Lenient bool
	Stored  bool
	SCD     int // of a dimension's declared column; 0 for the natural key's
}

// Lookup turns a natural key into another dimension's surrogate key.
type Lookup struct {
	Column    string
	Dimension *Dimension
	// By has a value for each column of the dimension's key, of exactly that column's type. For a calendar it is one
	// Date or Timestamp.
	By      []*Value
	At      *Value // a fact's stored Date or Timestamp column: the lookup's own, else the fact's time; or nil
	Missing Missing
	Blank   int64 // the key for an empty natural key
}

// Missing says what becomes of a row whose natural key is not in the dimension.
type Missing string

// The choices for a missing member.
const (
	Infer   Missing = "infer"
	Unknown Missing = "unknown"
	Reject  Missing = "reject"
)

// The reserved members that every dimension has.
const (
	UnknownKey int64 = -1
	BlankKey   int64 = -2
)

// Dimension is a dimension. Without sources it is a calendar, or takes its members from the facts; then its Values
// are its key's columns and expressions over them.
type Dimension struct {
	Stream
	Sharing
	KeyColumn  string // <name>_key
	KeyType    column.Kind
	IgnoreCase bool
	Reserved   map[int64]string // Unknown, Blank and the special members, by key
	Calendar   *Calendar

	Mode         sdk.Mode // Merge, Snapshot or DatedSnapshots
	ChangedAt    *Value   // Date or Timestamp, or nil
	Reason       *Value   // Text, or nil
	DefaultSCD   int
	KeepInferred bool
	MaxDelete    float64 // a share, from 0 to 1

	Policy       Block // the SCD plugin
	CustomPolicy bool  // it is not the built-in one
	KeyMap       Block
	Unannounced  bool // the pipeline has a Redis, but this key map hears of no changes through it
}

// Calendar is a generated date dimension.
type Calendar struct {
	From, To        time.Time // midnights in UTC; both zero if the facts alone bring the dates
	FiscalYearStart time.Month
}

// Fact is a fact.
type Fact struct {
	Stream
	Time        *Value // a stored Date or Timestamp column, or nil
	InWarehouse bool
	Aggregated  bool
	Sinks       []Block // besides the warehouse
}
