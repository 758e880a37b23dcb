package database

import (
	"context"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/starload/starload/sdk"
)

// Shrink makes a source treat a few rows as it would a great many.
func Shrink(opened sdk.Source, batchRows, checkpointRows int) {
	s := opened.(*source)
	begin := s.driver.Begin
	s.checkpointRows = checkpointRows
	s.driver.Begin = func(ctx context.Context, zone *time.Location) (Session, error) {
		session, err := begin(ctx, zone)
		if err != nil {
			return nil, err
		}
		return smallBatches{session, session.(Classifier), batchRows}, nil
	}
}

type smallBatches struct {
	Session
	Classifier
	rows int
}

func (s smallBatches) Query(ctx context.Context, query string, columns []Column, yield func([]arrow.Array) error) error {
	return s.Session.Query(ctx, query, columns, func(arrays []arrow.Array) error {
		for from := 0; from < arrays[0].Len(); from += s.rows {
			var part []arrow.Array
			for _, a := range arrays {
				part = append(part, array.NewSlice(a, int64(from), int64(min(from+s.rows, a.Len()))))
			}
			if err := yield(part); err != nil {
				return err
			}
		}
		return nil
	})
}
