package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/wire"
)

type source struct{ *child }

type acknowledgingSource struct{ source }

func newSource(c *child, opened *wire.OpenResponse) sdk.Source {
	if opened.Acknowledger {
		return acknowledgingSource{source{c}}
	}
	return source{c}
}

func (s acknowledgingSource) Acknowledge(ctx context.Context, moved sdk.Positions) error {
	_, err := call(ctx, s.child, "Acknowledge", wire.NewSourceClient(s.conn).Acknowledge, &wire.Positions{Values: moved})
	return err
}

func (s source) Lag(ctx context.Context, stored sdk.Positions) (sdk.Lag, error) {
	response, err := call(ctx, s.child, "Lag", wire.NewSourceClient(s.conn).Lag, &wire.Positions{Values: stored})
	lag := sdk.Lag{Unit: response.GetUnit()}
	for _, in := range response.GetInputs() {
		lag.Inputs = append(lag.Inputs, sdk.InputLag{Name: in.Name, Position: in.Position, Behind: in.Behind})
	}
	return lag, err
}

func (s source) Read(ctx context.Context, req sdk.Request, out sdk.Output) error {
	reading, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := wire.NewSourceClient(s.conn).Read(reading)
	if err != nil {
		return s.broken(ctx, err)
	}
	reply, mayWait := startOf(req), false
	for {
		if reply != nil {
			if err := stream.Send(reply); err != nil && !errors.Is(err, io.EOF) {
				return s.broken(ctx, err)
			}
		}
		response, err := s.receive(stream, mayWait)
		if err != nil || ctx.Err() != nil {
			return s.broken(ctx, err)
		}
		if end := response.GetEnd(); end != nil {
			return s.reported(end.Error)
		}
		mayWait = mayWait || response.GetCaughtUp() != nil && !req.Once
		if reply, err = s.takeStep(ctx, req, response, out); err != nil {
			return err
		}
	}
}

// receive waits for the source's next step. Only a stream that has caught up may stay silent.
func (s source) receive(stream wire.Source_ReadClient, mayWait bool) (*wire.ReadResponse, error) {
	if !mayWait {
		defer s.within(s.limit, "send rows, end or say that it has caught up")()
	}
	return stream.Recv()
}

// takeStep returns the reply to a step, if it has one.
func (s source) takeStep(ctx context.Context, req sdk.Request, response *wire.ReadResponse, out sdk.Output) (*wire.ReadRequest, error) {
	switch step := response.Step.(type) {
	case *wire.ReadResponse_Begin:
		load := sdk.Load{Name: storable(step.Begin.Name), Time: wire.Time(step.Begin.Time), Whole: step.Begin.Whole, Replaces: step.Begin.Replaces}
		if year := load.Time.Year(); year < 1 || year > 9999 {
			return nil, s.wrong("a wrong load", fmt.Errorf("its time is in the year %d", year))
		}
		return nil, out.Begin(ctx, load)
	case *wire.ReadResponse_Batch:
		arrived, err := s.decode(response.Arrow)
		if err != nil {
			return nil, err
		}
		batch, err := s.batchOf(req, step.Batch, arrived)
		if err != nil {
			return nil, s.wrong("a wrong batch", err)
		}
		return nil, out.Send(ctx, batch)
	case *wire.ReadResponse_Checkpoint:
		moved := sdk.Positions{}
		for key, value := range step.Checkpoint.Values {
			if moved[key] = value; strings.ContainsRune(key+value, 0) {
				return nil, s.wrong("a wrong position", fmt.Errorf("%q: %q holds a NUL", key, value))
			}
		}
		return &wire.ReadRequest{Step: &wire.ReadRequest_Checkpointed{Checkpointed: &wire.Empty{}}}, out.Checkpoint(ctx, moved)
	case *wire.ReadResponse_CaughtUp:
		return nil, out.CaughtUp(ctx)
	case *wire.ReadResponse_AskPositions:
		stored, err := out.Positions(ctx)
		return &wire.ReadRequest{Step: &wire.ReadRequest_Positions{Positions: &wire.Positions{Values: stored}}}, err
	}
	return nil, s.explain(errors.New("took a step that this starload does not know"))
}

func startOf(req sdk.Request) *wire.ReadRequest {
	start := &wire.Start{
		Positions: &wire.Positions{Values: req.Positions}, Mode: string(req.Mode), Timezone: cmp.Or(req.Timezone, time.UTC).String(),
		Once: req.Once, Records: req.Records, NotBefore: wire.Micros(req.NotBefore), Undone: req.Undone,
	}
	for i, f := range req.Columns() {
		wanted := req.Fields[i]
		start.Fields = append(start.Fields, &wire.WantedField{Field: wire.NewField(f), Format: wanted.Format, Optional: wanted.Optional, Key: wanted.Key})
	}
	return &wire.ReadRequest{Step: &wire.ReadRequest_Start{Start: start}}
}

// batchOf converts what arrived to the types of the request. A value that does not convert becomes a fault.
func (s source) batchOf(req sdk.Request, m *wire.Batch, arrived arrow.RecordBatch) (*sdk.Batch, error) {
	batch := &sdk.Batch{Origin: storable(m.Origin), First: m.First, Done: m.Done, Total: m.Total, Header: m.Header}
	for _, f := range m.Faults {
		batch.Faults = append(batch.Faults,
			sdk.Fault{Row: int(f.Cell.GetRow()), Field: int(f.Cell.GetField()), Reason: storable(f.Reason), Record: f.Record})
	}
	for _, cell := range m.Unchanged {
		batch.Unchanged = append(batch.Unchanged, sdk.Cell{Row: int(cell.Row), Field: int(cell.Field)})
	}

	rows, extras := wire.Split(arrived, wire.Number, wire.Record, wire.When, wire.Sequence, wire.Delete)
	var errs [6]error
	batch.Numbers, errs[0] = integers[int64](extras[0], wire.Number)
	batch.Records, errs[1] = castColumn(extras[1], wire.Record, column.Dialect{})
	batch.Times, errs[2] = castColumn(extras[2], wire.When, column.Dialect{Zone: req.Timezone})
	batch.Sequences, errs[3] = castColumn(extras[3], wire.Sequence, column.Dialect{})
	batch.Deletes, errs[4] = castColumn(extras[4], wire.Delete, column.Dialect{})
	records := map[int][]byte{}
	batch.Rows, errs[5] = withColumns(rows, req.Columns(), func(i int, a arrow.Array) (arrow.Array, error) {
		f := req.Fields[i]
		if s.program.builtin && arrow.TypeEqual(a.DataType(), f.Type.Arrow()) {
			return a, nil // the engine takes the same code's word for its values in process
		}
		cast, faults := column.Cast(a, f.Type, column.Dialect{Zone: req.Timezone, Format: f.Format})
		for _, fault := range faults {
			if batch.Records == nil && records[fault.Row] == nil {
				records[fault.Row] = sdk.RecordOf(column.Names(req.Columns()), rows.Columns(), fault.Row)
			}
			batch.Faults = append(batch.Faults, sdk.Fault{Row: fault.Row, Field: i, Reason: fault.Err.Error(), Record: records[fault.Row]})
		}
		return cast, nil
	})
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	return batch, batch.Validate(req)
}
