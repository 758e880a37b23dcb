package pipeline

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// builtInPolicy is the SCD plugin that keeps the types 0, 1, 2, 3 and 6.
const builtInPolicy = "kimball"

var (
	modes    = map[string]sdk.Mode{"changes": sdk.Merge, "snapshot": sdk.Snapshot, "dated_snapshots": sdk.DatedSnapshots}
	keyKinds = map[string]column.Kind{"smallint": column.SmallInt, "int": column.Int, "bigint": column.BigInt}
	lowest   = map[column.Kind]int64{column.SmallInt: math.MinInt16, column.Int: math.MinInt32, column.BigInt: math.MinInt64}

	// rowSettings say how to take a source's rows.
	rowSettings = []string{"mode", "changed_at", "sequence", "deleted", "partial", "where", "reason", "inferred", "max_delete", "lookups"}
)

type dimensionLoader struct {
	*streamLoader
	*Dimension
	given  dimensionSettings
	linked bool
}

// dimension resolves all of a dimension that does not depend on another.
func (l *loader) dimension(name string) *dimensionLoader {
	given := l.file.Dimensions[name]
	d := &dimensionLoader{given: given, Dimension: &Dimension{
		KeyColumn: name + "_key", KeyType: keyKinds[given.KeyType], IgnoreCase: given.KeyCase == "ignore",
		Mode: modes[given.Mode], KeepInferred: given.Inferred == "keep", MaxDelete: float64(given.MaxDelete),
	}}
	d.streamLoader = l.newStream(dimensionsPath.to(name), "dimension", &d.Stream, given.streamSettings)
	d.table(given.Table, "dim_", "_current", "_as_of", "_release")
	d.reserve(HistoryColumns()...)
	if d.named {
		d.claim(d.columns, d.at, d.KeyColumn, "the surrogate key", "give the dimension another name")
	}
	if d.named && given.Calendar == nil {
		d.claim(d.columns, d.at, name+ReleaseSuffix, "the release in the dimension's view", "give the dimension another name")
	}
	d.special()
	d.policy()
	d.KeyMap, _ = d.block(d.at.to("key_map"), sdk.KindLookup, given.KeyMap, "memory")
	d.Unannounced = l.redisBlock != nil && d.KeyMap.Settings[redisName] == nil

	if given.Manager != "" {
		d.provided()
		return d
	}
	switch d.publishing(); {
	case given.Calendar != nil:
		d.calendar(*given.Calendar)
	case len(given.Source) > 0 || !d.sound(d.at.to("source")):
		d.attributes()
		d.changes()
	case d.sound(d.at.to("calendar")):
		d.attributes()
		d.withoutSource()
	}
	return d
}

func (d *dimensionLoader) special() {
	d.Reserved = map[int64]string{UnknownKey: "Unknown", BlankKey: "Blank"}
	labels := []string{"unknown", "blank"}
	for _, number := range d.names(d.at.to("special")) {
		at, label := d.at.to("special", number), d.given.Special[number]
		switch key, err := strconv.ParseInt(number, 10, 64); {
		case err != nil || key >= BlankKey:
			d.fail(at, "a special member's key is an integer below -2, as in {-3: Not yet shipped}")
		case key < lowest[d.KeyType] && d.sound(d.at.to("key_type")):
			d.fail(at, "does not fit the key_type, %s", d.KeyType.Type())
		case label == "" || d.Reserved[key] != "" || slices.Contains(labels, strings.ToLower(label)):
			d.fail(at, "needs a key and a label of its own")
		default:
			d.Reserved[key], labels = label, append(labels, strings.ToLower(label))
		}
	}
}

func (d *dimensionLoader) policy() {
	at, given := d.at.to("scd"), d.given.SCD
	d.DefaultSCD = 2
	if scd, err := strconv.Atoi(given.Plugin); err == nil {
		d.DefaultSCD, given.Plugin = scd, ""
		if !slices.Contains([]int{0, 1, 2, 3, 6}, scd) {
			d.fail(at, "must be 0, 1, 2, 3 or 6, or name an SCD plugin")
		}
	}
	d.Policy, _ = d.block(at, sdk.KindSCD, given, builtInPolicy)
	d.CustomPolicy = d.Policy.Plugin.Name != builtInPolicy || len(given.Command) > 0
}

