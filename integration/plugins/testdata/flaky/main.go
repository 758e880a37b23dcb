// Command flaky is a source of the numbers 1 to 1000, and a sink, that misbehave on request.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

type flaky struct {
	Act    string
	Times  int `default:"1000000" help:"how many processes misbehave"`
	Stream bool
}

func main() {
	fmt.Println("a print before the handshake")
	sdk.Serve(
		sdk.NewSource("flaky", "", func(_ context.Context, _ sdk.Env, f flaky) (sdk.Source, error) { return f, nil }),
		sdk.NewSink("flaky", "", func(_ context.Context, _ sdk.Env, f flaky) (sdk.Sink, error) { return f, nil }))
}

// due counts this process in a file, and reports whether it is among those that misbehave.
func (f flaky) due() bool {
	past, _ := os.ReadFile("misbehaved")
	return f.Act != "" && len(past) < f.Times && os.WriteFile("misbehaved", append(past, 'x'), 0o600) == nil
}

func (f flaky) misbehave() {
	fmt.Fprintln(os.Stderr, "about to", f.Act)
	switch f.Act {
	case "crash":
		os.Exit(3)
	case "freeze":
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
		select {}
	case "hang":
		select {}
	}
}

// Read misbehaves at row 500, between a batch and its checkpoint.
func (f flaky) Read(ctx context.Context, req sdk.Request, out sdk.Output) error {
	if f.Stream {
		_ = out.CaughtUp(ctx)
	}
	for last, _ := strconv.ParseInt(req.Positions["n"], 10, 64); last < 1000; {
		var numbers []int64
		for range 100 {
			last++
			numbers = append(numbers, last)
		}
		if err := out.Send(ctx, &sdk.Batch{Rows: column.Record(req.Columns(), column.Ints(column.BigInt, numbers...))}); err != nil {
			return err
		}
		if last == 500 && f.due() {
			f.misbehave()
			_ = out.Send(ctx, &sdk.Batch{Rows: f.wrongRows(req)})
		}
		if err := out.Checkpoint(ctx, sdk.Positions{"n": fmt.Sprint(last)}); err != nil {
			return err
		}
	}
	if fmt.Println("all sent"); f.Stream {
		<-ctx.Done()
	}
	return ctx.Err()
}

func (f flaky) wrongRows(req sdk.Request) arrow.RecordBatch {
	if f.Act == "rename" {
		return column.Record([]column.Field{{Name: "other", Type: column.BigInt.Type()}}, column.Ints(column.BigInt, 1))
	}
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes([]int32{0, 900, 1})), memory.NewBufferBytes([]byte("1"))}
	garbled := array.MakeFromData(array.NewData(arrow.BinaryTypes.String, 2, buffers, nil, 0, 0))
	return column.Record([]column.Field{{Name: req.Fields[0].Name, Type: column.Text.Type()}}, garbled)
}

// Write misbehaves before it has written anything, and otherwise appends the rows' positions to a file.
func (f flaky) Write(_ context.Context, batch sdk.SinkRows) error {
	if f.due() {
		f.misbehave()
	}
	file, err := os.OpenFile("written", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	for _, number := range batch.Numbers {
		fmt.Fprintln(file, number)
	}
	return errors.Join(err, file.Close())
}

func (flaky) Flush(context.Context) (string, error) { return "", nil }
