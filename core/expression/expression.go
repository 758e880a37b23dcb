// Package expression evaluates the pipeline file's expressions over columns.
//
// The syntax is expr-lang's, and so is the parser. Its VM is not used: it boxes every value, computes decimals as
// floats and has no notion of null. Instead the tree is typed once and turned into closures over the input columns.
package expression

import (
	"errors"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/starload/starload/sdk/column"
)

// Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	inputs []column.Field
	stages []stage // the last gives the result
	zone   *time.Location
}

// Fault is a row for which an expression has no value.
type Fault struct {
	Row    int
	Reason string
}

// Error is a mistake in an expression's text.
type Error struct {
	Offset  int // in characters
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s (at character %d)", e.Message, e.Offset+1) }

// Types gives the type of a name that has one of its own. Any other name takes the type that its use implies.
type Types func(name string) (column.Type, bool)

// Compile makes a program whose values have the type result. Times without an offset, and days, are in zone.
// A mistake in source is an [*Error].
func Compile(source string, result column.Type, zone *time.Location, types Types) (program *Program, err error) {
	tree, err := parser.Parse(source)
	if err != nil {
		return nil, syntaxError(err)
	}
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *Error:
			program, err = nil, failure
		default:
			panic(failure)
		}
	}()
	c := &compiler{Program: &Program{zone: zone}, source: []rune(source), types: types}
	c.result(c.compile(tree.Node), result)
	return c.Program, nil
}

func syntaxError(err error) *Error {
	cause, ok := errors.AsType[*file.Error](err)
	if !ok {
		return &Error{Message: err.Error()}
	}
	if cause.Message == `unexpected token Operator("=")` {
		return &Error{cause.From, "write == to compare"}
	}
	return &Error{cause.From, "syntax error: " + cause.Message}
}

// Convert makes a program that converts one input to a type, as a source would. It reports whether any value could be.
func Convert(from column.Field, to column.Type, zone *time.Location) (*Program, bool) {
	a, b := from.Type.Kind, to.Kind
	possible := a == column.Text || b == column.Text || a.IsTime() && b.IsTime() || isNumber(a) && isNumber(b) ||
		a.IsInteger() && (b == column.Boolean || b == column.Date)
	return &Program{inputs: []column.Field{from}, stages: []stage{{to: to}}, zone: zone}, possible
}

func isNumber(k column.Kind) bool { return k.IsInteger() || k == column.Decimal || k == column.Double }

// Inputs lists the columns and source fields that the program reads. One name may be read in two types.
func (p *Program) Inputs() []column.Field { return p.inputs }

// Eval computes rows values from inputs, one array for each of the program's inputs. A row with a fault is null.
func (p *Program) Eval(inputs []arrow.Array, rows int) (arrow.Array, []Fault) {
	last := p.stages[len(p.stages)-1]
	if last.write == nil {
		return last.cast(inputs[0], nil, p.zone)
	}
	f := &frame{zone: p.zone, inputs: column.Views(inputs)}
	for _, s := range p.stages[:len(p.stages)-1] {
		f.staged = append(f.staged, newStaged(s.run(f, rows)))
	}
	return last.run(f, rows)
}