func (d *dimensionLoader) calendar(given calendarSettings) {
	d.refuse(d.at, "a calendar is generated, so this does not apply",
		slices.Concat(rowSettings, []string{"source", "columns", "key", "key_case", "scd", "max_rejects"})...)
	if d.KeyType != column.Int {
		d.refuse(d.at, "a calendar's key is the date as yyyymmdd, which is an int", "key_type")
	}
	d.Calendar = &Calendar{FiscalYearStart: time.Month(given.FiscalYearStart)}
	at := d.at.to("calendar")
	if given.From == nil || given.To == nil {
		const why = "give both from and to, or neither and let the facts bring the dates"
		d.require(at.to("to"), given.From == nil, why)
		d.require(at.to("from"), given.To == nil, why)
		return
	}
	d.Calendar.From, d.Calendar.To = time.Time(*given.From), time.Time(*given.To)
	if d.Calendar.To.Before(d.Calendar.From) {
		d.failIfSound(at.to("to"), "is before from")
	}
}

func (d *dimensionLoader) attributes() {
	d.require(d.at.to("key"), len(d.given.Key) > 0, "the columns that identify a member")
	d.require(d.at.to("columns"), len(d.given.Columns) > 0, "the key's columns and the attributes, as in {id: text, name: text}")
	d.declare()
	d.key(d.given.Key)
	d.Mentions = []*Lookup{{Dimension: d.Dimension, By: d.Key}}
	for name, v := range d.declared {
		at, own := d.columnPath(name), d.given.Columns[name].SCD
		switch {
		case slices.Contains(d.Key, v):
			if own != nil && *own != 0 {
				d.fail(at.to("scd"), "the natural key never changes, so its columns have no history")
			}
		case !v.Stored && d.sound(at.to("store")):
			d.refuse(at, "a column that is not stored has no history", "scd")
		case own != nil:
			v.SCD = *own
		default:
			v.SCD = d.DefaultSCD
		}
	}
	d.claimColumns()
}

// keyed reports whether the natural key is known, with its types.
func (d *dimensionLoader) keyed() bool {
	return d.Calendar != nil || len(d.Key) > 0 && d.sound(d.at.to("key")) &&
		!slices.ContainsFunc(d.Key, func(v *Value) bool { return !d.typed(v) })
}

func (d *dimensionLoader) changes() {
	d.Partial = d.given.Partial
	d.Where = d.condition("where", d.given.Where)
	d.Deleted = d.condition("deleted", d.given.Deleted)
	if name := d.given.ChangedAt; name != "" {
		d.ChangedAt = d.check(d.at.to("changed_at"), d.columnOrField(name, column.Timestamp.Type()), asTime)
	}
	if name := d.given.Sequence; name != "" {
		d.Sequence = d.check(d.at.to("sequence"), d.columnOrField(name, column.BigInt.Type()), asInteger)
	}
	if name := d.given.Reason; name != "" {
		d.Reason = d.converted(d.at.to("reason"), d.columnOrField(name, column.Text.Type()), column.Text.Type())
	}
}

// withoutSource checks a dimension whose members come from the facts, which give it nothing but their natural keys.
func (d *dimensionLoader) withoutSource() {
	const remedy = "give the dimension a source, which may be the facts' own file"
	d.refuse(d.at, "is about a source's rows; "+remedy, rowSettings...)
	if !d.keyed() {
		return
	}
	for name, v := range d.declared {
		at := d.columnPath(name)
		if slices.Contains(d.Key, v) {
			d.refuse(at, "the facts' lookups give this column its values; set this on the fact's column", "from", "format", "expr")
			continue
		}
		overKey := v.From == "" && !slices.ContainsFunc(v.Inputs, func(input *Value) bool { return d.declared[input.Name] != input })
		if !overKey && d.sound(at.to("expr")) {
			d.note(at, "without a source, a column must be in the key or have an expr over it; otherwise %s", remedy)
		}
	}
}

// link resolves the outriggers, and lists the dimension after them. The dimensions in trail are waiting for it.
func (d *dimensionLoader) link(trail []string) {
	if d.linked {
		return
	}
	d.linked, trail = true, append(trail, d.Name)
	if d.sound(d.at.to("lookups")) || len(d.given.Source) > 0 && d.Calendar == nil {
		for name := range d.given.Lookups {
			d.refuse(d.at.to("lookups", name), "is for facts; an outrigger is looked up at its version's valid_from", "at")
		}
		d.lookups(nil)
	}
	for _, lookup := range d.Lookups {
		target := lookup.Dimension.Name
		if i := slices.Index(trail, target); i >= 0 {
			d.fail(d.at.to("lookups", lookup.Column, "dimension"),
				"dimensions cannot look each other up in a circle: %s → %s; keep the natural key as a column instead",
				strings.Join(trail[i:], " → "), target)
		}
		if lookup.Waits() {
			d.note(d.at.to("lookups", lookup.Column), "%s is a replica, which makes no placeholders, and only facts can wait; set missing: reject or unknown", target)
		}
		d.dimensions[target].link(trail)
	}
	if d.Calendar == nil {
		d.sources(d.given.Source)
	}
	d.pipeline.Dimensions = append(d.pipeline.Dimensions, d.Dimension)
}
