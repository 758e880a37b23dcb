package dimension

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// cut asks the SCD plugin for a timeline's versions.
func (c *commit) cut(ctx context.Context, t sdk.Timeline) (versions sdk.Versions, err error) {
	if len(t.Members) == 0 {
		return sdk.Versions{Values: column.ConcatRows(sdk.VersionFields(t.Attributes)), Reasons: column.Texts()}, nil
	}
	if c.policy == nil {
		if c.policy, err = pipeline.Open[sdk.SCD](ctx, c.Policy, c.Env); err != nil {
			return versions, err
		}
	}
	if versions, err = c.policy.Versions(ctx, t); err != nil || !c.CustomPolicy {
		return versions, err
	}
	if err := checkVersions(t, versions); err != nil {
		return versions, fmt.Errorf("SCD plugin %s: %w", c.Policy.Plugin.Name, err)
	}
	return versions, nil
}

// checkVersions holds a custom policy to the contract of sdk.Versions.
func checkVersions(t sdk.Timeline, v sdk.Versions) error {
	count := len(v.Opens)
	if v.Values == nil || v.Reasons == nil || len(v.Ends) != count || int(v.Values.NumRows()) != count || v.Reasons.Len() != count ||
		!v.Values.Schema().Equal(column.Schema(sdk.VersionFields(t.Attributes))) {
		return errors.New("its versions must have the columns of sdk.VersionFields, and one length")
	}
	members := make([]int32, count)
	for i, state := range v.Opens {
		if state < 0 || int(state) >= len(t.Members) || t.Deleted[state] {
			return fmt.Errorf("version %d does not open with a state that has values", i)
		}
		members[i] = t.Members[state]
		if i > 0 && (state <= v.Opens[i-1] || members[i] == members[i-1] && t.Times[state] < v.Ends[i-1]) {
			return fmt.Errorf("version %d opens before the one before it ends", i)
		}
		if v.Ends[i] != sdk.Forever && !changesAt(t, int(state), v.Ends[i]) {
			return fmt.Errorf("version %d ends at a time when its member did not change", i)
		}
	}
	if !slices.Equal(slices.Compact(members), slices.Compact(slices.Clone(t.Members))) {
		return errors.New("it gave a member no version")
	}
	return nil
}

// changesAt reports whether a state's member has a later state at the given time.
func changesAt(t sdk.Timeline, state int, time int64) bool {
	for next := state + 1; next < len(t.Members) && t.Members[next] == t.Members[state]; next++ {
		if t.Times[next] >= time {
			return t.Times[next] == time
		}
	}
	return false
}
