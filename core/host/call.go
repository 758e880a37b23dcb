package host

import (
	"context"
	"errors"
	"io"
	"sync"

	"google.golang.org/grpc"

	"github.com/starload/starload/sdk/wire"
)

// call makes a unary call, and returns the error in its response as well as any in transport.
func call[Req, Resp any](
	ctx context.Context, c *child, name string, method func(context.Context, Req, ...grpc.CallOption) (Resp, error), req Req,
) (Resp, error) {
	defer c.answers(name)()
	response, err := method(ctx, req)
	if err != nil {
		return response, c.broken(ctx, err)
	}
	if outcome, ok := any(response).(interface{ GetError() *wire.Error }); ok {
		err = c.reported(outcome.GetError())
	}
	return response, err
}

// stream is a call that outlives the context that opened it.
type stream[Req, Resp any] struct {
	grpc.BidiStreamingClient[Req, Resp]
	cancel context.CancelFunc
}

type streamMethod[Req, Resp any] func(context.Context, ...grpc.CallOption) (grpc.BidiStreamingClient[Req, Resp], error)

func openStream[Req, Resp any](parent context.Context, method streamMethod[Req, Resp]) (stream[Req, Resp], error) {
	ctx, cancel := context.WithCancel(parent)
	opened, err := method(ctx)
	if err != nil {
		cancel()
	}
	return stream[Req, Resp]{opened, cancel}, err
}

// ask sends a request and receives the next response. Why a stream has ended is learned only by receiving.
func (s stream[Req, Resp]) ask(req *Req) (*Resp, error) {
	if err := s.Send(req); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return s.Recv()
}

// exchange makes calls on streams that answer each request in turn. It keeps a stream for each call in flight.
type exchange[Req, Resp any] struct {
	child  *child
	name   string
	method streamMethod[Req, Resp]

	mu   sync.Mutex
	idle []stream[Req, Resp]
}

func newExchange[Req, Resp any](c *child, name string, method streamMethod[Req, Resp]) *exchange[Req, Resp] {
	return &exchange[Req, Resp]{child: c, name: name, method: method}
}

// do leaves an error in the response to its caller.
func (e *exchange[Req, Resp]) do(ctx context.Context, req *Req) (*Resp, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	defer e.child.answers(e.name)()
	s, err := e.take()
	if err != nil {
		return nil, e.child.broken(ctx, err)
	}
	keep := context.AfterFunc(ctx, s.cancel)
	response, err := s.ask(req)
	if !keep() || err != nil {
		s.cancel()
		return nil, e.child.broken(ctx, err)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.idle = append(e.idle, s)
	return response, nil
}

func (e *exchange[Req, Resp]) take() (stream[Req, Resp], error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if last := len(e.idle) - 1; last >= 0 {
		s := e.idle[last]
		e.idle = e.idle[:last]
		return s, nil
	}
	return openStream(context.Background(), e.method)
}
