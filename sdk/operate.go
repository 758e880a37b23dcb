package sdk

import "context"

// Gauge is a source that can say how much it has still to read. Its [Traits] say so too.
type Gauge interface {
	// Lag compares the stored positions with the inputs' present ends. It is cheap, and disturbs no reader.
	Lag(ctx context.Context, stored Positions) (Lag, error)
}

// Lag is how far a source is behind its inputs.
type Lag struct {
	Unit   string // of Behind: a plural noun, such as offsets or bytes
	Inputs []InputLag
}

// InputLag is where one file or partition stands.
type InputLag struct {
	Name     string `json:"name"`
	Position string `json:"position"` // for people; empty if nothing has been read
	Behind   int64  `json:"behind"`
}

// Record is a bad row as its source gave it, or as a user has mended it since.
type Record struct {
	Origin       string
	Header, Text []byte
}

// Rereader is a source that reads its own bad rows when they are replayed, under its present settings. Those of any
// other source, and of any child process, are read as JSON objects.
type Rereader interface {
	// Reread returns a batch of the record's one row, and reaches no file or server. Its error is why the row is bad.
	Reread(ctx context.Context, req Request, record Record) (*Batch, error)
}
