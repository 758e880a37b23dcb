package host

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/wire"
)

// peer is the process at the other end of a warehouse's connection. It words what goes wrong there.
type peer interface {
	warehouse() wire.WarehouseClient
	answers(call string) (done func() bool)
	broken(ctx context.Context, err error) error
	reported(e *wire.Error) error
	wrong(what string, err error) error
	decode(field [][]byte) (arrow.RecordBatch, error)
}

func (c *child) warehouse() wire.WarehouseClient { return wire.NewWarehouseClient(c.conn) }

// warehouse is shared by all streams, so nobody reopens it: it replaces a child that has failed by itself. Its calls
// have no deadline, because a database may rightly work or wait for hours; the heartbeat still finds a frozen child.
type warehouse struct {
	restart func(context.Context) (*child, error)
	open    context.Context // its end rolls back the transactions that remain
	close   context.CancelFunc

	mu    sync.Mutex
	child *child
}

func newWarehouse(c *child, restart func(context.Context) (*child, error)) sdk.Warehouse {
	w := &warehouse{child: c, restart: restart}
	w.open, w.close = context.WithCancel(context.Background())
	return w
}

func (w *warehouse) running(ctx context.Context) (*child, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.open.Err() != nil {
		return nil, errors.New("the warehouse is closed")
	}
	if w.child.life.Err() != nil {
		w.child.stop()
		next, err := w.restart(ctx)
		if err != nil {
			return nil, err
		}
		w.child = next
	}
	return w.child, nil
}

func (w *warehouse) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.close()
	return w.child.closeWithin(w.child.limit) // it may have a log to fold into its file
}

func (w *warehouse) Query(ctx context.Context, sql string, yield func(arrow.RecordBatch) error) error {
	c, err := w.running(ctx)
	if err != nil {
		return err
	}
	return query(ctx, c, sql, yield)
}

func query(ctx context.Context, c peer, sql string, yield func(arrow.RecordBatch) error) error {
	querying, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.warehouse().Query(querying, &wire.QueryRequest{Sql: sql})
	if err != nil {
		return c.broken(ctx, err)
	}
	_, err = receiveRows(ctx, c, stream.Recv, func(batch arrow.RecordBatch) error {
		if _, err := column.Fields(batch.Schema()); err != nil {
			return c.wrong("a wrong batch", err)
		}
		return yield(batch)
	})
	return err
}

// receiveRows yields responses' rows, and returns the first response that has none.
func receiveRows(ctx context.Context, c peer, receive func() (*wire.TxResponse, error), yield func(arrow.RecordBatch) error) (*wire.TxResponse, error) {
	for {
		response, err := receive()
		if err != nil {
			return nil, c.broken(ctx, err)
		}
		if len(response.Arrow) == 0 || yield == nil {
			return response, c.reported(response.Error)
		}
		batch, err := c.decode(response.Arrow)
		if err == nil {
			err = yield(batch)
		}
		if err != nil {
			return nil, err
		}
	}
}

func (w *warehouse) Begin(ctx context.Context, locks ...sdk.Lock) (sdk.Tx, error) {
	c, err := w.running(ctx)
	if err != nil {
		return nil, err
	}
	return beginTx(ctx, w.open, c, locks)
}

// beginTx starts a transaction, which the end of open rolls back.
func beginTx(ctx, open context.Context, c peer, locks []sdk.Lock) (sdk.Tx, error) {
	stream, err := openStream(open, c.warehouse().Transact)
	if err != nil {
		return nil, c.broken(ctx, err)
	}
	begin := new(wire.Begin)
	for _, lock := range locks {
		begin.Locks = append(begin.Locks, &wire.Lock{Name: lock.Name, Shared: lock.Shared})
	}
	t := &tx{peer: c, stream: stream}
	if _, err := t.step(ctx, &wire.TxRequest{Step: &wire.TxRequest_Begin{Begin: begin}}, nil, nil); err != nil {
		return nil, err
	}
	return t, nil
}

