// Package history cuts members' timelines into versions by Kimball's types. It is all of the built-in SCD policy,
// and most of any other.
package history

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Policy reports whether a type 2 or 6 attribute has changed enough to open a version. It compares two rows of
// values: from, the state that opened the member's current version, and to, a later one.
type Policy func(attribute sdk.Attribute, values *column.Vector, from, to int) bool

// AnyDifference is the default policy: every difference counts, and null differs from every value.
func AnyDifference(_ sdk.Attribute, values *column.Vector, from, to int) bool {
	return !values.Equal(from, values, to)
}

// Versions opens a version for a member's first state, for each return after a delete, and wherever the policy
// sees a change. Without a type 2 or 6 attribute a member has one version, which a return reopens.
//
// Type 2 and 6 attributes show the state that opened the version. On all of a member's versions, type 0 shows the
// earliest value, types 1 and 3 and a _current the latest, and a _previous the latest that differed from that.
func Versions(timeline sdk.Timeline, changed Policy) sdk.Versions {
	states := len(timeline.Members)
	c := cutter{
		Timeline: timeline, changed: changed, values: column.Views(timeline.Values.Columns()),
		opens: make([]int32, 0, states), ends: make([]int64, 0, states),
		reasons: column.NewBuilder(column.Text.Type(), states),
	}
	for i, a := range timeline.Attributes {
		if a.SCD == 2 || a.SCD == 6 {
			c.tracked = append(c.tracked, i)
		}
	}
	for first, end := 0, 0; first < states; first = end {
		for end < states && timeline.Members[end] == timeline.Members[first] {
			end++
		}
		c.cut(first, end)
	}
	return sdk.Versions{Values: c.project(), Opens: c.opens, Ends: c.ends, Reasons: c.reasons.Finish()}
}

type cutter struct {
	sdk.Timeline
	changed Policy
	values  []*column.Vector
	tracked []int // the attributes of types 2 and 6
	reason  []byte

	// For each version:
	opens, earliest, latest []int32
	ends                    []int64
	reasons                 *column.Builder
}

// cut adds the versions of the member whose states are first to end.
func (c *cutter) cut(first, end int) {
	c.open(first, []byte("new"))
	latest := first
	for state := first + 1; state < end; state++ {
		current := len(c.opens) - 1
		closed := c.ends[current] != sdk.Forever
		if c.Deleted[state] {
			if !closed {
				c.ends[current] = c.Times[state]
			}
			continue
		}
		latest = state
		switch {
		case len(c.tracked) == 0:
			c.ends[current] = sdk.Forever
		case closed:
			c.open(state, []byte("returned"))
		case c.differs(int(c.opens[current]), state):
			c.ends[current] = c.Times[state]
			c.open(state, c.reason)
		}
	}
	for len(c.latest) < len(c.opens) {
		c.earliest, c.latest = append(c.earliest, int32(first)), append(c.latest, int32(latest))
	}
}

func (c *cutter) open(state int, reason []byte) {
	c.opens, c.ends = append(c.opens, int32(state)), append(c.ends, sdk.Forever)
	c.reasons.AppendBytes(reason)
}

// differs reports whether any tracked attribute changed, and leaves their names in c.reason.
func (c *cutter) differs(from, to int) bool {
	c.reason = c.reason[:0]
	named := ""
	for _, i := range c.tracked {
		// The parts of an outrigger's natural key share its name.
		if a := c.Attributes[i]; a.Name != named && c.changed(a, c.values[i], from, to) {
			if named != "" {
				c.reason = append(c.reason, ',')
			}
			c.reason, named = append(c.reason, a.Name...), a.Name
		}
	}
	return named != ""
}

func (c *cutter) project() arrow.RecordBatch {
	var columns []arrow.Array
	for i, a := range c.Attributes {
		var shown [][]int32
		switch a.SCD {
		case 0:
			shown = [][]int32{c.earliest}
		case 1:
			shown = [][]int32{c.latest}
		case 3:
			shown = [][]int32{c.latest, c.previous(c.values[i])}
		case 6:
			shown = [][]int32{c.opens, c.latest}
		default:
			shown = [][]int32{c.opens}
		}
		for _, states := range shown {
			columns = append(columns, column.Take(c.Values.Column(i), states))
		}
	}
	return column.Record(sdk.VersionFields(c.Attributes), columns...)
}

// previous returns, for each version, its member's latest state that differs from the last, or -1.
func (c *cutter) previous(values *column.Vector) []int32 {
	states := slices.Repeat([]int32{-1}, len(c.opens))
	for v, latest := range c.latest {
		if v > 0 && latest == c.latest[v-1] {
			states[v] = states[v-1]
			continue
		}
		for state := latest - 1; state >= c.earliest[v] && states[v] < 0; state-- {
			if !c.Deleted[state] && !values.Equal(int(state), values, int(latest)) {
				states[v] = state
			}
		}
	}
	return states
}
