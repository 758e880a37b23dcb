package conformance

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

var summaryTrials = []namedTrial{
	{"groups rows by what their keys point to", trySummary},
	{"answers a question about rows that are not committed", tryAsking},
	{"explains a change to a table, and does not make it", tryExplaining},
	{"shows a table's release on its rows", tryReleaseView},
}

func trySummary(t *trial) {
	shops := t.create(sdk.Table{Name: "shops"}, t.rows("k int|city text", "1|Oslo", "2|Oslo", "3|"))
	sales := t.create(sdk.Table{Name: "sales"}, t.rows("shop int|amount decimal(4,2)", "1|99.50", "2|1.25", "2|", "3|", "4|7"))
	s := sdk.Summary{
		Table: sales, Joins: []sdk.Join{{Table: shops, Key: "k", On: sdk.Ref{Column: "shop"}}},
		Terms:  append(sdk.Own("shop", "amount"), sdk.Term{Name: "place", Ref: sdk.Ref{Join: 1, Column: "city"}}),
		Groups: t.fields("place text"),
	}
	const header = "place text|rows bigint|n bigint|total decimal(38,2)|least decimal(4,2)|most decimal(4,2)"
	for i, function := range []sdk.Function{sdk.Count, sdk.Count, sdk.Sum, sdk.Min, sdk.Max} {
		s.Measures = append(s.Measures, sdk.Measure{Field: t.fields(header)[1+i], Function: function, Of: "amount"})
	}
	s.Measures[0].Of = ""
	t.commit(func(tx sdk.Tx) {
		gives := func(where sdk.Filter, want arrow.RecordBatch) {
			t.same(t.collect(s.Fields(), func(yield func(arrow.RecordBatch) error) error { return tx.Summarize(t.ctx, s, where, yield) }), want)
		}
		gives(sdk.Filter{}, t.rows(header, "Oslo|3|2|100.75|1.25|99.50", "|1|0|||"))
		gives(sdk.Matching(t.rows("place text|shop int", "Oslo|2", "Rome|1")), t.rows(header, "Oslo|2|1|1.25|1.25|1.25"))
		s.Groups, s.Measures = nil, s.Measures[:1]
		gives(sdk.Filter{}, t.rows("rows bigint", "4"))
		gives(sdk.Matching(t.rows("shop int", "9")), t.rows("rows bigint"))
	})
}

func tryAsking(t *trial) {
	const header = "amount decimal(20,2)"
	table, tx := t.create(sdk.Table{Name: "asked"}, t.rows(header, "123456789012345678.01")), t.begin()
	t.must(tx.Append(t.ctx, table, t.rows(header, "0.01")))
	got := t.collect([]column.Field{sdk.Answer}, func(yield func(arrow.RecordBatch) error) error {
		return tx.Ask(t.ctx, "SELECT sum(amount) AS total FROM "+table+";", yield)
	})
	t.same(got, t.rows("row text", `{"total":123456789012345678.02}`))
}

func tryExplaining(t *trial) {
	table := sdk.Table{Name: t.name("explained"), Columns: nullable(t.fields("k int"))}
	t.commit(func(tx sdk.Tx) {
		steps, err := tx.Explain(t.ctx, table)
		t.must(err)
		t.expect(slices.ContainsFunc(steps, func(step string) bool { return strings.Contains(step, table.Name) }), "the steps are %q", steps)
	})
	t.hasColumns(table.Name, nil)
}

func tryReleaseView(t *trial) {
	definition := versionedTable("released", nil)
	releases := t.create(sdk.Table{Name: "releases"}, t.rows("table_name text|release bigint", t.prefix+"released|7", "other|8"))
	definition.Release = &sdk.Release{Table: releases, As: "edition"}
	table := t.create(definition, t.rows(versionsHeader, versionLines[:2]...))
	t.commit(func(tx sdk.Tx) {
		definition.Name, definition.Columns = table, nullable(t.fields(strings.Replace(versionsHeader, "smallint", "int", 1)+"|added int"))
		t.must(tx.Ensure(t.ctx, definition))
	})
	t.answers("SELECT edition, k, added FROM "+table+"_release", t.rows("edition bigint|k int|added int", "7|1|", "7|2|"))
	t.commit(func(tx sdk.Tx) { t.must(tx.Drop(t.ctx, table)) })
}
