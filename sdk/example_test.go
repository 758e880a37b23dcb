package sdk_test

import (
	"context"
	"strconv"

	"github.com/starload/starload/sdk"
)

type squares struct {
	To int `default:"100" help:"the last number"`
}

func (s squares) read(ctx context.Context, req sdk.Request, rows *sdk.RowWriter) error {
	last, _ := strconv.Atoi(req.Positions["n"]) // 0 on the first run
	for last < s.To {
		last++
		if err := rows.Write(ctx, map[string]any{"n": last, "square": last * last}); err != nil {
			return err
		}
	}
	// The rows and the position commit together, or not at all.
	return rows.Checkpoint(ctx, sdk.Positions{"n": strconv.Itoa(last)})
}

func open(_ context.Context, _ sdk.Env, s squares) (sdk.Source, error) {
	return sdk.RowSource(s.read), nil
}

// A complete source, with this function as main. Built as plugins/starload-plugin-squares beside a pipeline file, it
// is used as {plugin: squares, to: 1000}.
func ExampleServe() {
	sdk.Serve(sdk.NewSource("squares", "Counts, and squares each number.", open))
}
