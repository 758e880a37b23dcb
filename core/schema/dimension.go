package schema

import (
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/lookup"
	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Dimension is the layout of a dimension's table and change log.
type Dimension struct {
	*pipeline.Dimension
	// Attributes are what a change carries: the stored columns, and then the parts of outriggers' natural keys that
	// are no column, which only the change log holds.
	Attributes []Attribute
	KeyParts   []int // the natural key's attributes
	// Fields are the table's columns: the surrogate key, the Shown columns, the outriggers' keys, and the engine's.
	Fields  []column.Field
	Shown   []column.Field
	Log     string // the change log's table
	Digests string // the table of the last snapshot's digests, if the dimension takes snapshots
	Inbox   string // where a replica's publications wait until they can be applied
	// FromFacts says that the members which facts name are real, not placeholders.
	FromFacts bool
	// Outdated says that a [Migration] left rows to be computed anew, or a new definition to be released.
	Outdated bool
}

// Attribute is a value whose history a dimension keeps.
type Attribute struct {
	sdk.Attribute
	Value *pipeline.Value
	// Outrigger is the lookup that a hidden attribute belongs to; nil for a stored column.
	Outrigger *pipeline.Lookup
	// At is its index in sdk.VersionFields, and so, for a stored column, in Shown.
	At int
	// Slot is its place in the change log. Slots are never reused, so old entries lack the later ones.
	Slot int
	// SinceKey is the first surrogate key issued after it was added. Earlier rows say nothing of its history.
	SinceKey int64
}

// Tracked reports whether a change of the attribute opens a version.
func (a Attribute) Tracked() bool { return a.SCD == 2 || a.SCD == 6 }

// LogField returns the attribute's column in the change log.
func (a Attribute) LogField() column.Field {
	return column.Field{Name: "slot_" + strconv.Itoa(a.Slot), Type: a.Type}
}

// The change log's own columns, which the attributes' follow.
var (
	LogMember   = column.UUID.Field("member") // a naturalkey.ID
	LogTime     = column.Timestamp.Field("changed_at")
	LogSequence = column.BigInt.Field("sequence")
	LogArrival  = column.BigInt.Field("arrival")
	LogDeleted  = column.Boolean.Field("deleted")
	LogReason   = column.Text.Field("reason")
	LogCells    = column.Text.Field("cells") // a character for each slot: was a value given?
)

// DigestFields are the columns of a table of digests. A page has 16 bytes for each of 256 surrogate keys.
var DigestFields = []column.Field{column.BigInt.Field("page"), column.Bytes.Field("digests")}

// LayOut returns a dimension's columns. Its change log has no name or slots until a [Migration] gives them.
func LayOut(d *pipeline.Dimension) *Dimension {
	l := &Dimension{Dimension: d, FromFacts: len(d.Sources) == 0}
	add := func(name string, v *pipeline.Value, scd int, outrigger *pipeline.Lookup) {
		l.Attributes = append(l.Attributes, Attribute{
			Attribute: sdk.Attribute{Field: column.Field{Name: name, Type: v.Type}, SCD: scd},
			Value:     v, Outrigger: outrigger, At: len(sdk.VersionFields(l.PolicyAttributes())),
		})
	}
	for _, v := range d.Columns {
		add(v.Name, v, v.SCD, nil)
	}
	for _, v := range d.Key {
		l.KeyParts = append(l.KeyParts, slices.Index(d.Columns, v))
	}
	l.Shown = sdk.VersionFields(l.PolicyAttributes())
	l.Fields = append([]column.Field{l.KeyField(d.KeyColumn)}, l.Shown...)
	for _, outrigger := range d.Lookups {
		l.Fields = append(l.Fields, lookup.Field(outrigger))
		for _, v := range outrigger.By {
			if !v.Stored {
				add(outrigger.Column, v, hiddenSCD(d, v), outrigger)
			}
		}
	}
	l.Fields = append(l.Fields,
		l.KeyField(pipeline.DurableKey),
		column.Timestamp.Field(pipeline.ValidFrom),
		column.Timestamp.Field(pipeline.ValidTo),
		column.Boolean.Field(pipeline.IsCurrent),
		column.Int.Field(pipeline.Version),
		column.Boolean.Field(pipeline.IsInferred),
		column.Text.Field(pipeline.ChangeReason),
	)
	return l
}

// hiddenSCD is the type of a part of an outrigger's key: that of the column that it is converted from, else the
// dimension's default. It has no _previous or _current.
func hiddenSCD(d *pipeline.Dimension, v *pipeline.Value) int {
	scd := d.DefaultSCD
	if len(v.Inputs) == 1 && v.Inputs[0].Stored {
		scd = v.Inputs[0].SCD
	}
	return map[int]int{0: 0, 1: 1, 2: 2, 3: 1, 6: 2}[scd]
}

// KeyField returns a column that holds the dimension's surrogate keys.
func (l *Dimension) KeyField(name string) column.Field {
	return l.KeyType.Field(name)
}

// MaxKey returns the last surrogate key that can be issued.
func (l *Dimension) MaxKey() int64 {
	switch l.KeyType {
	case column.SmallInt:
		return math.MaxInt16
	case column.Int:
		return math.MaxInt32
	}
	return math.MaxInt64 - 1
}

// NaturalKeyFields returns the natural key's columns.
func (l *Dimension) NaturalKeyFields() []column.Field { return fieldsOf(l.Key) }

// NaturalKeys encodes the natural keys whose parts are given.
func (l *Dimension) NaturalKeys(parts []arrow.Array) arrow.Array {
	return naturalkey.Encode(naturalkey.Normalize(parts, l.IgnoreCase))
}

// Naming returns the filter for the rows of the members whose natural keys have the given parts. No filter can ignore
// case or match a null part, so for such keys it returns false, and the filter for all rows.
func (l *Dimension) Naming(parts []arrow.Array) (sdk.Filter, bool) {
	parts = naturalkey.Normalize(parts, false)
	if l.IgnoreCase || len(parts) > 1 && slices.ContainsFunc(parts, func(part arrow.Array) bool { return part.NullN() > 0 }) {
		return sdk.Filter{}, false
	}
	fields := l.NaturalKeyFields()
	for i, f := range fields {
		if f.Type.Kind.IsInteger() || f.Type.Kind == column.Decimal { // another pipeline's facts may have it in another width
			fields[i].Type, _ = column.TypeOf(parts[i].DataType())
		}
	}
	return sdk.Matching(column.Record(fields, parts...)), true
}

// PolicyAttributes returns the attributes as an SCD plugin sees them.
func (l *Dimension) PolicyAttributes() []sdk.Attribute {
	attributes := make([]sdk.Attribute, len(l.Attributes))
	for i, a := range l.Attributes {
		attributes[i] = a.Attribute
	}
	return attributes
}

// LogFields returns the change log's columns.
func (l *Dimension) LogFields() []column.Field {
	fields := []column.Field{LogMember, LogTime, LogSequence, LogArrival, LogDeleted, LogReason, LogCells}
	for _, a := range l.Attributes {
		fields = append(fields, a.LogField())
	}
	return fields
}

// Tables returns the dimension's table, and the private ones that it has.
func (l *Dimension) Tables() []sdk.Table {
	table := sdk.Table{
		Name: l.Table, Versioned: true, PrimaryKey: []string{l.KeyColumn}, Indexes: [][]string{{pipeline.DurableKey}},
		Release: ledger.ReleaseOf(l.Name + pipeline.ReleaseSuffix),
		Columns: columnsOf(l.Fields, func(i int, f column.Field) bool {
			return i == 0 || i > len(l.Shown) && f.Name != pipeline.Version && f.Name != pipeline.ChangeReason
		}),
	}
	log := sdk.Table{Name: l.Log, Columns: columnsOf(l.LogFields(), nil), Indexes: [][]string{{LogMember.Name, LogTime.Name}}}
	tables := []sdk.Table{table, log}
	if l.Digests != "" {
		tables = append(tables, sdk.Table{Name: l.Digests, Columns: columnsOf(DigestFields, nil)})
	}
	if l.Inbox != "" {
		tables = append(tables, sdk.Table{Name: l.Inbox, Columns: columnsOf(l.InboxFields(), nil)})
	}
	return tables
}

// The ends of the names of a twin's side tables, and of the table of its rows.
const scratchSuffix, scratchRowsSuffix = "_reload", "_rows"

// Scratch returns the layout of a private twin of the dimension, in which its history can be rebuilt.
func (l *Dimension) Scratch() *Dimension {
	twin, dimension := *l, *l.Dimension
	twin.Dimension, twin.Log, dimension.Table = &dimension, l.Log+scratchSuffix, l.Log+scratchRowsSuffix
	if l.Digests != "" {
		twin.Digests += scratchSuffix
	}
	twin.Attributes = slices.Clone(l.Attributes)
	for i := range twin.Attributes {
		twin.Attributes[i].SinceKey = 0
	}
	return &twin
}
