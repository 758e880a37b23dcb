package format

import (
	"bytes"
	"context"
	"fmt"

	"github.com/starload/starload/sdk"
)

// One decodes a text that must hold exactly one row, as a bad row's record does.
func One(ctx context.Context, f Format, text []byte, req Request) (one *sdk.Batch, err error) {
	var rows int64
	req.Stream = true
	err = f.Decode(ctx, Input{Reader: bytes.NewReader(text)}, req, func(batch *sdk.Batch) error {
		if batch.Rows.NumRows() > 0 {
			one, rows = batch, rows+batch.Rows.NumRows()
		}
		return nil
	})
	if err == nil && rows != 1 {
		err = fmt.Errorf("the record holds %d rows instead of one", rows)
	}
	return one, err
}
