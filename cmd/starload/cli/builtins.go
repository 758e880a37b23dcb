package cli

import (
	"github.com/starload/starload/plugins/lookup/disk"
	"github.com/starload/starload/plugins/lookup/memory"
	"github.com/starload/starload/plugins/lookup/redis"
	"github.com/starload/starload/plugins/scd/kimball"
	filesink "github.com/starload/starload/plugins/sink/file"
	kafkasink "github.com/starload/starload/plugins/sink/kafka"
	"github.com/starload/starload/plugins/sink/webhook"
	duckdbsource "github.com/starload/starload/plugins/source/database/duckdb"
	"github.com/starload/starload/plugins/source/database/mysql"
	postgressource "github.com/starload/starload/plugins/source/database/postgres"
	"github.com/starload/starload/plugins/source/database/sqlite"
	filesource "github.com/starload/starload/plugins/source/file"
	kafkasource "github.com/starload/starload/plugins/source/kafka"
	"github.com/starload/starload/plugins/warehouse/duckdb"
	"github.com/starload/starload/plugins/warehouse/postgres"
	"github.com/starload/starload/sdk"
)

// Builtins returns the plugins that every starload binary holds.
func Builtins() []sdk.Plugin {
	return []sdk.Plugin{
		filesource.Plugin(),
		kafkasource.Plugin(),
		postgressource.Plugin(),
		mysql.Plugin(),
		sqlite.Plugin(),
		duckdbsource.Plugin(),
		kimball.Plugin(),
		memory.Plugin(),
		redis.Plugin(),
		disk.Plugin(),
		filesink.Plugin(),
		kafkasink.Plugin(),
		webhook.Plugin(),
		duckdb.Plugin(),
		postgres.Plugin(),
	}
}