// tx is a stream, which the peer rolls back unless it sees a commit.
type tx struct {
	peer   peer
	stream stream[wire.TxRequest, wire.TxResponse]
	ended  error // why no more steps can be taken
}

// step sends a request with its rows, and waits for its response unless it is an append. After an error, the
// transaction has ended.
func (t *tx) step(ctx context.Context, req *wire.TxRequest, rows arrow.RecordBatch, yield func(arrow.RecordBatch) error) (_ *wire.TxResponse, err error) {
	if t.ended != nil {
		return nil, t.ended
	}
	defer func() {
		if t.ended = err; err != nil {
			t.stream.cancel()
		}
	}()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if req.Arrow, err = wire.Encode(rows); err != nil {
		return nil, err
	}
	keep := context.AfterFunc(ctx, t.stream.cancel)
	defer func() {
		if !keep() && err == nil && req.GetCommit() == nil {
			err = ctx.Err()
		}
	}()
	_, appends := req.Step.(*wire.TxRequest_Append)
	switch err := t.stream.Send(req); {
	case err == nil && appends:
		return nil, nil
	case err != nil && !errors.Is(err, io.EOF): // which leaves the reason to be received
		return nil, t.peer.broken(ctx, err)
	}
	return receiveRows(ctx, t.peer, t.stream.Recv, yield)
}

var errEnded = errors.New("the transaction has ended")

func (t *tx) Commit(ctx context.Context) error {
	_, err := t.step(ctx, &wire.TxRequest{Step: &wire.TxRequest_Commit{Commit: &wire.Empty{}}}, nil, nil)
	t.Rollback()
	return err
}

// Rollback waits for the peer to end its side, by when the locks are free.
func (t *tx) Rollback() {
	defer t.stream.cancel()
	if t.ended != nil {
		return
	}
	t.ended = errEnded
	defer t.peer.answers("Rollback")()
	for err := t.stream.CloseSend(); err == nil; {
		_, err = t.stream.Recv()
	}
}

func (t *tx) Tables(ctx context.Context, names ...string) (map[string][]sdk.StoredColumn, error) {
	response, err := t.step(ctx, &wire.TxRequest{Step: &wire.TxRequest_Tables{Tables: &wire.Names{Names: names}}}, nil, nil)
	if err != nil {
		return nil, err
	}
	tables := map[string][]sdk.StoredColumn{}
	for _, table := range response.Tables {
		for _, c := range table.Columns {
			f, err := c.Field.Column()
			if err != nil {
				return nil, t.peer.wrong("a wrong table", err)
			}
			tables[table.Name] = append(tables[table.Name], sdk.StoredColumn{Field: f, Foreign: c.Foreign})
		}
	}
	return tables, nil
}

func (t *tx) Ensure(ctx context.Context, table sdk.Table) error {
	_, err := t.step(ctx, &wire.TxRequest{Step: &wire.TxRequest_Ensure{Ensure: wireTable(table)}}, nil, nil)
	return err
}

func (t *tx) Explain(ctx context.Context, table sdk.Table) ([]string, error) {
	response, err := t.step(ctx, &wire.TxRequest{Step: &wire.TxRequest_Explain{Explain: wireTable(table)}}, nil, nil)
	return response.GetStatements(), err
}

func wireTable(table sdk.Table) *wire.Table {
	m := &wire.Table{Name: table.Name, PrimaryKey: table.PrimaryKey, Versioned: table.Versioned}
	if table.Release != nil {
		m.Release = &wire.Release{Table: table.Release.Table, Column: table.Release.As}
	}
	for _, c := range table.Columns {
		m.Columns = append(m.Columns, &wire.Column{Field: wire.NewField(c.Field), NotNull: c.NotNull})
	}
	for _, index := range table.Indexes {
		m.Indexes = append(m.Indexes, &wire.Names{Names: index})
	}
	return m
}

