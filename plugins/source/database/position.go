package database

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"github.com/zeebo/xxh3"
)

const positionKey = "rows"

// position says what has been loaded. With a cursor, that is every row below Floor and the rows in the [window].
type position struct {
	Definition string   `json:"definition"` // a digest of the settings that choose and order the rows
	Loaded     tally    `json:"loaded"`
	Columns    []string `json:"columns,omitempty"` // that the window's digests cover
	Class      Class    `json:"class,omitempty"`   // of the cursor
	Floor      int64    `json:"floor"`
	Reached    string   `json:"reached,omitempty"` // for people: the cursor's highest value
}

// noFloor lies below every key.
const noFloor = math.MinInt64

func (p position) String() string {
	text, _ := json.Marshal(p) // numbers and strings always encode
	return string(text)
}

// tally identifies a collection of rows, in any order, by some of their columns.
type tally struct {
	Columns []string `json:"columns"`
	Rows    int64    `json:"rows"`
	Sum     uint64   `json:"sum"` // of their digests
}

func (t *tally) add(digests ...uint64) {
	t.Rows += int64(len(digests))
	for _, digest := range digests {
		t.Sum += digest
	}
}

func (t tally) equal(u tally) bool { return t.Rows == u.Rows && t.Sum == u.Sum }

// define digests the database's name, the table or query, and whatever else a position depends on.
func (s *source) define(parts ...any) string {
	text, _ := json.Marshal(append([]any{s.driver.Name, s.Table, s.query()}, parts...)) // plain data always encodes
	return strconv.FormatUint(xxh3.Hash(text), 16)
}

// restore reads the stored positions.
func (r *run) restore() (err error) {
	r.position = position{Floor: noFloor}
	if text := r.req.Positions[positionKey]; text != "" {
		err = json.Unmarshal([]byte(text), &r.position)
	}
	if err == nil {
		r.window, err = loadWindow(r.req.Positions, r.position.Floor)
	}
	if err != nil {
		return fmt.Errorf("the stored position of %s is damaged: %w; %s", r.origin(), err, r.position.startAfresh())
	}
	return nil
}

// startAfresh is the way on from a position that no longer says which rows are loaded.
func (p position) startAfresh() string {
	advice := "to start afresh, give the source a new `name`, and a query that leaves out what is loaded"
	if p.Reached != "" {
		advice += " (up to " + p.Reached + ")"
	}
	return advice
}
