package history

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/cmd/starload/cli"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// wrapping returns the built-in plugins, with each transaction of a warehouse wrapped.
func wrapping(wrap func(sdk.Tx) sdk.Tx) []sdk.Plugin {
	plugins := cli.Builtins()
	for i, plugin := range plugins {
		if plugin.Kind != sdk.KindWarehouse {
			continue
		}
		plugins[i].Open = func(ctx context.Context, env sdk.Env, values settings.Values) (any, error) {
			w, err := plugin.Open(ctx, env, values)
			if err != nil {
				return nil, err
			}
			return wrapped{w.(sdk.Warehouse), wrap}, nil
		}
	}
	return plugins
}

type wrapped struct {
	sdk.Warehouse
	wrap func(sdk.Tx) sdk.Tx
}

func (w wrapped) Close() error { return sdk.Close(w.Warehouse) }

func (w wrapped) Begin(ctx context.Context, locks ...sdk.Lock) (sdk.Tx, error) {
	tx, err := w.Warehouse.Begin(ctx, locks...)
	return w.wrap(tx), err
}

// crash runs the pipeline until it has written to the warehouse so many times. The last of those writes takes effect,
// but the run never learns that, and gets no further.
func (p project) crash(writes int, args ...string) {
	var left atomic.Int64
	left.Store(int64(writes))
	plugins := wrapping(func(tx sdk.Tx) sdk.Tx { return fusedTx{tx, &left} })
	if status, _, log := p.starload(plugins, "run", args...); status != 0 && !strings.Contains(log, errCrash.Error()) {
		p.t.Fatalf("run %v ended with status %d:\n%s", args, status, log)
	}
}

var errCrash = errors.New("the fuse has blown")

type fusedTx struct {
	sdk.Tx
	left *atomic.Int64
}

func (tx fusedTx) pass(write func() error) error {
	left := tx.left.Add(-1)
	if left < 0 {
		return errCrash
	}
	if err := write(); err != nil || left > 0 {
		return err
	}
	return errCrash
}

func (tx fusedTx) Commit(ctx context.Context) error {
	return tx.pass(func() error { return tx.Tx.Commit(ctx) })
}

func (tx fusedTx) Append(ctx context.Context, table string, rows arrow.RecordBatch) error {
	return tx.pass(func() error { return tx.Tx.Append(ctx, table, rows) })
}
