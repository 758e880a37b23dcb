package database

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

// unordered is the key of a row whose cursor is null, infinite or malformed. It lies above every floor, so such a row
// is remembered for good.
const unordered = math.MaxInt64

// earliest is the key of 0001-01-01.
const earliest = -719_162 * column.MicrosPerDay

// cursor is the column that rows are read in the order of.
type cursor struct {
	column  int
	name    string
	class   Class
	order   string // SQL
	utc     string
	overlap int64
	zone    *time.Location
}

func (r *run) findCursor(ctx context.Context, sel *selection) (*cursor, error) {
	i, err := format.Match(sel.names, r.Cursor)
	if err != nil {
		return nil, err
	}
	if i < 0 {
		return nil, fmt.Errorf("the cursor %q is not a column%s", r.Cursor, settings.Hint(r.Cursor, sel.names))
	}
	sel.pick(i)
	c := &cursor{
		column: i, name: sel.names[i], class: sel.columns[i].Class, order: sel.expression(i),
		utc: r.driver.UTC, overlap: r.Overlap.amount, zone: r.req.Timezone,
	}
	if untyped, ok := sel.session.(Classifier); ok {
		if c.class, c.order, err = untyped.Classify(ctx, sel.from, sel.reference(i)); err != nil {
			return nil, err
		}
	} else if c.class == Number {
		c.order = sel.reference(i) // it may arrive as text
	}
	switch {
	case c.class == Other:
		return nil, fmt.Errorf("the cursor %s is not a number, a date or a time; choose another, or cast it in a query", c.name)
	case c.overlap == 0 || c.class == Vacant:
	case c.class == Number && r.Overlap.isTime:
		return nil, fmt.Errorf("the cursor %s is a number, so overlap must be a number in the same unit, such as 1000", c.name)
	case c.class != Number && !r.Overlap.isTime:
		return nil, fmt.Errorf("the cursor %s is a date or time, so overlap needs a unit, as in 5m or 2d", c.name)
	}
	return c, nil
}

// withoutOrder returns the clauses for rows that the cursor cannot place. MySQL's zero dates are among them.
func (c *cursor) withoutOrder() string {
	if c.class == Date || c.class == WallTime || c.class == Instant {
		return fmt.Sprintf(" WHERE %[1]s IS NULL OR %[1]s < %s", c.order, c.literal(earliest))
	}
	return " WHERE " + c.order + " IS NULL"
}

// from returns the clauses for the other rows, from a key on. They may let a few earlier ones through.
func (c *cursor) from(floor int64) string {
	var condition string
	switch {
	case c.class == Date || c.class == WallTime || c.class == Instant:
		condition = ">= " + c.literal(max(floor, earliest))
	case floor == noFloor:
		condition = "IS NOT NULL"
	case c.class == TextTime:
		condition = ">= " + strconv.FormatInt(time.UnixMicro(floor).Unix(), 10)
	default:
		condition = "> " + c.literal(floor-1)
	}
	return fmt.Sprintf(" WHERE %[1]s %s ORDER BY %[1]s", c.order, condition)
}

func (c *cursor) literal(key int64) string {
	layout := "2006-01-02 15:04:05.999999"
	switch c.class {
	case Number:
		return strconv.FormatInt(key, 10)
	case Date:
		layout = time.DateOnly
	case Instant:
		return "'" + time.UnixMicro(key).UTC().Format(layout) + c.utc + "'"
	}
	return "'" + time.UnixMicro(key).UTC().Format(layout) + "'"
}

// describe names a key for people.
func (c *cursor) describe(key int64) string {
	if key == unordered {
		return "no " + c.name
	}
	return c.name + " " + strings.Trim(c.literal(key), "'")
}

// keys returns an integer for each row that rises with its cursor: a number rounded, or a time in microseconds, as
// its clock reads. Values that differ may share a key.
func (c *cursor) keys(r *rows) []int64 {
	keys := slices.Repeat([]int64{unordered}, r.count)
	values := r.arrays[c.column]
	if c.class != Number {
		values, _ = column.Cast(values, column.Timestamp.Type(), column.Dialect{}) // a fault is a null
	} else if !r.columns[c.column].Type.Kind.IsInteger() {
		values, _ = column.Cast(values, column.DecimalType(19, 0), column.Dialect{})
	}
	v := column.View(values)
	for row := range keys {
		switch {
		case v.IsNull(row):
		case v.Type.Kind != column.Decimal:
			keys[row] = c.round(v.Int(row))
		case v.Decimal(row).HighBits() == int64(v.Decimal(row).LowBits())>>63:
			keys[row] = int64(v.Decimal(row).LowBits())
		}
	}
	return keys
}

// round moves a time back to one that the database can tell from those around it.
func (c *cursor) round(key int64) int64 {
	var grain int64
	switch c.class {
	case Date:
		grain = column.MicrosPerDay
	case TextTime:
		grain = time.Second.Microseconds()
	default:
		return key
	}
	return key - (key%grain+grain)%grain
}

// isDay reports whether a key is a date, in whatever type.
func (c *cursor) isDay(key int64) bool { return c.class != Number && key%column.MicrosPerDay == 0 }

// horizon returns the highest key that may raise the floor. One row dated in the future must not hide all those that
// arrive until then.
func (c *cursor) horizon(now time.Time) int64 {
	switch c.class {
	case Number:
		return unordered - 1
	case Instant:
		return now.UnixMicro()
	}
	return now.UnixMicro() + c.offset(now.UnixMicro())
}

// floor returns the lowest key that a row may still arrive with, once one has had this key.
func (c *cursor) floor(high int64) int64 {
	if high <= noFloor+c.overlap {
		return noFloor
	}
	floor := high - c.overlap
	if c.class == WallTime || c.class == TextTime {
		// Near a change of the clocks, wall times repeat or jump.
		shift := c.offset(high+column.MicrosPerDay) - c.offset(floor-column.MicrosPerDay)
		floor -= max(shift, -shift)
	}
	return c.round(floor)
}

func (c *cursor) offset(micros int64) int64 {
	_, seconds := time.UnixMicro(micros).In(c.zone).Zone()
	return int64(seconds) * time.Second.Microseconds()
}
