// Package status reports where a pipeline stands. It takes no lock and writes nothing, so it can look on while others load.
package status

import (
	"time"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/sdk"
)

// Status is a pipeline's state, as it has been committed.
type Status struct {
	Pipeline            string      `json:"pipeline"`
	At                  time.Time   `json:"at"`
	Dimensions          []Dimension `json:"dimensions"`
	Facts               []Fact      `json:"facts"`
	Aggregates          []Aggregate `json:"aggregates"`
	UnsentNotifications int64       `json:"unsent_notifications"`
}

// Stream is what dimensions and facts have in common.
type Stream struct {
	Name    string   `json:"name"`
	Table   string   `json:"table"`
	Created bool     `json:"created"` // a run has made its table
	Lookups []Lookup `json:"lookups"`
	Sources []Source `json:"sources"`
	// PendingRekeys counts the late changes that its rows are still to be moved for.
	PendingRekeys int      `json:"pending_rekeys"`
	Rejects       int64    `json:"rejects"`
	LatestRejects []Reject `json:"latest_rejects,omitempty"`
}

// Lookup is a column that holds a dimension's keys.
type Lookup struct {
	Column    string `json:"column"`
	Dimension string `json:"dimension"`
}

// Source is how far a source has been read.
type Source struct {
	Name string `json:"name"`
	// Unit is that of Behind. It is empty if the source cannot tell, and Inputs then has the stored positions.
	Unit   string         `json:"unit,omitempty"`
	Behind int64          `json:"behind"`
	Inputs []sdk.InputLag `json:"inputs"`
	Error  string         `json:"error,omitempty"` // why it could not tell this time
}

// Dimension is a dimension's state. A calendar has neither releases nor keys to run out of.
type Dimension struct {
	Stream
	Calendar bool     `json:"calendar,omitempty"`
	Key      []string `json:"key"`
	Manager  string   `json:"manager,omitempty"`
	Release  int64    `json:"release,omitempty"` // that its table shows
	KeysLeft *int64   `json:"keys_left,omitempty"`
	// Census is nil while another transaction alters the table.
	*Census

	Replica     *Replica     `json:"replica,omitempty"`
	Publication *Publication `json:"publication,omitempty"`
}

// Census counts a dimension's rows, the reserved ones aside.
type Census struct {
	Rows         int64 `json:"rows"`
	Members      int64 `json:"members"`      // live and real
	Placeholders int64 `json:"placeholders"` // whose members have not come
}

// Replica is how far a dimension has followed its manager.
type Replica struct {
	Received   int64 `json:"received_release"`
	Shown      int64 `json:"shown_release"`
	Incomplete bool  `json:"incomplete"` // it has heard of a change that it does not have whole
}

// Publication is how far a dimension has reached its replicas.
type Publication struct {
	Unpublished int64      `json:"unpublished_changes"`
	Providers   []Provider `json:"providers"`
}

// Provider is what a replica has acknowledged.
type Provider struct {
	Name     string `json:"name"`
	Received int64  `json:"received_release"`
	Shown    int64  `json:"shown_release"`
}

// Fact is a fact's state.
type Fact struct {
	Stream
	Rows      int64  `json:"rows"`
	Waiting   int64  `json:"waiting"` // for a replica's members
	LoadCount int64  `json:"load_count"`
	Loads     []Load `json:"loads"` // the latest, oldest first
}

// Load is what a load_id names. One that took up an earlier load's waiting or bad rows counts those as negative.
type Load struct {
	ID       int64     `json:"id"`
	Input    string    `json:"input"`
	At       time.Time `json:"at"`
	Resumes  int64     `json:"resumes,omitempty"`
	Read     int64     `json:"read"`
	Loaded   int64     `json:"loaded"`
	Skipped  int64     `json:"skipped"`
	Rejected int64     `json:"rejected"`
	Waiting  int64     `json:"waiting"`
	Undone   bool      `json:"undone"`
}

// Aggregate is an aggregate's state.
type Aggregate struct {
	Name     string       `json:"name"`
	Table    string       `json:"table"`
	Fact     string       `json:"fact"`
	Built    bool         `json:"built"`
	Reflects []Reflection `json:"reflects"`
}

// Reflection is the release of a dimension that an aggregate reflects, and the one that the dimension has reached.
type Reflection struct {
	Dimension string `json:"dimension"`
	Release   int64  `json:"release"`
	Latest    int64  `json:"latest_release"`
}

// Reject is a bad row, for people.
type Reject struct {
	ID       string    `json:"id"`
	Stream   string    `json:"stream"`
	At       time.Time `json:"rejected_at"`
	Position string    `json:"position"`
	Reason   string    `json:"reason"`
	Record   string    `json:"record"`
}

// Show returns stored bad rows as people see them.
func Show(rejects []ledger.Reject) []Reject {
	shown := make([]Reject, len(rejects))
	for i, r := range rejects {
		shown[i] = Reject{r.ID, r.Stream, r.RejectedAt, r.Position, r.Reason, r.Record}
	}
	return shown
}

// Streams returns the dimensions and then the facts.
func (s *Status) Streams() (streams []*Stream) {
	for i := range s.Dimensions {
		streams = append(streams, &s.Dimensions[i].Stream)
	}
	for i := range s.Facts {
		streams = append(streams, &s.Facts[i].Stream)
	}
	return streams
}
