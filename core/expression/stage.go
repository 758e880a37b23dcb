package expression

import (
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk/column"
)

// frame is the state of one call of Eval.
type frame struct {
	zone   *time.Location
	inputs []*column.Vector
	staged []staged

	row   int
	fault string   // why the row has no value
	text  []byte   // holds the texts made for the row
	parts [][]byte // and its lists
}

func (f *frame) fail(format string, args ...any) {
	if f.fault == "" {
		f.fault = fmt.Sprintf(format, args...)
	}
}

// eval gives a value for the frame's row, or false for null.
type eval[T any] func(f *frame) (T, bool)

// stage computes a term for all rows and converts them together, which is how package column converts. A program has
// one for its result, and one for each conversion to or from text.
type stage struct {
	write  func(*frame, *column.Builder) bool // appends the row's value unless it is null; nil takes the first input
	from   column.Type
	to     column.Type
	format string
}

func (s stage) run(f *frame, rows int) (arrow.Array, []Fault) {
	var faults []Fault
	b := column.NewBuilder(s.from, rows)
	for row := range rows {
		f.row, f.text, f.parts = row, f.text[:0], f.parts[:0]
		if !s.write(f, b) {
			b.AppendNull()
		}
		if f.fault != "" {
			faults, f.fault = append(faults, Fault{row, f.fault}), ""
		}
	}
	return s.cast(b.Finish(), faults, f.zone)
}

func (s stage) cast(a arrow.Array, faults []Fault, zone *time.Location) (arrow.Array, []Fault) {
	a, failed := column.Cast(a, s.to, column.Dialect{Zone: zone, Format: s.format})
	for _, fault := range failed {
		faults = append(faults, Fault{fault.Row, fault.Err.Error()})
	}
	slices.SortFunc(faults, func(a, b Fault) int { return a.Row - b.Row })
	return a, faults
}

// staged is a stage's result. A fault in it counts only if its row comes to use the value.
type staged struct {
	values *column.Vector
	faults map[int]string
}

func newStaged(a arrow.Array, faults []Fault) staged {
	s := staged{column.View(a), make(map[int]string, len(faults))}
	for _, f := range faults {
		s.faults[f.Row] = f.Reason
	}
	return s
}

// origin is a column that a term reads: an input, or the result of an earlier stage.
type origin struct {
	index    int
	isStaged bool
}

// vector returns the column, or nil if it is null in the frame's row.
func (o origin) vector(f *frame) *column.Vector {
	if !o.isStaged {
		if v := f.inputs[o.index]; !v.IsNull(f.row) {
			return v
		}
		return nil
	}
	s := &f.staged[o.index]
	if !s.values.IsNull(f.row) {
		return s.values
	}
	if reason, failed := s.faults[f.row]; failed {
		f.fail("%s", reason)
	}
	return nil
}

func reading[T any](o origin, get func(v *column.Vector, row int) T) eval[T] {
	return func(f *frame) (value T, ok bool) {
		if v := o.vector(f); v != nil {
			return get(v, f.row), true
		}
		return value, false
	}
}

// read returns the term for a column of type t.
func read(o origin, t column.Type) term {
	out := term{kind: kindOf(t), scale: int(t.Scale)}
	switch {
	case t.Kind == column.UUID:
		out.eval = eval[[]byte](func(f *frame) ([]byte, bool) {
			if v := o.vector(f); v != nil {
				return f.keep(v.Format(f.text, f.row)), true
			}
			return nil, false
		})
	case t.Kind == column.Decimal:
		out.eval = reading(o, func(v *column.Vector, row int) number { return fromDecimal(v.Decimal(row), int(t.Scale)) })
	case out.kind == exact:
		out.eval = reading(o, func(v *column.Vector, row int) number { return fromInt(v.Int(row)) })
	case out.kind == boolean:
		out.eval = reading(o, (*column.Vector).True)
	case out.kind == double:
		out.eval = reading(o, (*column.Vector).Float)
	case out.kind == text:
		out.eval = reading(o, (*column.Vector).Bytes)
	default:
		out.eval = reading(o, (*column.Vector).Int)
	}
	return out
}

func writing[T any](t term, put func(*column.Builder, T)) func(*frame, *column.Builder) bool {
	get := t.eval.(eval[T])
	return func(f *frame, b *column.Builder) bool {
		value, ok := get(f)
		if ok = ok && f.fault == ""; ok {
			put(b, value)
		}
		return ok
	}
}

// newStage returns the stage that gives t's values in the type to. Numbers are rounded to fit.
func newStage(t term, to column.Type) stage {
	s := stage{to: to, from: fieldTypes[t.kind]}
	switch t.kind {
	case boolean:
		s.write = writing(t, (*column.Builder).AppendBool)
	case double:
		s.write = writing(t, (*column.Builder).AppendFloat)
	case text:
		s.write = writing(t, (*column.Builder).AppendBytes)
	case date, timestamp:
		s.write = writing(t, (*column.Builder).AppendInt)
	case exact:
		switch {
		case to.Kind.IsInteger():
			s.from = column.BigInt.Type()
		case to.Kind == column.Decimal:
			s.from = to
		case t.scale != anyScale:
			s.from.Scale = int32(t.scale)
		}
		s.write = writingNumber(t.eval.(eval[number]), s.from, to)
	}
	return s
}

func writingNumber(get eval[number], from, to column.Type) func(*frame, *column.Builder) bool {
	return func(f *frame, b *column.Builder) bool {
		n, ok := get(f)
		if !ok || f.fault != "" {
			return false
		}
		unscaled, fits := n.unscaled(int(from.Scale))
		low := int64(unscaled.LowBits())
		switch {
		case fits && from.Kind == column.Decimal:
			b.AppendDecimal(unscaled)
		case fits && unscaled.HighBits() == low>>63:
			b.AppendInt(low)
		default:
			f.fail("%s does not fit the type %s", column.Quote([]byte(n.rat().FloatString(int(from.Scale)))), to)
		}
		return f.fault == ""
	}
}
