package column

import "time"

// MicrosPerDay is the length of a day in UTC.
const MicrosPerDay = 24 * 60 * 60 * 1_000_000

// DayOf returns the date, in days since 1970, on which an instant falls in zone.
func DayOf(micros int64, zone *time.Location) int64 {
	if zone != time.UTC {
		_, offset := time.UnixMicro(micros).In(zone).Zone()
		micros += int64(offset) * 1_000_000
	}
	day := micros / MicrosPerDay
	if micros%MicrosPerDay < 0 {
		day--
	}
	return day
}

// Midnight returns the first instant of a date in zone, in microseconds since 1970.
func Midnight(day int64, zone *time.Location) int64 {
	if zone == time.UTC {
		return day * MicrosPerDay
	}
	t := time.Date(1970, 1, 1+int(day), 0, 0, 0, 0, zone)
	if DayOf(t.UnixMicro(), zone) < day { // the clocks jumped over midnight
		_, t = t.ZoneBounds()
	}
	return t.UnixMicro()
}
