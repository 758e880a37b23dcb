package sdk

import (
	"context"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/wire"
)

type warehouseServer struct {
	wire.UnimplementedWarehouseServer
	server *server
}

func (s warehouseServer) Query(req *wire.QueryRequest, stream wire.Warehouse_QueryServer) error {
	err := with(s.server, func(w Warehouse) error { return w.Query(stream.Context(), req.Sql, yieldTo(stream.Send)) })
	return stream.Send(&wire.TxResponse{Error: wireError(err)})
}

func (s warehouseServer) Transact(stream wire.Warehouse_TransactServer) error {
	if err := with(s.server, func(w Warehouse) error { return transact(w, stream) }); err != nil {
		return stream.Send(&wire.TxResponse{Error: wireError(err)})
	}
	return nil
}

func transact(w Warehouse, stream wire.Warehouse_TransactServer) error {
	req, err := stream.Recv()
	if err != nil {
		return err
	}
	var locks []Lock
	for _, lock := range req.GetBegin().GetLocks() {
		locks = append(locks, Lock{Name: lock.Name, Shared: lock.Shared})
	}
	tx, err := w.Begin(stream.Context(), locks...)
	if err != nil {
		return err
	}
	defer tx.Rollback()

	for response := new(wire.TxResponse); ; {
		if response != nil {
			if err := stream.Send(response); err != nil {
				return err
			}
		}
		if req, err = stream.Recv(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if response, err = takeStep(stream.Context(), tx, req, yieldTo(stream.Send)); err != nil {
			return err
		}
	}
}

// takeStep returns the step's response, or nil if it has none.
func takeStep(ctx context.Context, tx Tx, req *wire.TxRequest, yield func(arrow.RecordBatch) error) (_ *wire.TxResponse, err error) {
	var rows arrow.RecordBatch
	if len(req.Arrow) > 0 {
		if rows, err = wire.Decode(req.Arrow); err != nil {
			return nil, err
		}
	}
	response := new(wire.TxResponse)
	switch step := req.Step.(type) {
	case *wire.TxRequest_Append:
		return nil, tx.Append(ctx, step.Append, rows)
	case *wire.TxRequest_Tables:
		response.Tables, err = storedTables(ctx, tx, step.Tables.Names)
	case *wire.TxRequest_Ensure:
		table, err := tableOf(step.Ensure)
		if err != nil {
			return nil, err
		}
		return response, tx.Ensure(ctx, table)
	case *wire.TxRequest_Explain:
		table, err := tableOf(step.Explain)
		if err == nil {
			response.Statements, err = tx.Explain(ctx, table)
		}
		return response, err
	case *wire.TxRequest_Rename:
		err = tx.Rename(ctx, step.Rename.Table, step.Rename.To)
	case *wire.TxRequest_Drop:
		err = tx.Drop(ctx, step.Drop)
	case *wire.TxRequest_Scan:
		fields, err := selectedFields(step.Scan)
		if err != nil {
			return nil, err
		}
		return response, tx.Scan(ctx, step.Scan.Table, fields, filterOf(step.Scan, rows), yield)
	case *wire.TxRequest_Summarize:
		summary, err := summaryOf(step.Summarize)
		if err != nil {
			return nil, err
		}
		return response, tx.Summarize(ctx, summary, filterOf(step.Summarize.GetSelection(), rows), yield)
	case *wire.TxRequest_Ask:
		err = tx.Ask(ctx, step.Ask, yield)
	case *wire.TxRequest_Update:
		var set []Assignment
		for _, a := range step.Update.Set {
			set = append(set, Assignment{Column: a.Column, From: a.Operand})
		}
		response.Count, err = tx.Update(ctx, step.Update.Table, filterOf(step.Update, rows), set)
	case *wire.TxRequest_Delete:
		response.Count, err = tx.Delete(ctx, step.Delete.Table, filterOf(step.Delete, rows))
	case *wire.TxRequest_Commit:
		err = tx.Commit(ctx)
	default:
		err = errors.New("the engine asks for a step that this plugin does not know; rebuild it with a newer SDK")
	}
	return response, err
}

func yieldTo(send func(*wire.TxResponse) error) func(arrow.RecordBatch) error {
	return func(batch arrow.RecordBatch) error {
		rows, err := wire.Encode(batch)
		if err != nil {
			return err
		}
		return send(&wire.TxResponse{Arrow: rows})
	}
}

func filterOf(s *wire.Selection, by arrow.RecordBatch) Filter {
	filter := Filter{By: by}
	for _, c := range s.GetOn() {
		filter.On = append(filter.On, Condition{Column: c.Column, Is: Comparison(c.Comparison), With: c.Operand})
	}
	return filter
}

func storedTables(ctx context.Context, tx Tx, names []string) ([]*wire.Table, error) {
	found, err := tx.Tables(ctx, names...)
	var tables []*wire.Table
	for name, columns := range found {
		table := &wire.Table{Name: name}
		for _, c := range columns {
			table.Columns = append(table.Columns, &wire.Column{Field: wire.NewField(c.Field), Foreign: c.Foreign})
		}
		tables = append(tables, table)
	}
	return tables, err
}

func selectedFields(s *wire.Selection) (fields []column.Field, err error) {
	fields = make([]column.Field, len(s.GetFields()))
	for i, f := range s.GetFields() {
		if fields[i], err = f.Column(); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func summaryOf(m *wire.Summary) (s Summary, err error) {
	ref := func(t *wire.Term) Ref { return Ref{int(t.GetJoin()), t.GetColumn()} }
	for _, j := range m.Joins {
		s.Joins = append(s.Joins, Join{j.Table, j.Key, ref(j.On)})
	}
	for _, t := range m.Terms {
		s.Terms = append(s.Terms, Term{t.Name, ref(t)})
	}
	for _, measure := range m.Measures {
		f, err := measure.Field.Column()
		if err != nil {
			return s, err
		}
		s.Measures = append(s.Measures, Measure{f, Function(measure.Function), measure.Term})
	}
	s.Table = m.Selection.GetTable()
	s.Groups, err = selectedFields(m.Selection)
	return s, err
}

func tableOf(t *wire.Table) (Table, error) {
	table := Table{Name: t.Name, PrimaryKey: t.PrimaryKey, Versioned: t.Versioned}
	if t.Release != nil {
		table.Release = &Release{Table: t.Release.Table, As: t.Release.Column}
	}
	for _, index := range t.Indexes {
		table.Indexes = append(table.Indexes, index.Names)
	}
	for _, c := range t.Columns {
		f, err := c.Field.Column()
		if err != nil {
			return table, err
		}
		table.Columns = append(table.Columns, Column{Field: f, NotNull: c.NotNull})
	}
	return table, nil
}
