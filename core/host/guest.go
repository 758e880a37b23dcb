package host

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/apache/arrow-go/v18/arrow"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/wire"
)

// Join takes the result of opening a warehouse. If another process holds it and shares it, Join returns a warehouse
// that works through that process.
func Join(opened sdk.Warehouse, err error) (sdk.Warehouse, error) {
	held, ok := errors.AsType[*sdk.HeldError](err)
	if !ok {
		return opened, err
	}
	dial := func(ctx context.Context, _ string) (net.Conn, error) { return wire.DialSocket(ctx, held.Socket) }
	conn, err := grpc.NewClient("passthrough:///holder", append(wire.DialOptions(), grpc.WithContextDialer(dial))...)
	if err != nil {
		return nil, err
	}
	conn.Connect() // a holder that is ending waits for the guests that it has
	return guest{conn}, nil
}

// guest is a warehouse that another process holds. Closing it rolls back the transactions that remain.
type guest struct{ *grpc.ClientConn }

func (g guest) Begin(ctx context.Context, locks ...sdk.Lock) (sdk.Tx, error) {
	return beginTx(ctx, context.Background(), g, locks)
}

func (g guest) Query(ctx context.Context, sql string, yield func(arrow.RecordBatch) error) error {
	return query(ctx, g, sql, yield)
}

func (g guest) warehouse() wire.WarehouseClient { return wire.NewWarehouseClient(g.ClientConn) }

func (guest) answers(string) func() bool { return func() bool { return true } }

func (guest) broken(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("the process that held the warehouse has let go of it, so try again (%s)", status.Convert(err).Message())
}

func (guest) reported(e *wire.Error) error {
	if e == nil {
		return nil
	}
	return errorOf(e, e.Message)
}

func (guest) wrong(what string, err error) error {
	return fmt.Errorf("the process that holds the warehouse sent %s: %w", what, err)
}

func (guest) decode(field [][]byte) (arrow.RecordBatch, error) { return wire.Decode(field) }
