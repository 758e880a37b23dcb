package pipeline

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a zone must mean the same on a machine that has no zone files

	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

// Settings describes the pipeline file, less the plugins' own settings.
func Settings() []settings.Spec { return settings.Describe[fileSettings]() }

type fileSettings struct {
	Name       string                       `help:"names this pipeline's state in the warehouse; by default the file's name, or its folder's for pipeline.yaml. Write it if the file may be moved or renamed"`
	Timezone   zone                         `default:"UTC" help:"the zone of times that carry no offset, and of calendar days; it must be written if a calendar is looked up by a timestamp"`
	Isolation  string                       `default:"none" oneof:"none process" help:"process runs every built-in plugin as a child process"`
	Warehouse  pluginSettings               `help:"where the star is stored; by default the plugin duckdb"`
	Redis      *redisSettings               `help:"a Redis through which workers share their key maps"`
	Dimensions map[string]dimensionSettings `help:"the dimensions, by name"`
	Facts      map[string]factSettings      `help:"the facts, by name"`
	Aggregates map[string]aggregateSettings `help:"the aggregates, by name"`
	Checks     map[string]checkSettings     `help:"your own SQL assertions and control totals, by name"`
	Atomic     bool                         `help:"a run is bounded, and commits all at once if it passes the checks"`
	Notify     []pluginSettings             `help:"the sinks that are told what has committed"`
}

type pluginSettings struct {
	Plugin    string          `setting:",short" help:"the plugin's name; optional beside command"`
	Isolation string          `oneof:"none process" help:"process runs a built-in plugin as a child process; by default as the top level says"`
	Command   []string        `help:"an outside plugin's executable and its arguments; no shell reads them"`
	SHA256    string          `help:"the hash that an outside plugin's executable must have"`
	Env       []string        `help:"the names of further environment variables that a child process may see"`
	Own       settings.Values `setting:",rest"`
}

type sourceSettings struct {
	pluginSettings
	Name      string            `help:"what its positions are stored under; by default the plugin's name. Two sources of one plugin need names, unless they read different files or topics"`
	Fields    map[string]string `help:"this source's names for fields: {store_no: branch} reads store_no from branch"`
	Constants map[string]string `help:"fields that have one value in all of this source's rows"`
}

type streamSettings struct {
	Source     []sourceSettings          `help:"where the rows come from"`
	Columns    map[string]columnSettings `help:"each column's type, or its settings"`
	Lookups    map[string]lookupSettings `help:"columns that hold a dimension's key"`
	Where      string                    `help:"an expression; rows for which it is false or null are skipped"`
	MaxRejects share                     `default:"5%" help:"the share of bad rows past which a file is refused or a stream stops"`
}

type columnSettings struct {
	Type    columnType `setting:",required,short" help:"the column's type, such as text, int, decimal(12,2) or timestamp"`
	From    string     `help:"the source field, where its name differs; a.b reaches into a nested record"`
	Format  string     `help:"of a date or timestamp: a strftime pattern with a year, or epoch_s, epoch_ms, epoch_us or epoch_days"`
	Expr    string     `help:"an expression that computes the value, in place of from and format"`
	Lenient bool       `help:"a value that cannot be read or computed becomes null, and the row is not rejected"`
	SCD     *int       `oneof:"0 1 2 3 6" help:"in a dimension: 0 keeps the earliest value, 1 the latest, 2 opens a version, 3 is 1 with <name>_previous, 6 is 2 with <name>_current"`
	Store   bool       `default:"true" help:"false keeps the column out of the table; expressions and lookups can still use it"`
}

type lookupSettings struct {
	Dimension string   `setting:",required" help:"the dimension to look in"`
	By        []string `setting:",required" help:"the fields that hold the natural key, in the order of the dimension's key"`
	At        string   `help:"in a fact: the stored date or timestamp column that picks the version, in place of the fact's time"`
	Missing   Missing  `default:"infer" oneof:"infer unknown reject" help:"what an unknown member gives: a placeholder, key -1 or a bad row"`
	Blank     string   `help:"the special member, by key or label, that an empty natural key takes in place of -2"`
}

