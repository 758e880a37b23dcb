package stream

import (
	"reflect"
	"sync"
)

// Counts says what a run did to one dimension or fact.
type Counts struct {
	Read         int64 `json:"read"`
	New          int64 `json:"new"`          // members or facts
	Versioned    int64 `json:"versioned"`    // further versions of members
	Overwritten  int64 `json:"overwritten"`  // members whose values changed in place, and facts replaced by key
	Deleted      int64 `json:"deleted"`      // members or keyed facts
	Placeholders int64 `json:"placeholders"` // made in a dimension, or caused by a fact
	Rekeyed      int64 `json:"rekeyed"`      // keys of loaded rows that a late change moved
	Skipped      int64 `json:"skipped"`      // by `where`
	Nulled       int64 `json:"nulled"`       // values that did not convert, in `lenient` columns
	Waiting      int64 `json:"waiting"`      // facts left waiting for a replica's members, less those that have stopped waiting
	Rejected     int64 `json:"rejected"`
}

// Add adds each of other's counts.
func (c *Counts) Add(other Counts) {
	sum, more := reflect.ValueOf(c).Elem(), reflect.ValueOf(other)
	for i := range sum.NumField() {
		sum.Field(i).SetInt(sum.Field(i).Int() + more.Field(i).Int())
	}
}

// Progress is a stream's state at one moment.
type Progress struct {
	Counts            // committed
	InFlight    int64 // rows read since the last commit
	Done, Total int64 // through the source's input, in its own unit; 0 if unknown
}

// Tally collects a stream's progress. It is safe for concurrent use.
type Tally struct {
	mu       sync.Mutex
	progress Progress
}

// Add counts committed work.
func (t *Tally) Add(counts Counts) { t.update(func(p *Progress) { p.Add(counts) }) }

// Reset takes back all that was counted.
func (t *Tally) Reset() { t.update(func(p *Progress) { *p = Progress{} }) }

// Progress returns the state so far.
func (t *Tally) Progress() (now Progress) {
	t.update(func(p *Progress) { now = *p })
	return now
}

func (t *Tally) update(change func(*Progress)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.progress)
}
