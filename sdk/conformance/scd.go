package conformance

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

func (s Subject) scdChecks() []Check {
	fields := s.sampleFields()
	cuts := func(name string, values func() arrow.RecordBatch, types ...int) Check {
		return onInstance(s, name, func(ctx context.Context, policy sdk.SCD) error {
			_, err := cut(ctx, policy, sampleTimeline(fields, values(), types...))
			return err
		})
	}
	sample := func() arrow.RecordBatch { return sampleRows(fields, 0, 60) }
	return []Check{
		cuts("versions every type, nulls, deletes and ties", sample, 2),
		cuts("gives the columns of types 0, 1, 3 and 6", sample, 0, 1, 3, 6, 2),
		cuts("takes an empty timeline", func() arrow.RecordBatch { return sampleRows(fields, 0, 0) }, 2),
		cuts("takes a timeline of 50 MB", func() arrow.RecordBatch { return largeRows(fields) }, 2),
		onInstance(s, "gives a member the same versions alone and again", func(ctx context.Context, policy sdk.SCD) error {
			return checkPurity(ctx, policy, sampleTimeline(fields, sample(), 2, 1))
		}),
		whenCancelled(s, func(ctx context.Context, policy sdk.SCD) error {
			_, err := policy.Versions(ctx, sampleTimeline(fields, sample(), 2))
			return err
		}),
	}
}

// statesEach is the length of each member's history in a sample timeline.
const statesEach = 5

// sampleTimeline gives the attributes the types in turn. Members are deleted at different points, and two of each
// one's states share an instant.
func sampleTimeline(fields []column.Field, values arrow.RecordBatch, types ...int) sdk.Timeline {
	t := sdk.Timeline{Values: values}
	for i, f := range fields {
		t.Attributes = append(t.Attributes, sdk.Attribute{Field: f, SCD: types[i%len(types)]})
	}
	for state := range int(values.NumRows()) {
		member, nth := state/statesEach, state%statesEach
		t.Members = append(t.Members, int32(member))
		t.Times = append(t.Times, []int64{0, 1, 2, 2, 3}[nth]*column.MicrosPerDay)
		t.Deleted = append(t.Deleted, nth > 0 && nth == member%statesEach)
	}
	return t
}

func cut(ctx context.Context, policy sdk.SCD, t sdk.Timeline) (sdk.Versions, error) {
	v, err := policy.Versions(ctx, t)
	if err != nil {
		return v, err
	}
	return v, v.Validate(t)
}

func checkPurity(ctx context.Context, policy sdk.SCD, t sdk.Timeline) error {
	spell := func(t sdk.Timeline) ([]string, error) {
		v, err := cut(ctx, policy, t)
		if err != nil {
			return nil, err
		}
		texts := rowTexts(v.Values)
		for i, state := range v.Opens {
			texts[i] += fmt.Sprintf(" of member %d from %d to %d for %q", t.Members[state], t.Times[state], v.Ends[i], v.Reasons.ValueStr(i))
		}
		return texts, nil
	}
	together, err := spell(t)
	if err != nil {
		return err
	}
	var alone []string
	for end := len(t.Members); end > 0; end -= statesEach {
		first := end - statesEach
		versions, err := spell(sdk.Timeline{
			Attributes: t.Attributes, Values: t.Values.NewSlice(int64(first), int64(end)),
			Members: t.Members[first:end], Times: t.Times[first:end], Deleted: t.Deleted[first:end],
		})
		if err != nil {
			return err
		}
		alone = append(versions, alone...)
	}
	if !slices.Equal(together, alone) {
		return fmt.Errorf("the %d versions of members that come together differ from the %d that they get alone; a policy may keep no state", len(together), len(alone))
	}
	return nil
}
