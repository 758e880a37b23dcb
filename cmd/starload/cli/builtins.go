package cli

import (
	"github.com/starload/starload/plugins/lookup/memory"
	"github.com/starload/starload/plugins/scd/kimball"
	filesink "github.com/starload/starload/plugins/sink/file"
	filesource "github.com/starload/starload/plugins/source/file"
	"github.com/starload/starload/plugins/warehouse/duckdb"
	"github.com/starload/starload/plugins/warehouse/postgres"
	"github.com/starload/starload/sdk"
)

// Builtins returns the plugins that every starload binary holds.
func Builtins() []sdk.Plugin {
	return []sdk.Plugin{
		filesource.Plugin(),
		kimball.Plugin(),
		memory.Plugin(),
		filesink.Plugin(),
		duckdb.Plugin(),
		postgres.Plugin(),
	}
}
