package rekey

import (
	"time"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/sdk/column"
)

// clock puts instants in the terms of a time column.
type clock struct {
	kind column.Kind
	zone *time.Location // of a date's midnight
}

func clockOf(gate ledger.Gate) (clock, error) {
	if gate.DayZone == "" {
		return clock{kind: column.Timestamp}, nil
	}
	zone, err := time.LoadLocation(gate.DayZone)
	return clock{column.Date, zone}, err
}

// yearOne is the first instant that a column can hold.
var yearOne = time.Time{}.UnixMicro()

func (c clock) convert(m move) move {
	for _, bound := range []*int64{&m.from, &m.to} {
		if *bound = max(*bound, yearOne); c.kind == column.Date { // the first day that starts at or after the instant
			*bound = column.DayOf(*bound-1, c.zone) + 1
		}
	}
	return m
}
