package expression

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/starload/starload/sdk/column"
)

var timeLibrary = library{
	"+": {
		binary(date, integer, date, addDays),
		binary(timestamp, duration, timestamp, addMicros),
		binary(duration, duration, duration, addMicros),
	},
	"-": {
		binary(date, date, days, func(_ *frame, a, b int64) int64 { return a - b }),
		binary(timestamp, timestamp, duration, subtractMicros),
		binary(date, integer, date, func(f *frame, day int64, n number) int64 { return addDays(f, day, n.negate()) }),
		binary(timestamp, duration, timestamp, subtractMicros),
		binary(duration, duration, duration, subtractMicros),
	},
	"*": {
		binary(duration, exact, duration, stretch),
		binary(exact, duration, duration, func(f *frame, n number, d int64) int64 { return stretch(f, d, n) }),
	},
	"/": {binary(duration, duration, exact, func(f *frame, a, b int64) number { return divide(f, fromInt(a), fromInt(b)) }).
		scaled(unknownScale)},
	"abs": {unary(duration, duration, func(_ *frame, d int64) int64 { return max(d, -d) })},
	"duration": {unary(text, duration, func(f *frame, s []byte) int64 {
		d, err := time.ParseDuration(view(s))
		if err != nil {
			f.fail("%s is not a duration such as 90s, 15m or 72h", column.Quote(s))
		}
		return d.Microseconds()
	})},

	".Days":         {length(24 * time.Hour)},
	".Hours":        {length(time.Hour)},
	".Minutes":      {length(time.Minute)},
	".Seconds":      {length(time.Second)},
	".Milliseconds": {length(time.Millisecond)},

	".Year":      {reckon(time.Time.Year)},
	".Month":     {reckon(time.Time.Month)},
	".Day":       {reckon(time.Time.Day)},
	".YearDay":   {reckon(time.Time.YearDay)},
	".Weekday":   {reckon(time.Time.Weekday)},
	".Hour":      {reckon(time.Time.Hour)},
	".Minute":    {reckon(time.Time.Minute)},
	".Second":    {reckon(time.Time.Second)},
	".Unix":      {reckon(time.Time.Unix)},
	".UnixMilli": {reckon(time.Time.UnixMilli)},
	".Date":      {unary(timestamp, date, func(f *frame, t int64) int64 { return column.DayOf(t, f.zone) })},
	".Format": {binary(timestamp, text, text, func(f *frame, t int64, layout []byte) []byte {
		if bytes.IndexByte(layout, '%') >= 0 {
			return f.keep(timefmt.AppendFormat(f.text, f.time(t), view(layout)))
		}
		return f.keep(f.time(t).AppendFormat(f.text, view(layout)))
	})},
}

// No time or duration goes past these, about 12,000 years, so none overflows on its way to the result's own check.
const (
	farDays   = 1 << 22
	farMicros = farDays * column.MicrosPerDay
)

func (f *frame) time(micros int64) time.Time { return time.UnixMicro(micros).In(f.zone) }

func (f *frame) within(limit, value int64) int64 {
	if value >= limit || value <= -limit {
		f.fail("a time is outside the years 1 to 9999")
		return 0
	}
	return value
}

func addDays(f *frame, day int64, n number) int64 { return f.within(farDays, day+n.clamp(2*farDays)) }

func addMicros(f *frame, a, b int64) int64 { return f.within(farMicros, a+b) }

func subtractMicros(f *frame, a, b int64) int64 { return addMicros(f, a, -b) }

func stretch(f *frame, d int64, by number) int64 {
	return f.within(farMicros, fromInt(d).multiply(by).round().clamp(farMicros))
}

func length(unit time.Duration) overload {
	return unary(duration, exact, func(_ *frame, d int64) number { return number{num: d, den: unit.Microseconds()} }).
		scaled(unknownScale)
}

func reckon[N ~int | ~int64](get func(time.Time) N) overload {
	return unary(timestamp, exact, func(f *frame, t int64) number { return fromInt(int64(get(f.time(t)))) })
}

// CheckFormat says what is wrong with the format of a date or timestamp: one that cannot read back the year it writes.
func CheckFormat(format string) error {
	sample, written := time.Date(2026, 11, 23, 14, 35, 46, 0, time.UTC), "1"
	if !strings.HasPrefix(format, "epoch_") {
		written = timefmt.Format(sample, format)
	}
	reader := column.NewConverter(column.Timestamp.Type(), column.Dialect{Format: format}, 1)
	if reader.Parse([]byte(written)) == nil && (written == "1" || reader.Finish().ValueStr(0)[:4] == "2026") {
		return nil
	}
	return fmt.Errorf("%q is not a format; write a strftime pattern with a year, such as %s, or epoch_s, epoch_ms, epoch_us or epoch_days",
		format, "%d/%m/%Y %H:%M")
}
