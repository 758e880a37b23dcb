package column

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

var (
	errNoTime    = errors.New("is not a date or time such as 2026-01-13 or 2026-01-13 09:30:00; if it is meant as one, give the column a format")
	errNoSuchDay = errors.New("is not a day of the calendar")

	utcNames   = []string{"z", "utc", "gmt"}
	monthNames = strings.Fields("january february march april may june july august september october november december")
	dayNames   = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")

	daysBefore = [...]int{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365}
)

// civilDay returns the days from 1970 to a date, if there is such a date.
func civilDay(year, month, day int) (int64, bool) {
	if year < 1 || month < 1 || month > 12 || day < 1 {
		return 0, false
	}
	length := daysBefore[month] - daysBefore[month-1]
	if day > length && (day != 29 || year%4 != 0 || year%100 == 0 && year%400 != 0) {
		return 0, false
	}
	leapYears := uint(year - (14-month)/12) // this year's leap day counts from March
	leapYears = leapYears/4 - leapYears/100 + leapYears/400
	return int64((year-1)*365+int(leapYears)+daysBefore[month-1]+day-1) + firstDay, true
}

// pairs matches eight bytes against a layout in which zeros stand for digits. Byte i of the result is the number that
// the digits at i and i+1 make.
func pairs(text []byte, layout, marks uint64) (uint64, bool) {
	digits := binary.LittleEndian.Uint64(text) ^ layout
	const high, overNine = 0x8080808080808080, 0x7676767676767676
	return digits*10 + digits>>8, (digits|(digits+overNine))&high|digits&marks == 0
}

// isoMoment reads 2026-01-13, and 2026-01-13T09:30:00 with what may follow.
func isoMoment(text []byte) (moment, bool) {
	if len(text) != 10 && len(text) < 19 {
		return moment{}, false
	}
	date, ok := pairs(text, 0x2d30302d30303030, 0xff0000ff00000000) // 0000-00-
	tens, ones := text[8]-'0', text[9]-'0'
	day, exists := civilDay(int(uint8(date))*100+int(uint8(date>>16)), int(uint8(date>>40)), int(tens)*10+int(ones))
	if !ok || !exists || tens > 9 || ones > 9 {
		return moment{}, false
	}
	if len(text) == 10 {
		return moment{day * MicrosPerDay, dateOnly}, true
	}
	clock, ok := pairs(text[11:], 0x30303a30303a3030, 0x0000ff0000ff0000) // 00:00:00
	hour, minute, second := int64(uint8(clock)), int64(uint8(clock>>24)), int64(uint8(clock>>48))
	if !ok || hour > 23 || minute > 59 || second > 59 || text[10] != ' ' && text[10] != 'T' {
		return moment{}, false
	}
	m := moment{(day*secondsPerDay + hour*3600 + minute*60 + second) * microsPerSecond, wallTime}
	if len(text) == 19 {
		return m, true
	}
	s := cursor{text[19:]}
	m.micros += s.fraction()
	return s.zone(m)
}

// spelledMoment reads a date and an optional time as people write them.
func spelledMoment(text []byte, order string) (moment, error) {
	s := cursor{text}
	date, ok := s.date()
	if !ok {
		return moment{}, errNoTime
	}
	var m moment
	if len(s.rest) > 0 {
		if m, ok = s.clock(); !ok {
			return moment{}, errNoTime
		}
	}
	if date.unordered {
		switch dayFirst := date.day > 12 || date.day == date.month; {
		case order == "mdy" || order == "" && !dayFirst && date.month > 12:
			date.day, date.month = date.month, date.day
		case order == "" && !dayFirst && date.day > 0 && date.month > 0:
			return moment{}, fmt.Errorf("%w: set date_order to dmy if the day comes first, or to mdy if the month does", ErrAmbiguous)
		}
	}
	day, ok := civilDay(date.year, date.month, date.day)
	if !ok && date.unordered && order != "" {
		return moment{}, fmt.Errorf("%w with date_order: %s", errNoSuchDay, order)
	} else if !ok {
		return moment{}, errNoSuchDay
	}
	m.micros += day * MicrosPerDay
	return m, nil
}

type writtenDate struct {
	year, month, day int
	unordered        bool // day and month may be the other way round
}

// cursor reads text from the front.
type cursor struct{ rest []byte }

