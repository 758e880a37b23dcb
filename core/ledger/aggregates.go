package ledger

import (
	"context"
	"time"

	"github.com/starload/starload/sdk"
)

// Aggregate is an aggregate's definition. It is kept here so that whoever alters the fact, from any pipeline, can note
// which groups that touches.
type Aggregate struct {
	Table      string `column:"table_name"`
	Fact       string `column:"fact_table"`
	Notes      string `column:"notes_table"` // lists the groups to recompute
	Definition string `column:"definition"`  // JSON, of pipeline.Grouping
	Built      bool   `column:"built"`
}

var aggregates = define[Aggregate]("groupings", []string{"table_name"})

// Aggregates returns a fact's aggregates.
func Aggregates(ctx context.Context, tx sdk.Tx, fact string) ([]Aggregate, error) {
	return aggregates.scan(ctx, tx, aggregates.like([]Aggregate{{Fact: fact}}, "fact_table"))
}

// PutAggregate adds an aggregate or replaces it.
func PutAggregate(ctx context.Context, tx sdk.Tx, a Aggregate) error {
	return aggregates.put(ctx, tx, a, "table_name")
}

// Reflection records the state of a dimension that an aggregate reflects. Users read this table.
type Reflection struct {
	Table     string    `column:"table_name"`
	Dimension string    `column:"dimension_table"`
	Release   int64     `column:"release"`
	Since     time.Time `column:"since"`
	Change    int64     `column:"change"`
}

var reflections = define[Reflection]("aggregates", nil)

// Reflections returns what an aggregate reflects.
func Reflections(ctx context.Context, tx sdk.Tx, table string) ([]Reflection, error) {
	return reflections.of(ctx, tx, table)
}

// Reflect records that an aggregate reflects a dimension's head.
func Reflect(ctx context.Context, tx sdk.Tx, table string, head Head) error {
	return reflections.put(ctx, tx, Reflection{table, head.Table, head.Release, time.Now(), head.Change}, "table_name", "dimension_table")
}