type dimensionSettings struct {
	streamSettings
	sharingSettings
	Key       []string          `help:"the natural key: stored columns, not double or json; text is trimmed"`
	KeyCase   string            `default:"exact" oneof:"exact ignore" help:"whether case tells natural keys apart"`
	SCD       pluginSettings    `help:"the columns' type (0, 1, 2, 3 or 6; by default 2), or an SCD plugin"`
	Mode      string            `default:"changes" oneof:"changes snapshot dated_snapshots" help:"snapshot takes a run's input for the whole dimension, and dated_snapshots each YYYY-MM-DD in the files' paths"`
	ChangedAt string            `help:"the date or timestamp field that says when a change took effect; by default the source's time for the row, else the run's"`
	Sequence  string            `help:"the integer field that orders changes of one instant"`
	Deleted   string            `help:"an expression, true for a row that deletes its member"`
	Partial   bool              `help:"a null or absent value keeps the value before it"`
	Reason    string            `help:"the field that fills change_reason"`
	Inferred  string            `default:"fill" oneof:"fill keep" help:"fill has a member take over its placeholder's row; keep leaves that as a closed version"`
	MaxDelete share             `default:"10%" help:"the share of live members that one snapshot may delete"`
	Special   map[string]string `help:"the labels of further reserved members, by keys below -2, as in {-3: Not yet shipped}"`
	KeyType   string            `default:"int" oneof:"smallint int bigint" help:"the surrogate key's type"`
	KeyMap    pluginSettings    `help:"the key-lookup plugin; by default memory"`
	Calendar  *calendarSettings `help:"makes this a generated date dimension"`
	Table     string            `help:"the table's name; by default dim_<name>"`
}

type calendarSettings struct {
	From            *day  `help:"the first date to generate; give both from and to, or neither"`
	To              *day  `help:"the last date to generate; other dates are added as facts bring them"`
	FiscalYearStart month `default:"January" help:"the month in which the fiscal year starts, by number or name"`
}

type factSettings struct {
	streamSettings
	Time     string           `help:"the stored date or timestamp column that picks each member's version; without it, the latest is taken"`
	Key      []string         `help:"the columns of the grain; a later row with the same key replaces the earlier one. Without it, rows are appended"`
	Sequence string           `help:"with key: the stored integer or timestamp column that says which of two rows with one key is later"`
	Deleted  string           `help:"with key: an expression, true for a row that deletes the one with its key"`
	Partial  bool             `help:"with key and the warehouse sink, without sequence: null or absent values keep what the row has"`
	Sinks    []pluginSettings `default:"warehouse" help:"where the rows go: warehouse, or a sink plugin"`
	Table    string           `help:"the table's name; by default fact_<name>"`
}

type zone struct{ *time.Location }

func (z *zone) UnmarshalText(text []byte) (err error) {
	name := string(text)
	if strings.EqualFold(name, "UTC") {
		name = "UTC"
	}
	if z.Location, err = time.LoadLocation(name); err != nil || name == "Local" { // Local differs among machines
		z.Location = time.UTC
		return fmt.Errorf("%q is not a time zone; write one such as UTC or Europe/Berlin", text)
	}
	return nil
}

// share is a fraction of 1, written as a percentage.
type share float64

func (s *share) UnmarshalText(text []byte) error {
	number, marked := strings.CutSuffix(strings.TrimSpace(string(text)), "%")
	number = strings.TrimSpace(number)
	percent, err := strconv.ParseFloat(number, 64)
	switch {
	case err != nil || !(percent >= 0 && percent <= 100):
		return fmt.Errorf("%q is not a share from 0%% to 100%%", text)
	case !marked && percent > 0 && percent <= 1:
		return fmt.Errorf("%s is ambiguous; write %[1]s%% or %.6g%%", number, percent*100)
	}
	*s = share(percent / 100)
	return nil
}

type columnType struct{ column.Type }

// otherTypeNames are what SQL and programming languages call our types.
var otherTypeNames = map[string]string{
	"string": "text", "varchar": "text", "integer": "int", "long": "bigint", "float": "double", "real": "double",
	"bool": "boolean", "datetime": "timestamp", "timestamptz": "timestamp", "numeric": "decimal(p,s)", "jsonb": "json",
}

func (t *columnType) UnmarshalText(text []byte) (err error) {
	t.Type, err = column.ParseType(string(text))
	name, _, _ := strings.Cut(strings.ToLower(string(text)), "(")
	if err == nil && t.Kind != column.Bytes || strings.TrimSpace(name) == "decimal" {
		return err
	}
	if ours, ok := otherTypeNames[name]; ok {
		name = ours
	} else if settings.Likely(name, []string{"decimal"}) != "" {
		name = "decimal(p,s)"
	}
	return fmt.Errorf("%q is not a type%s", text, settings.Hint(name, column.TypeNames()))
}

type day time.Time

func (d *day) UnmarshalText(text []byte) error {
	t, err := time.Parse(time.DateOnly, string(text))
	if err != nil || t.Year() < 1000 { // its key, yyyymmdd, has eight digits
		return fmt.Errorf("%q is not a date such as 2026-01-31", text)
	}
	*d = day(t)
	return nil
}

type month time.Month

func (m *month) UnmarshalText(text []byte) error {
	for _, layout := range []string{"1", "January", "Jan"} {
		if t, err := time.Parse(layout, string(text)); err == nil {
			*m = month(t.Month())
			return nil
		}
	}
	return fmt.Errorf("%q is not a month; write its name or a number from 1 to 12", text)
}
