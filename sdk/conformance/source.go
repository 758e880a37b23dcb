package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

func (s Subject) sourceChecks() []Check {
	return []Check{
		{"sends the fields in their types", s.checkTypes},
		{"gives nulls for an optional field that it lacks", s.checkOptional},
		{"resumes from each position", s.checkResuming},
		onInstance(s, "returns the engine's error", s.checkFailure),
		onInstance(s, "stops when it is cancelled, and reads again", s.checkCancelling),
	}
}

func (s Subject) request(from sdk.Positions) sdk.Request {
	req := sdk.Request{Positions: sdk.Positions{}, Mode: cmp.Or(s.Mode, sdk.Append), Timezone: time.UTC, Once: true, Records: true}
	maps.Copy(req.Positions, from)
	for _, f := range s.Fields {
		req.Fields = append(req.Fields, sdk.Field{Name: f.Name, Type: f.Type})
	}
	return req
}

// readAnew reads with a new instance, as the engine does after a crash.
func (s Subject) readAnew(ctx context.Context, req sdk.Request) (*recorder, error) {
	r := newRecorder(req)
	return r, using(ctx, s, s.newEnv(), func(source sdk.Source) error { return source.Read(ctx, req, r) })
}

func (s Subject) checkTypes(ctx context.Context) error {
	req := s.request(nil)
	typed, err := s.readAnew(ctx, req)
	switch {
	case err != nil:
		return err
	case len(typed.rows) == 0:
		return errors.New("it sent no rows, so nothing can be checked; give it an input that has some")
	case len(typed.bad) == len(typed.rows):
		return fmt.Errorf("every row is bad, as in: %s", typed.reason)
	}
	for _, f := range s.Fields { // one name may be wanted in two types
		req.Fields = append(req.Fields, sdk.Field{Name: f.Name, Type: column.Text.Type()})
	}
	both, err := s.readAnew(ctx, req)
	if err == nil && len(both.rows) != len(typed.rows) {
		err = fmt.Errorf("it sent %d rows, and %d when asked for the same fields also as text", len(typed.rows), len(both.rows))
	}
	return err
}

func (s Subject) checkOptional(ctx context.Context) error {
	req := s.request(nil)
	req.Fields = append(req.Fields, sdk.Field{Name: "no_such_field", Type: column.Int.Type(), Optional: true})
	r, err := s.readAnew(ctx, req)
	if err == nil && r.values[len(s.Fields)] > 0 {
		err = errors.New("no_such_field has values")
	}
	return err
}

func (s Subject) checkResuming(ctx context.Context) error {
	whole, err := s.readAnew(ctx, s.request(nil))
	if err != nil {
		return err
	}
	marks := append([]mark{{}}, whole.marks...)
	marks = append(marks, mark{whole.positions, len(whole.rows)}) // the end of Read commits the last rows too
	for i, m := range marks {
		if i > 2 && i != len(marks)/2 && i < len(marks)-1 {
			continue
		}
		req := s.request(m.positions)
		resumed, err := s.readAnew(ctx, req)
		if err == nil {
			err = compareResumed(req.Mode, whole.rows, m.rows, resumed.rows)
		}
		if err != nil {
			return fmt.Errorf("from the positions %v, which follow row %d of %d: %w", m.positions, m.rows, len(whole.rows), err)
		}
	}
	return nil
}

func compareResumed(mode sdk.Mode, all []string, committed int, resumed []string) error {
	if mode == sdk.Snapshot && (len(resumed) > 0 || committed == 0) {
		committed = 0 // a snapshot is everything, or nothing
	}
	surplus := map[string]int{}
	for _, row := range resumed {
		surplus[row]++
	}
	for _, row := range all[committed:] {
		if surplus[row]--; surplus[row] < 0 {
			return fmt.Errorf("the row %.200s is lost", row)
		}
	}
	for _, row := range resumed {
		if surplus[row] > 0 && mode == sdk.Append {
			return fmt.Errorf("the row %.200s comes again, and a fact would count it twice; checkpoint past it, and start from the request's positions", row)
		}
	}
	return nil
}

func (s Subject) checkFailure(ctx context.Context, source sdk.Source) error {
	full := errors.New("the engine takes no more")
	r := newRecorder(s.request(nil))
	r.onStep = func() error { return full }
	if err := source.Read(ctx, r.req, r); !errors.Is(err, full) {
		return errors.Join(errors.New("the output failed, and Read did not return that error"), err)
	}
	return nil
}

func (s Subject) checkCancelling(ctx context.Context, source sdk.Source) error {
	reading, cancel := context.WithCancel(ctx)
	defer cancel()
	r := newRecorder(s.request(nil))
	r.req.Once = false
	r.onStep = func() error { cancel(); return nil }
	if err := source.Read(reading, r.req, r); err != nil && !errors.Is(err, context.Canceled) {
		return fmt.Errorf("its error does not wrap the context's: %w", err)
	}
	again := newRecorder(s.request(nil))
	return source.Read(ctx, again.req, again)
}

// recorder is an [sdk.Output] that holds a source to its contract, and remembers what it sent.
type recorder struct {
	req    sdk.Request
	onStep func() error

	rows      []string
	values    []int // that are not null, for each field
	bad       map[int]bool
	reason    string // of some fault
	positions sdk.Positions
	marks     []mark
	inLoad    bool
}

// mark is a checkpoint, and the rows before it.
type mark struct {
	positions sdk.Positions
	rows      int
}

func newRecorder(req sdk.Request) *recorder {
	return &recorder{
		req: req, onStep: func() error { return nil },
		values: make([]int, len(req.Fields)), bad: map[int]bool{}, positions: maps.Clone(req.Positions),
	}
}

func (r *recorder) Begin(context.Context, sdk.Load) error {
	if r.inLoad && r.req.Mode != sdk.Snapshot {
		return errors.New("a load begins before the last has been checkpointed")
	}
	r.inLoad = true
	return nil
}

func (r *recorder) Send(_ context.Context, batch *sdk.Batch) error {
	if err := batch.Validate(r.req); err != nil {
		return err
	}
	for i, f := range r.req.Fields {
		values := batch.Rows.Column(i)
		if _, faults := column.Cast(values, f.Type, column.Dialect{}); len(faults) > 0 {
			return fmt.Errorf("%s: field %s: %w", batch.Position(faults[0].Row), f.Name, faults[0].Err)
		}
		r.values[i] += values.Len() - values.NullN()
	}
	for _, f := range batch.Faults {
		r.bad[len(r.rows)+f.Row], r.reason = true, f.Reason
	}
	r.rows, r.inLoad = append(r.rows, rowTexts(batch.Rows)...), true
	return r.onStep()
}

func (r *recorder) Checkpoint(_ context.Context, moved sdk.Positions) error {
	maps.Copy(r.positions, moved)
	maps.DeleteFunc(r.positions, func(_, value string) bool { return value == "" })
	if r.inLoad = false; r.req.Mode != sdk.Snapshot { // which commits only as a whole
		r.marks = append(r.marks, mark{maps.Clone(r.positions), len(r.rows)})
	}
	return r.onStep()
}

func (r *recorder) CaughtUp(context.Context) error { return r.onStep() }

func (r *recorder) Positions(context.Context) (sdk.Positions, error) {
	return maps.Clone(r.positions), nil
}
