package column

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
)

const (
	microsPerSecond = 1_000_000
	secondsPerDay   = 24 * 60 * 60

	firstDay = -719_162  // 0001-01-01
	lastDay  = 2_932_896 // 9999-12-31
)

// moment is a time as it was written.
type moment struct {
	micros int64 // since 1970: in UTC for an instant, else on the wall clock
	kind   momentKind
}

type momentKind uint8

const (
	dateOnly momentKind = iota
	wallTime
	instant
)

var errYears = errors.New("is outside the years 1 to 9999")

// appendMoment appends to a Date or Timestamp column.
func (c *Converter) appendMoment(m moment) error {
	value := m.micros
	if value < (firstDay-1)*MicrosPerDay || value > (lastDay+2)*MicrosPerDay {
		return errYears
	}
	if c.b.typ.Kind == Date {
		zone := time.UTC
		if m.kind == instant {
			zone = c.clock.zone
		}
		if value = DayOf(value, zone); value < firstDay || value > lastDay {
			return errYears
		}
	} else {
		if m.kind != instant && c.clock.zone != time.UTC {
			value = c.clock.instant(m)
		}
		if value < firstDay*MicrosPerDay || value >= (lastDay+1)*MicrosPerDay {
			return errYears
		}
	}
	c.b.AppendInt(value)
	return nil
}

func (c *Converter) parseTime(text []byte, marks marks) error {
	var m moment
	var err error
	switch c.dialect.Format {
	case "":
		var ok bool
		if m, ok = isoMoment(text); !ok {
			m, err = spelledMoment(text, c.dialect.DateOrder)
		}
	case "epoch_s":
		m, err = c.epochMoment(text, marks, 6)
	case "epoch_ms":
		m, err = c.epochMoment(text, marks, 3)
	case "epoch_us":
		m, err = c.epochMoment(text, marks, 0)
	case "epoch_days":
		m, err = c.epochDay(text, marks)
	default:
		m, err = c.pattern.parse(stringOf(text), c.clock.zone)
	}
	if err != nil {
		return err
	}
	return c.appendMoment(m)
}

// epochMoment reads a count of units of 10^scale microseconds.
func (c *Converter) epochMoment(text []byte, m marks, scale int) (moment, error) {
	n, err := c.readNumber(text, m, "a number, which its epoch format needs")
	if err != nil {
		return moment{}, err
	}
	micros, ok := n.scaledInt(scale)
	if !ok {
		return moment{}, errYears
	}
	return moment{micros, instant}, nil
}

func (c *Converter) epochDay(text []byte, marks marks) (moment, error) {
	tenths, err := c.epochMoment(text, marks, 1)
	if err == nil && tenths.micros%10 != 0 {
		err = errors.New("is not a whole number of days")
	}
	return dayMoment(tenths.micros / 10), err
}

// dayMoment returns a date. One that is out of range stays so, without overflow.
func dayMoment(day int64) moment {
	return moment{min(max(day, firstDay-2), lastDay+3) * MicrosPerDay, dateOnly}
}

// pattern is a strftime pattern.
type pattern struct {
	layout string
	zoned  bool
}

var zoneDirective = regexp.MustCompile(`%(:*z|[sZ+])`)

func newPattern(format string) pattern {
	if !strings.Contains(format, "%") {
		return pattern{layout: format}
	}
	return pattern{
		layout: strings.NewReplacer("%%", "%%", "%-", "%").Replace(format), // padding is optional anyway
		zoned:  zoneDirective.MatchString(strings.ReplaceAll(format, "%%", "")),
	}
}

func (p pattern) parse(text string, zone *time.Location) (moment, error) {
	kind := instant
	if !p.zoned {
		kind, zone = wallTime, time.UTC
	}
	t, err := timefmt.ParseInLocation(text, p.layout, zone)
	if err != nil {
		return moment{}, fmt.Errorf("does not match the format %q", p.layout)
	}
	// The library reads an abbreviation that it does not know as UTC.
	if name, offset := t.Zone(); t.Location() != zone && offset == 0 && name != "" && indexFold(utcNames, bytesOf(name)) < 0 {
		return moment{}, fmt.Errorf("is in the zone %s, which the pipeline's timezone does not use", name)
	}
	// It also turns 30 February into 2 March. Moved to January, the day comes out as it was written.
	if t.Day() <= 3 && !strings.Contains(p.layout, "%s") {
		if january, err := timefmt.ParseInLocation(text+" 1", p.layout+" %m", zone); err == nil && january.Day() > 28 {
			return moment{}, errNoSuchDay
		}
	}
	if t.Year() < 0 || t.Year() > 10_000 {
		return moment{}, errYears
	}
	return moment{t.UnixMicro(), kind}, nil
}

// clock turns wall times into instants. A wall time that the clocks skipped or repeated takes the offset in force
// before they changed: a skipped one moves forward, and a repeated one is the earlier.
type clock struct {
	zone *time.Location
	days *[512]steadyDay // by day, modulo the length
}

// steadyDay is a day far from any change of the clocks.
type steadyDay struct {
	day, offset int32
	known       bool
}

func (c *clock) instant(m moment) int64 {
	if c.days == nil {
		c.days = new([512]steadyDay)
	}
	day := DayOf(m.micros, time.UTC)
	cached := &c.days[uint64(day)%uint64(len(c.days))]
	if cached.known && cached.day == int32(day) {
		return m.micros - int64(cached.offset)*microsPerSecond
	}
	before, after := c.offset((day-1)*MicrosPerDay), c.offset((day+2)*MicrosPerDay)
	switch {
	case before == after:
		*cached = steadyDay{int32(day), int32(before / microsPerSecond), true}
	case m.kind == dateOnly:
		return Midnight(day, c.zone)
	case c.offset(m.micros-before) != before && c.offset(m.micros-after) == after:
		return m.micros - after
	}
	return m.micros - before
}

// offset returns the microseconds by which the zone is ahead of UTC at an instant.
func (c *clock) offset(micros int64) int64 {
	_, seconds := time.UnixMicro(micros).In(c.zone).Zone()
	return int64(seconds) * microsPerSecond
}
