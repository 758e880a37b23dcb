package databases_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// sample is a stored value, the type that a pipeline reads it in, and what must arrive. The pipeline is in Berlin.
type sample struct{ stored, literal, as, want string }

const someUUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"

var everywhere = []sample{
	{"text", `'it''s Åse 🙂 '`, "text", "it's Åse 🙂 "},
	{"varchar(9)", "'007'", "text", "007"},
	{"varchar(9)", "'007'", "int", "7"},
	{"boolean", "true", "boolean", "true"},
	{"smallint", "-32768", "smallint", "-32768"},
	{"integer", "-2147483647", "int", "-2147483647"},
	{"integer", "42", "text", "42"},
	{"bigint", "9223372036854775807", "bigint", "9223372036854775807"},
	{"double precision", "0.1", "double", "0.1"},
	{"double precision", "9.8", "decimal(6,2)", "9.80"},
	{"float4", "0.1", "double", "0.1"},
	{"decimal(8,3)", "-1.005", "decimal(8,2)", "-1.01"},
	{"date", "'1969-12-31'", "date", "1969-12-31"},
	{"date", "'2026-07-01'", "timestamp", "2026-06-30T22:00:00Z"},
	{"time", "'09:30:00'", "text", "09:30:00"},
	{"json", `'{"b": [1.50], "a": null}'`, "json", `{"a":null,"b":[1.5]}`},
	{"char(36)", "'" + someUUID + "'", "uuid", someUUID},
}

const digits = "1234567890123456789012345678.0123456789"

var samples = map[string][]sample{
	"postgres": {
		{"numeric", digits, "decimal(38,10)", digits},
		{"money", "12.5", "decimal(6,2)", "12.50"},
		{"timestamp", "'2026-07-01 12:00:00.000001'", "timestamp", "2026-07-01T10:00:00.000001Z"},
		{"timestamptz", "'2026-07-01 23:00:00'", "timestamp", "2026-07-01T23:00:00Z"},
		{"timestamptz", "'2026-07-01 23:00:00'", "date", "2026-07-02"},
		{"uuid", "'" + someUUID + "'", "uuid", someUUID},
		{"jsonb", `'{"a": 1}'`, "json", `{"a":1}`},
		{"bytea", "'abc'", "text", "abc"},
		{"int[]", "'{1,2}'", "text", "{1,2}"},
		{"interval", "'1 day'", "text", "1 day"},
		{"inet", "'10.0.0.1'", "text", "10.0.0.1"},
	},
	"mysql": {
		{"decimal(38,10)", digits, "decimal(38,10)", digits},
		{"bigint unsigned", "18446744073709551615", "decimal(20,0)", "18446744073709551615"},
		{"int unsigned", "4294967295", "bigint", "4294967295"},
		{"tinyint(1)", "7", "int", "7"},
		{"mediumint", "-5", "int", "-5"},
		{"bit(1)", "1", "boolean", "true"},
		{"bit(10)", "513", "int", "513"},
		{"year", "2026", "int", "2026"},
		{"datetime(6)", "'2026-07-01 12:00:00.000001'", "timestamp", "2026-07-01T10:00:00.000001Z"},
		{"timestamp NULL", "'2026-07-01 23:00:00'", "timestamp", "2026-07-01T23:00:00Z"},
		{"timestamp NULL", "'2026-07-01 23:00:00'", "date", "2026-07-02"},
		{"datetime", "'0000-00-00 00:00:00'", "timestamp", "∅"},
		{"enum('s','m')", "'m'", "text", "m"},
		{"set('a','b')", "'a,b'", "text", "a,b"},
		{"varchar(9) CHARACTER SET latin1", "'Åse'", "text", "Åse"},
		{"binary(16)", "x'" + strings.ReplaceAll(someUUID, "-", "") + "'", "uuid", someUUID},
	},
	"sqlite": {
		{"text", "'" + digits + "'", "decimal(38,10)", digits},
		{"datetime", "'2026-07-01 12:00:00.000001'", "timestamp", "2026-07-01T10:00:00.000001Z"},
		{"datetime", "'2026-07-01T23:00:00Z'", "timestamp", "2026-07-01T23:00:00Z"},
		{"integer", "1782946800", "timestamp, format: epoch_s", "2026-07-01T23:00:00Z"},
		{"blob", "x'" + strings.ReplaceAll(someUUID, "-", "") + "'", "uuid", someUUID},
	},
	"duckdb": {
		{"decimal(38,10)", digits, "decimal(38,10)", digits},
		{"decimal(4,1)", "-1.5", "decimal(4,1)", "-1.5"},
		{"hugeint", "18446744073709551616", "decimal(20,0)", "18446744073709551616"},
		{"ubigint", "18446744073709551615", "decimal(20,0)", "18446744073709551615"},
		{"utinyint", "255", "int", "255"},
		{"timestamp", "'2026-07-01 12:00:00.000001'", "timestamp", "2026-07-01T10:00:00.000001Z"},
		{"timestamp_ns", "'2026-07-01 12:00:00.000001'", "timestamp", "2026-07-01T10:00:00.000001Z"},
		{"timestamptz", "'2026-07-01 23:00:00'", "timestamp", "2026-07-01T23:00:00Z"},
		{"timestamptz", "'2026-07-01 23:00:00'", "date", "2026-07-02"},
		{"uuid", "'" + someUUID + "'", "uuid", someUUID},
		{"blob", "'abc'", "text", "abc"},
		{"enum('s','m')", "'m'", "text", "m"},
		{"int[]", "[1, 2]", "json", "[1,2]"},
		{"struct(a int)", "{a: 1}", "json", `{"a":1}`},
		{"interval", "'1 day'", "text", "1 day"},
	},
}

