package sdk

import (
	"context"
	"sync"

	"github.com/starload/starload/sdk/wire"
)

type sinkServer struct {
	wire.UnimplementedSinkServer
	server *server
	turn   sync.Mutex // the engine makes one call at a time, but does not wait for one that it cancelled
}

func inTurn[T any](s *sinkServer, call func(T) error) error {
	s.turn.Lock()
	defer s.turn.Unlock()
	return with(s.server, call)
}

func (s *sinkServer) Write(stream wire.Sink_WriteServer) error {
	return answer(stream, func(ctx context.Context, req *wire.WriteRequest) *wire.Outcome {
		return outcome(inTurn(s, func(sink Sink) error {
			batch, err := wire.Decode(req.Arrow)
			if err != nil {
				return err
			}
			rows, extras := wire.Split(batch, wire.Number, wire.Delete)
			return sink.Write(ctx, SinkRows{
				Rows: rows, Origin: req.Origin, Numbers: wire.Values[int64](extras[0]), Key: req.Key, Deletes: extras[1],
			})
		}))
	})
}

func (s *sinkServer) Flush(ctx context.Context, _ *wire.Empty) (*wire.FlushResponse, error) {
	response := new(wire.FlushResponse)
	response.Error = wireError(inTurn(s, func(sink Sink) (err error) {
		response.Receipt, err = sink.Flush(ctx)
		return err
	}))
	return response, nil
}

func (s *sinkServer) Publish(ctx context.Context, req *wire.PublishRequest) (*wire.Outcome, error) {
	return outcome(inTurn(s, func(p Publisher) error { return p.Publish(ctx, req.Receipt) })), nil
}

func (s *sinkServer) Discard(ctx context.Context, _ *wire.Empty) (*wire.Outcome, error) {
	return outcome(inTurn(s, func(p Publisher) error { return p.Discard(ctx) })), nil
}
