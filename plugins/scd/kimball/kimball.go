// Package kimball is the built-in SCD policy: types 0, 1, 2, 3 and 6, mixed by column.
package kimball

import (
	"context"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/history"
)

// Plugin describes the policy, which has no settings.
func Plugin() sdk.Plugin {
	return sdk.NewSCD("kimball", "opens a version whenever a type 2 or 6 column changes",
		func(context.Context, sdk.Env, struct{}) (sdk.SCD, error) { return policy{}, nil })
}

type policy struct{}

func (policy) Versions(_ context.Context, timeline sdk.Timeline) (sdk.Versions, error) {
	return history.Versions(timeline, history.AnyDifference), nil
}
