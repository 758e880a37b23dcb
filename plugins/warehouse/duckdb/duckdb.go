// Package duckdb is the embedded warehouse: one DuckDB file, which one process holds at a time, and shares with
// the commands that only visit.
package duckdb

import (
	"time"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// Settings are the plugin's settings.
type Settings struct {
	Path        string `help:"the database file; by default the pipeline's name with .duckdb"`
	MemoryLimit string `help:"the memory that DuckDB may use before it spills to disk; by default 256MB while it loads"`

	Copy      string        `help:"a second file, for BI tools, that is swapped for a copy of the star at the end of a run and during a stream"`
	CopyEvery time.Duration `default:"1m" help:"the pause between two copies while a run goes on"`
}

// Validate implements the method that package settings describes.
func (s Settings) Validate() []settings.Problem {
	if s.CopyEvery <= 0 {
		return []settings.Problem{{Path: []string{"copy_every"}, Message: "must be more than zero"}}
	}
	return nil
}

// Plugin describes the warehouse.
func Plugin() sdk.Plugin {
	return sdk.NewWarehouse("duckdb", "A DuckDB file, with no server to run", open)
}