// date reads 20260113, or three parts of which the first or last is a year of four digits.
func (s *cursor) date() (writtenDate, bool) {
	if s.name(dayNames) > 0 {
		s.skip(" ,.")
	}
	var values, widths [3]int // a month's name has no width
	for i := range values {
		if i > 0 && !s.skip(" ,./-") {
			return writtenDate{}, false
		}
		if values[i], widths[i] = s.number(); i == 0 && widths[0] == 8 {
			return writtenDate{year: values[0] / 10000, month: values[0] / 100 % 100, day: values[0] % 100}, true
		} else if widths[i] == 0 {
			if values[i] = s.name(monthNames); values[i] == 0 {
				return writtenDate{}, false
			}
		} else if widths[i] <= 2 {
			widths[i] = 2
			s.word("st", "nd", "rd", "th")
		}
	}
	switch widths {
	case [3]int{4, 2, 2}, [3]int{4, 0, 2}:
		return writtenDate{year: values[0], month: values[1], day: values[2]}, true
	case [3]int{0, 2, 4}:
		return writtenDate{year: values[2], month: values[0], day: values[1]}, true
	case [3]int{2, 0, 4}, [3]int{2, 2, 4}:
		return writtenDate{year: values[2], month: values[1], day: values[0], unordered: widths[1] > 0}, true
	}
	return writtenDate{}, false
}

// clock reads all that follows a date, and returns it as a time on 1970-01-01.
func (s *cursor) clock() (moment, bool) {
	designated := s.take('T') || s.take('t')
	if !designated && !s.skip(" ,") {
		return moment{}, false
	}
	hour, width := s.number()
	var minute, second int
	var micros int64
	bare := false
	switch {
	case width == 6 && designated:
		hour, minute, second, micros = hour/10000, hour/100%100, hour%100, s.fraction()
	case width < 1 || width > 2:
		return moment{}, false
	case s.take(':'):
		if minute, width = s.number(); width == 2 && s.take(':') {
			second, width = s.number()
			micros = s.fraction()
		}
		if width != 2 {
			return moment{}, false
		}
	default:
		bare = true
	}
	s.skip(" \u202f")
	if half := s.word("am", "pm"); half >= 0 && hour >= 1 && hour <= 12 {
		hour = hour%12 + 12*half
	} else if half >= 0 || bare {
		return moment{}, false
	}
	if hour > 23 || minute > 59 || second > 59 {
		return moment{}, false
	}
	return s.zone(moment{int64(hour*3600+minute*60+second)*microsPerSecond + micros, wallTime})
}

// fraction reads a fraction of a second, and drops what is finer than a microsecond.
func (s *cursor) fraction() (micros int64) {
	if len(s.rest) < 2 || s.rest[0] != '.' && s.rest[0] != ',' || s.rest[1]-'0' > 9 {
		return 0
	}
	var digits []byte
	digits, s.rest = cutDigits(s.rest[1:])
	digits = digits[:min(len(digits), 6)]
	for _, digit := range digits {
		micros = micros*10 + int64(digit-'0')
	}
	return micros * powersOfTen[6-len(digits)]
}

// zone applies to a wall time the offset that ends the text, if there is one.
func (s *cursor) zone(m moment) (moment, bool) {
	for s.take(' ') {
	}
	if len(s.rest) == 0 {
		return m, true
	}
	if m.kind = instant; s.take('Z') {
		return m, len(s.rest) == 0
	}
	sign := int64(-1)
	if s.take('-') {
		sign = 1
	} else if !s.take('+') {
		return m, s.word(utcNames...) >= 0 && len(s.rest) == 0
	}
	hours, width := s.number()
	var minutes, seconds int
	if width == 4 {
		hours, minutes, width = hours/100, hours%100, 2
	} else if width == 2 && s.take(':') {
		if minutes, width = s.number(); width == 2 && s.take(':') {
			seconds, width = s.number()
		}
	}
	m.micros += sign * int64(hours*3600+minutes*60+seconds) * microsPerSecond
	return m, width == 2 && hours < 24 && minutes < 60 && seconds < 60 && len(s.rest) == 0
}

func (s *cursor) take(char byte) bool {
	if len(s.rest) == 0 || s.rest[0] != char {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

// skip passes any of chars, and reports whether there was one.
func (s *cursor) skip(chars string) bool {
	before := len(s.rest)
	s.rest = bytes.TrimLeft(s.rest, chars)
	return len(s.rest) < before
}

// number reads digits. The value means nothing if there are too many for an int.
func (s *cursor) number() (value, width int) {
	var digits []byte
	digits, s.rest = cutDigits(s.rest)
	for _, digit := range digits {
		value = value*10 + int(digit-'0')
	}
	return value, len(digits)
}

func (s *cursor) letters() []byte {
	n := 0
	for n < len(s.rest) && s.rest[n]|0x20-'a' < 26 {
		n++
	}
	return s.rest[:n]
}

// word reads one of words and returns its index, or reads nothing and returns -1.
func (s *cursor) word(words ...string) int {
	i := indexFold(words, s.letters())
	if i >= 0 {
		s.rest = s.rest[len(words[i]):]
	}
	return i
}

// name reads three or more letters of one of names and returns its number from 1, or reads nothing and returns 0.
func (s *cursor) name(names []string) int {
	letters := s.letters()
	i := slices.IndexFunc(names, func(name string) bool {
		return len(letters) >= 3 && len(letters) <= len(name) && strings.EqualFold(name[:len(letters)], stringOf(letters))
	})
	if i >= 0 {
		s.rest = s.rest[len(letters):]
	}
	return i + 1
}
