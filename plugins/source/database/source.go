package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

type source struct {
	Settings
	driver         Driver
	log            *slog.Logger
	checkpointRows int // between the checkpoints of a long read by cursor
}

// New returns a source. It holds a connection, or a file, only while it reads.
func New(env sdk.Env, s Settings, driver Driver) sdk.Source {
	return &source{Settings: s, driver: driver, log: env.Log, checkpointRows: 1 << 19}
}

// run is one Read, across its polls.
type run struct {
	*source
	req sdk.Request
	out sdk.Output

	position position // as of the last checkpoint
	window   *window
	inLoad   bool
	warned   map[string]bool
}

func (s *source) Read(ctx context.Context, req sdk.Request, out sdk.Output) error {
	switch {
	case req.Mode == sdk.DatedSnapshots:
		return errors.New("a database has no dated snapshots; use `mode: snapshot`, or `mode: changes` with changed_at")
	case req.Mode == sdk.Snapshot && s.Cursor != "":
		return errors.New("a snapshot needs every row, and a cursor gives only new ones; remove `cursor`, or use `mode: changes`")
	}
	r := &run{source: s, req: req, out: out, warned: map[string]bool{}}
	if err := r.restore(); err != nil {
		return err
	}
	for {
		if err := r.poll(ctx); err != nil {
			return cmp.Or(ctx.Err(), fmt.Errorf("%s: %w", s.origin(), err))
		}
		if s.Poll == 0 || req.Once {
			return nil
		}
		if err := out.CaughtUp(ctx); err != nil {
			return err
		}
		select {
		case <-time.After(s.Poll):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *source) origin() string { return cmp.Or(s.Table, "query") }

func (r *run) poll(ctx context.Context) error {
	began := time.Now()
	session, err := r.driver.Begin(ctx, r.req.Timezone)
	if err != nil {
		return err
	}
	defer session.Close()
	sel, err := r.describe(ctx, session, format.Request{
		Origin: r.origin(), Fields: r.req.Fields, Dialect: column.Dialect{Zone: r.req.Timezone}, Stream: r.Cursor != "",
	})
	if err != nil {
		return err
	}
	if r.Cursor == "" {
		return r.readWhole(ctx, sel)
	}
	return r.readByCursor(ctx, sel, began)
}

// send adds rows to the load, after so many others.
func (r *run) send(ctx context.Context, rows *rows, after int64) error {
	batch, err := rows.convert(after + 1)
	if err != nil {
		return err
	}
	if err := r.begin(ctx); err != nil {
		return err
	}
	return r.out.Send(ctx, batch)
}

func (r *run) begin(ctx context.Context) error {
	if r.inLoad {
		return nil
	}
	r.inLoad = true
	return r.out.Begin(ctx, sdk.Load{Name: r.origin(), Whole: r.Cursor == ""})
}

// checkpoint ends the load, unless it would hold no rows and move nothing.
func (r *run) checkpoint(ctx context.Context, to position) error {
	moved := r.window.save()
	if text := to.String(); text != r.position.String() || r.inLoad {
		moved[positionKey] = text
	}
	if len(moved) == 0 {
		return nil
	}
	if err := r.begin(ctx); err != nil {
		return err
	}
	r.position, r.inLoad = to, false
	return r.out.Checkpoint(ctx, moved)
}

// warn logs each message once, however often the source is polled.
func (r *run) warn(message string, args ...any) {
	if !r.warned[message] {
		r.warned[message] = true
		r.log.Warn(message, append([]any{"input", r.origin()}, args...)...)
	}
}
