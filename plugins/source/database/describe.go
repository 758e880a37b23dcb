package database

import (
	"context"
	"fmt"
	"time"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Describe implements [sdk.Describer].
func (s *source) Describe(ctx context.Context) ([]sdk.Input, error) {
	session, err := s.driver.Begin(ctx, time.UTC)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	sel, err := s.describe(ctx, session, format.Request{})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.origin(), err)
	}
	_, typeless := session.(Classifier)
	var table sdk.Input
	for _, c := range sel.columns {
		t := c.Type
		if t.Kind == column.Bytes {
			t = column.Text.Type()
		}
		untyped := t.Kind == column.Text && (typeless || c.Class != Other || c.Cast != "")
		table.Columns = append(table.Columns, sdk.InputColumn{Field: column.Field{Name: c.Name, Type: t}, Untyped: untyped})
	}
	return []sdk.Input{table}, nil
}

// Probe implements [sdk.Prober].
func (s *source) Probe(ctx context.Context) error {
	_, err := s.Describe(ctx)
	return err
}
