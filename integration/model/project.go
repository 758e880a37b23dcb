package model

import (
	"fmt"
	"strings"
)

// Pipeline returns the pipeline file for a design, with more settings of the dimension.
func (d Design) Pipeline(timeType string, more ...string) string {
	text := `dimensions:
  item:
    source: {plugin: file, path: "items/*.csv"}
    key: id
    deleted: op == "D"
    columns:
      id: text
`
	for c, scd := range d.Types {
		text += fmt.Sprintf("      %s: {type: text, scd: %d}\n", columnNames[c], scd)
	}
	for setting, used := range map[string]bool{"partial: true": d.Partial, "sequence: seq": d.Sequence, "reason: why": d.Reason} {
		if used {
			more = append(more, setting)
		}
	}
	for _, setting := range more {
		text += "    " + setting + "\n"
	}
	return text + `facts:
  sale:
    source: {plugin: file, path: "sales/*.csv"}
    time: sold
    columns: {n: int, sold: ` + timeType + `}
    lookups:
      item_key: {dimension: item, by: id}
`
}

// ChangesFile returns a file for items/.
func ChangesFile(changes []Change) string {
	var text strings.Builder
	text.WriteString("id,changed,seq,op,a,b,c,why\n")
	for _, ch := range changes {
		op := map[bool]string{false: "U", true: "D"}[ch.Deleted]
		fmt.Fprintf(&text, "%s,%s,%d,%s,%s,%s\n", ch.Member, Date(ch.Day), ch.Sequence, op, strings.Join(ch.Values[:], ","), ch.Reason)
	}
	return text.String()
}

// SalesFile returns a file for sales/.
func SalesFile(sales []Sale) string {
	var text strings.Builder
	text.WriteString("n,id,sold\n")
	for _, s := range sales {
		fmt.Fprintf(&text, "%d,%s,%s\n", s.Number, s.Member, Date(s.Day))
	}
	return text.String()
}

// Expectation is a query, and the rows that it must give, as harness.Rows writes them.
type Expectation struct {
	SQL  string
	Rows []string
}

// Expectations returns what the tables must hold, and what must be true of their keys.
func (d Design) Expectations(changes []Change, sales []Sale) []Expectation {
	members, facts := d.star(changes, sales)
	return []Expectation{
		{"select id, version, valid_from, valid_to, is_current, is_inferred, change_reason, " +
			strings.Join(d.shownNames(), ", ") + " from dim_item where item_key > 0 and version is not null", members},
		{"select n, id, version from fact_sale left join dim_item using (item_key)", facts},
		{`select 'a superseded row is not empty' from dim_item where version is null and (valid_from <> valid_to or is_current)
		union all select 'durable_key is not the first key' from dim_item where item_key > 0 group by id
			having min(durable_key) <> min(item_key) or max(durable_key) <> min(item_key)
		union all select 'keys are not 1, 2, 3' from dim_item where item_key > 0
			having count(*) <> max(item_key) or count(*) <> count(distinct item_key)`, nil},
	}
}
