//go:build !cgo

package duckdb

import (
	"context"
	"errors"

	"github.com/starload/starload/sdk"
)

func open(context.Context, sdk.Env, Settings) (sdk.Warehouse, error) {
	return nil, errors.New("DuckDB is not in this binary, which was built with CGO_ENABLED=0: " +
		"build it with CGO_ENABLED=1 and a C compiler, or use warehouse: {plugin: postgres, url: ...}")
}
