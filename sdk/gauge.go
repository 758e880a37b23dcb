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
