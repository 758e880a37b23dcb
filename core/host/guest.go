package host

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/apache/arrow-go/v18/arrow"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/wire"
)

// Join opens a warehouse. If another process holds it and shares it, the result works through that process.
func Join(ctx context.Context, b pipeline.Block, env sdk.Env) (sdk.Warehouse, error) {
	for tries := 1; ; tries++ {
		opened, err := pipeline.Open[sdk.Warehouse](ctx, b, env)
		held, ok := errors.AsType[*sdk.HeldError](err)
		if !ok {
			return opened, err
		}
		if opened, err = visit(ctx, held.Socket); err == nil || tries == 3 { // the holder may just have ended
			return opened, err
		}
	}
}

// visit returns once the holder has answered. From then on it waits for the guest, should it be ending.
func visit(ctx context.Context, socket string) (sdk.Warehouse, error) {
	dial := func(ctx context.Context, _ string) (net.Conn, error) { return wire.DialSocket(ctx, socket) }
	conn, err := grpc.NewClient("passthrough:///holder", append(wire.DialOptions(), grpc.WithContextDialer(dial))...)
	if err != nil {
		return nil, err
	}
	tx, err := guest{conn}.Begin(ctx)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	tx.Rollback()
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
