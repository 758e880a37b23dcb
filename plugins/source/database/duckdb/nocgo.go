//go:build !cgo

package duckdb

import (
	"context"
	"errors"

	"github.com/starload/starload/sdk"
)

func open(context.Context, sdk.Env, Settings) (sdk.Source, error) {
	return nil, errors.New("the duckdb source needs a binary that was built with CGO_ENABLED=1 and a C compiler")
}
