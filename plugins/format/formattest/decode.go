package formattest

import (
	"bytes"
	"context"
	"io"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
)

// Batches decodes a file that is held in memory.
func Batches(ctx context.Context, f format.Func, data []byte, req format.Request) (batches []*sdk.Batch, err error) {
	in := format.Input{Reader: bytes.NewReader(data), At: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))}
	err = f(ctx, in, req, func(batch *sdk.Batch) error {
		batches = append(batches, batch)
		return nil
	})
	return batches, err
}

// Read decodes [Fields] from a file named "in", and returns its [Lines].
func Read(ctx context.Context, f format.Func, data []byte, specs ...string) (lines []string, err error) {
	batches, err := Batches(ctx, f, data, format.Request{Origin: "in", Fields: Fields(specs...)})
	for _, batch := range batches {
		lines = append(lines, Lines(batch)...)
	}
	return lines, err
}
