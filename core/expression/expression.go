// Package expression evaluates the pipeline file's expressions over columns.
package expression

import "github.com/apache/arrow-go/v18/arrow"

// Program is a compiled expression. It is safe for concurrent use.
type Program struct{}

// Fault is a row for which an expression has no value.
type Fault struct {
	Row    int
	Reason string
}

// Eval computes rows values from inputs, one array for each of the program's inputs. A row with a fault is null.
func (p *Program) Eval(inputs []arrow.Array, rows int) (arrow.Array, []Fault) { return nil, nil }
