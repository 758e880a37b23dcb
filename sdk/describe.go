package sdk

import (
	"context"

	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

// Describer is a source that can say which fields it has, so that a pipeline can be drafted for it.
type Describer interface {
	// Describe returns the tables that the source's settings reach: one, unless they leave a choice.
	Describe(ctx context.Context) ([]Input, error)
}

// Input is a table that a source can read.
type Input struct {
	// Name and Settings are set if it is one of several, as a sheet is. The settings choose it.
	Name     string
	Settings settings.Values

	Columns []InputColumn
	// DecimalComma says that the input's form suggests a decimal comma, as semicolons between fields do.
	DecimalComma bool
}

// InputColumn is a field that a source has.
type InputColumn struct {
	column.Field
	// Untyped is set where only the values can say what the type is. Type is then Text.
	Untyped bool
}