func TestEveryTypeArrivesExactly(t *testing.T) {
	each(t, all, func(t *testing.T, s *shop) {
		var stored, literals, columns, want []string
		for i, c := range append(samples[s.plugin], everywhere...) {
			stored, literals = append(stored, fmt.Sprintf("c%d %s", i, c.stored)), append(literals, c.literal)
			columns, want = append(columns, fmt.Sprintf("      c%d: {type: %s}\n", i, c.as)), append(want, c.want)
		}
		s.exec(fmt.Sprintf(`CREATE TABLE "Odd name" (%s); INSERT INTO "Odd name" VALUES (%s), (NULL%s)`,
			strings.Join(stored, ", "), strings.Join(literals, ", "), strings.Repeat(", NULL", len(stored)-1)))
		s.pipeline(`
timezone: Europe/Berlin
facts:
  things:
    source: {SHOP, table: Odd name}
    columns:
` + strings.Join(columns, ""))
		s.Run()
		got := s.Query("select * from fact_things")
		require.Len(t, got, 2)
		require.Equal(t, want, strings.Split(got[0], "|")[:len(want)])
		require.Equal(t, strings.Repeat("∅|", len(want)), (got[1] + "|")[:len("∅|")*len(want)])
	})
}

func TestAValueThatDoesNotFitIsABadRow(t *testing.T) {
	each(t, all, func(_ *testing.T, s *shop) {
		never := map[string]string{"postgres": "infinity", "duckdb": "infinity", "mysql": "2026-02-00", "sqlite": "soon"}[s.plugin]
		s.exec(fmt.Sprintf(`CREATE TABLE t (id int, n bigint, day date);
			INSERT INTO t VALUES (1, 1, NULL), (2, 70000, NULL), (3, 1, '%s')`, never))
		s.pipeline("facts: {t: {source: {SHOP, table: t, cursor: id}, columns: {id: int, n: smallint, day: date}}}")
		s.Do(3, "run")
		s.Run()
		s.Expect("select id from fact_t", "1")
		s.Expect("select position, record like '%70000%' from _starload_rejects", "t:2|true", "t:3|false")
	})
}