func (t *tx) Rename(ctx context.Context, table, to string) error {
	_, err := t.step(ctx, &wire.TxRequest{Step: &wire.TxRequest_Rename{Rename: &wire.Rename{Table: table, To: to}}}, nil, nil)
	return err
}

func (t *tx) Drop(ctx context.Context, table string) error {
	_, err := t.step(ctx, &wire.TxRequest{Step: &wire.TxRequest_Drop{Drop: table}}, nil, nil)
	return err
}

func (t *tx) Scan(ctx context.Context, table string, fields []column.Field, where sdk.Filter, yield func(arrow.RecordBatch) error) error {
	return t.read(ctx, &wire.TxRequest{Step: &wire.TxRequest_Scan{Scan: selection(table, where, fields...)}}, where.By, fields, yield)
}

func (t *tx) Summarize(ctx context.Context, s sdk.Summary, where sdk.Filter, yield func(arrow.RecordBatch) error) error {
	m := &wire.Summary{Selection: selection(s.Table, where, s.Groups...)}
	for _, j := range s.Joins {
		m.Joins = append(m.Joins, &wire.Join{Table: j.Table, Key: j.Key, On: &wire.Term{Join: int64(j.On.Join), Column: j.On.Column}})
	}
	for _, term := range s.Terms {
		m.Terms = append(m.Terms, &wire.Term{Name: term.Name, Join: int64(term.Join), Column: term.Column})
	}
	for _, measure := range s.Measures {
		m.Measures = append(m.Measures, &wire.Measure{Field: wire.NewField(measure.Field), Function: string(measure.Function), Term: measure.Of})
	}
	return t.read(ctx, &wire.TxRequest{Step: &wire.TxRequest_Summarize{Summarize: m}}, where.By, s.Fields(), yield)
}

func (t *tx) Ask(ctx context.Context, query string, yield func(arrow.RecordBatch) error) error {
	return t.read(ctx, &wire.TxRequest{Step: &wire.TxRequest_Ask{Ask: query}}, nil, []column.Field{sdk.Answer}, yield)
}

// read takes a step whose result must have the fields.
func (t *tx) read(ctx context.Context, req *wire.TxRequest, by arrow.RecordBatch, fields []column.Field, yield func(arrow.RecordBatch) error) error {
	_, err := t.step(ctx, req, by, func(batch arrow.RecordBatch) error {
		if err := sdk.MatchColumns(batch, fields); err != nil {
			return t.peer.wrong("a wrong batch", err)
		}
		return yield(batch)
	})
	return err
}

func (t *tx) Append(ctx context.Context, table string, rows arrow.RecordBatch) error {
	_, err := t.step(ctx, &wire.TxRequest{Step: &wire.TxRequest_Append{Append: table}}, rows, nil)
	return err
}

func (t *tx) Update(ctx context.Context, table string, where sdk.Filter, set []sdk.Assignment) (int64, error) {
	update := selection(table, where)
	for _, a := range set {
		update.Set = append(update.Set, &wire.Assignment{Column: a.Column, Operand: a.From})
	}
	response, err := t.step(ctx, &wire.TxRequest{Step: &wire.TxRequest_Update{Update: update}}, where.By, nil)
	return response.GetCount(), err
}

func (t *tx) Delete(ctx context.Context, table string, where sdk.Filter) (int64, error) {
	response, err := t.step(ctx, &wire.TxRequest{Step: &wire.TxRequest_Delete{Delete: selection(table, where)}}, where.By, nil)
	return response.GetCount(), err
}

func selection(table string, where sdk.Filter, fields ...column.Field) *wire.Selection {
	s := &wire.Selection{Table: table}
	for _, f := range fields {
		s.Fields = append(s.Fields, wire.NewField(f))
	}
	for _, c := range where.On {
		s.On = append(s.On, &wire.Condition{Column: c.Column, Comparison: string(c.Is), Operand: c.With})
	}
	return s
}
