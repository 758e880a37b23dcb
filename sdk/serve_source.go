package sdk

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/wire"
)

type sourceServer struct {
	wire.UnimplementedSourceServer
	server  *server
	reading sync.Mutex // a Read waits until the one that the engine cancelled has returned
}

func (s *sourceServer) Read(stream wire.Source_ReadServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	s.reading.Lock()
	defer s.reading.Unlock()
	err = with(s.server, func(source Source) error {
		req, err := readRequest(first.GetStart())
		if err != nil {
			return err
		}
		return source.Read(stream.Context(), req, streamOutput{stream})
	})
	return stream.Send(&wire.ReadResponse{Step: &wire.ReadResponse_End{End: outcome(err)}})
}

func (s *sourceServer) Acknowledge(ctx context.Context, moved *wire.Positions) (*wire.Outcome, error) {
	return outcome(with(s.server, func(a Acknowledger) error { return a.Acknowledge(ctx, positionsOf(moved)) })), nil
}

func (s *sourceServer) Lag(ctx context.Context, stored *wire.Positions) (*wire.LagResponse, error) {
	var lag Lag
	err := with(s.server, func(g Gauge) (err error) {
		lag, err = g.Lag(ctx, positionsOf(stored))
		return err
	})
	response := &wire.LagResponse{Error: wireError(err), Unit: lag.Unit}
	for _, in := range lag.Inputs {
		response.Inputs = append(response.Inputs, &wire.LagResponse_Input{Name: validText(in.Name), Position: validText(in.Position), Behind: in.Behind})
	}
	return response, nil
}

func readRequest(start *wire.Start) (Request, error) {
	zone, err := time.LoadLocation(start.GetTimezone())
	if err != nil {
		return Request{}, err
	}
	req := Request{
		Positions: positionsOf(start.Positions), Mode: Mode(start.Mode), Timezone: zone,
		Once: start.Once, Records: start.Records, NotBefore: wire.Time(start.NotBefore), Undone: start.Undone,
	}
	for _, wanted := range start.Fields {
		f, err := wanted.Field.Column()
		if err != nil {
			return Request{}, err
		}
		req.Fields = append(req.Fields, Field{Name: f.Name, Type: f.Type, Format: wanted.Format, Optional: wanted.Optional, Key: wanted.Key})
	}
	return req, nil
}

func positionsOf(p *wire.Positions) Positions {
	if p.GetValues() == nil {
		return Positions{}
	}
	return p.Values
}

// streamOutput is the [Output] of a source in a child. Batches do not wait for an answer: if the engine fails on one
// it cancels the stream, and so a later call fails.
type streamOutput struct{ stream wire.Source_ReadServer }

func (o streamOutput) Begin(_ context.Context, load Load) error {
	begin := &wire.Load{Name: validText(load.Name), Time: wire.Micros(load.Time), Whole: load.Whole, Replaces: load.Replaces}
	return o.stream.Send(&wire.ReadResponse{Step: &wire.ReadResponse_Begin{Begin: begin}})
}

func (o streamOutput) Send(_ context.Context, b *Batch) error {
	if b.Rows == nil {
		return errors.New("a batch has no Rows")
	}
	var numbers wire.Extra
	if b.Numbers != nil {
		numbers = wire.Integers(wire.Number, b.Numbers)
	}
	rows, err := wire.Encode(b.Rows, numbers,
		wire.Extra{Field: wire.Record, Values: b.Records}, wire.Extra{Field: wire.When, Values: b.Times},
		wire.Extra{Field: wire.Sequence, Values: b.Sequences}, wire.Extra{Field: wire.Delete, Values: b.Deletes})
	if err != nil {
		return err
	}
	batch := &wire.Batch{Origin: validText(b.Origin), First: b.First, Done: b.Done, Total: b.Total, Header: b.Header}
	for _, f := range b.Faults {
		cell := &wire.Cell{Row: int64(f.Row), Field: int64(f.Field)}
		batch.Faults = append(batch.Faults, &wire.Fault{Cell: cell, Reason: validText(f.Reason), Record: f.Record})
	}
	for _, cell := range b.Unchanged {
		batch.Unchanged = append(batch.Unchanged, &wire.Cell{Row: int64(cell.Row), Field: int64(cell.Field)})
	}
	return o.stream.Send(&wire.ReadResponse{Arrow: rows, Step: &wire.ReadResponse_Batch{Batch: batch}})
}

func (o streamOutput) Checkpoint(_ context.Context, moved Positions) error {
	for key, value := range moved {
		if !column.IsText([]byte(key)) || !column.IsText([]byte(value)) {
			return fmt.Errorf("the position %q: %q is not text", key, value)
		}
	}
	_, err := o.ask(&wire.ReadResponse{Step: &wire.ReadResponse_Checkpoint{Checkpoint: &wire.Positions{Values: moved}}})
	return err
}

func (o streamOutput) CaughtUp(context.Context) error {
	return o.stream.Send(&wire.ReadResponse{Step: &wire.ReadResponse_CaughtUp{CaughtUp: &wire.Empty{}}})
}

func (o streamOutput) Positions(context.Context) (Positions, error) {
	reply, err := o.ask(&wire.ReadResponse{Step: &wire.ReadResponse_AskPositions{AskPositions: &wire.Empty{}}})
	return positionsOf(reply.GetPositions()), err
}

func (o streamOutput) ask(step *wire.ReadResponse) (*wire.ReadRequest, error) {
	if err := o.stream.Send(step); err != nil {
		return nil, err
	}
	return o.stream.Recv()
}
