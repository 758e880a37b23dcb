package adopt

import (
	"time"

	"github.com/starload/starload/sdk"
)

// endUnits holds, by the name that --ends gives it, the step from an inclusive end to the exclusive one.
var endUnits = map[string]func(time.Time) time.Time{
	"exclusive":   func(t time.Time) time.Time { return t },
	"day":         func(t time.Time) time.Time { return t.AddDate(0, 0, 1) },
	"second":      func(t time.Time) time.Time { return t.Add(time.Second) },
	"millisecond": func(t time.Time) time.Time { return t.Add(time.Millisecond) },
	"microsecond": func(t time.Time) time.Time { return t.Add(time.Microsecond) },
}

func (d *dimension) exclusiveEnd(unit string, end int64) int64 {
	return endUnits[unit](time.UnixMicro(end).In(d.pipeline.Timezone)).UnixMicro()
}

// checkRanges makes each version's range half open, and reports the ones that overlap. Without ends of their own,
// versions last until the next one starts.
func (d *dimension) checkRanges(hasEnds bool) {
	unit := d.Ends
	if unit == "" {
		unit = "exclusive"
		d.suspectInclusiveEnds()
	}
	for _, rows := range d.members {
		for n, i := range rows {
			row, last := &d.rows[i], n == len(rows)-1
			switch {
			case !hasEnds && !last:
				row.To = d.rows[rows[n+1]].From
			case row.To >= sdk.Forever || last && row.To >= d.OpenFrom.UnixMicro():
				row.To = sdk.Forever
			default:
				row.To = d.exclusiveEnd(unit, row.To)
			}
			if row.To < row.From {
				d.report("the member %s: the row with the key %d ends before it starts", d.describe(i), row.Key)
			}
			if last {
				continue
			}
			if next := d.rows[rows[n+1]]; next.From == row.From {
				d.report("duplicate: the member %s has two rows, with the keys %d and %d, that start at %s",
					d.describe(i), row.Key, next.Key, d.instant(row.From))
			} else if next.From < row.To {
				d.report("overlap: the member %s has the key %d until %s, and %d from %s",
					d.describe(i), row.Key, d.instant(row.To), next.Key, d.instant(next.From))
			}
		}
	}
}

// suspectInclusiveEnds reports a table in which no version ends where the next starts, and some end one unit before.
// Read as exclusive, each of its changes would be a delete and a return.
func (d *dimension) suspectInclusiveEnds() {
	fits := map[string]bool{}
	for _, rows := range d.members {
		for n, i := range rows[1:] {
			for unit := range endUnits {
				fits[unit] = fits[unit] || d.exclusiveEnd(unit, d.rows[rows[n]].To) == d.rows[i].From
			}
		}
	}
	for unit, fit := range fits {
		if fit && !fits["exclusive"] {
			d.report("its ends look inclusive, one %s before the next start; say `--ends %[1]s`, or `--ends exclusive` if those are gaps", unit)
		}
	}
}

func (d *dimension) instant(micros int64) string {
	return time.UnixMicro(micros).In(d.pipeline.Timezone).Format("2006-01-02 15:04:05.999999")
}
