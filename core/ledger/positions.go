package ledger

import (
	"context"
	"errors"
	"fmt"

	"github.com/starload/starload/sdk"
)

// Reader names the positions of the sources that share a scope in feeding one table.
type Reader struct{ Table, Scope string }

type position struct {
	Table string `column:"table_name"`
	Scope string `column:"source"`
	Input string `column:"input"`
	Value string `column:"position"`
}

var positions = define[position]("positions", []string{"table_name", "source", "input"})

// ErrMoved says that a position is not where this worker last saw it.
var ErrMoved = errors.New("another worker has loaded the same rows")

// Positions returns how far the reader has come.
func (r Reader) Positions(ctx context.Context, tx sdk.Tx) (sdk.Positions, error) {
	rows, err := positions.scan(ctx, tx, positions.like([]position{{Table: r.Table, Scope: r.Scope}}, "table_name", "source"))
	stored := make(sdk.Positions, len(rows))
	for _, row := range rows {
		stored[row.Input] = row.Value
	}
	return stored, err
}

// ForgetInput has every source of a table read an input from its start.
func ForgetInput(ctx context.Context, tx sdk.Tx, table, input string) error {
	_, err := positions.remove(ctx, tx, []position{{Table: table, Input: input}}, "table_name", "input")
	return err
}

// Move sets positions by compare-and-set. It fails with [ErrMoved], to be retried, unless each still has its value
// in from. That makes a load commit once, and fences off a worker that has lost its input to another.
func (r Reader) Move(ctx context.Context, tx sdk.Tx, from, to sdk.Positions) error {
	var old, next, first []position
	for input, value := range to {
		was, known := from[input]
		if known {
			old = append(old, position{r.Table, r.Scope, input, was})
		}
		if value == "" {
			continue
		}
		next = append(next, position{r.Table, r.Scope, input, value})
		if !known {
			first = append(first, next[len(next)-1])
		}
	}
	removed, err := positions.remove(ctx, tx, old)
	if err != nil {
		return err
	}
	if removed != int64(len(old)) {
		return sdk.Retry(ErrMoved)
	}
	if err := positions.add(ctx, tx, next...); err != nil && len(first) == 0 {
		return err
	} else if err != nil {
		return sdk.Retry(fmt.Errorf("store positions: %w", err))
	}
	return checkFirst(ctx, tx, first)
}

// checkFirst finds a rival's first position for the same input: as a second row, or as the primary key's objection.
func checkFirst(ctx context.Context, tx sdk.Tx, first []position) error {
	if len(first) == 0 {
		return nil
	}
	stored, err := positions.scan(ctx, tx, positions.like(first, positions.PrimaryKey...))
	if err != nil {
		return sdk.Retry(fmt.Errorf("store positions: %w", err))
	}
	if len(stored) != len(first) {
		return sdk.Retry(ErrMoved)
	}
	return nil
}
