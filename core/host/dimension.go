package host

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/wire"
)

type scd struct {
	*child
	versions *exchange[wire.VersionsRequest, wire.VersionsResponse]
}

func newSCD(c *child) sdk.SCD {
	return scd{c, newExchange(c, "Versions", wire.NewSCDClient(c.conn).Versions)}
}

func (s scd) Versions(ctx context.Context, t sdk.Timeline) (sdk.Versions, error) {
	req := new(wire.VersionsRequest)
	fields := make([]column.Field, len(t.Attributes))
	for i, a := range t.Attributes {
		fields[i], req.Scd = a.Field, append(req.Scd, int32(a.SCD))
	}
	deleted := column.NewBuilder(column.Boolean.Type(), len(t.Deleted))
	for _, d := range t.Deleted {
		deleted.AppendBool(d)
	}
	var err error
	req.Arrow, err = wire.Encode(column.Record(fields, t.Values.Columns()...), wire.Integers(wire.Member, slices.Clone(t.Members)),
		wire.Integers(wire.When, slices.Clone(t.Times)), wire.Extra{Field: wire.Delete, Values: deleted.Finish()})
	if err != nil {
		return sdk.Versions{}, err
	}
	arrived, err := askForRows(ctx, s.versions, req)
	if err != nil {
		return sdk.Versions{}, err
	}
	versions, err := versionsOf(arrived, t)
	return versions, s.wrong("wrong versions", err)
}

func versionsOf(arrived arrow.RecordBatch, t sdk.Timeline) (v sdk.Versions, err error) {
	values, extras := wire.Split(arrived, wire.Opens, wire.End, wire.Reason)
	fields := sdk.VersionFields(t.Attributes)
	var errs [4]error
	v.Opens, errs[0] = integers[int32](extras[0], wire.Opens)
	v.Ends, errs[1] = integers[int64](extras[1], wire.End)
	v.Reasons, errs[2] = castColumn(extras[2], wire.Reason, column.Dialect{})
	v.Values, errs[3] = withColumns(values, fields, func(i int, a arrow.Array) (arrow.Array, error) {
		return castColumn(a, fields[i], column.Dialect{})
	})
	if err := errors.Join(errs[:]...); err != nil {
		return sdk.Versions{}, err
	}
	return v, v.Validate(t)
}

// askForRows makes a call whose response has rows or an error.
func askForRows[Req, Resp any, R interface {
	*Resp
	GetArrow() [][]byte
	GetError() *wire.Error
}](ctx context.Context, e *exchange[Req, Resp], req *Req) (arrow.RecordBatch, error) {
	response, err := e.do(ctx, req)
	if err != nil {
		return nil, err
	}
	if err := e.child.reported(R(response).GetError()); err != nil {
		return nil, err
	}
	return e.child.decode(R(response).GetArrow())
}

type keyMap struct {
	*child
	apply   *exchange[wire.ApplyRequest, wire.Outcome]
	resolve *exchange[wire.ResolveRequest, wire.ResolveResponse]
}

type keptKeyMap struct {
	keyMap
	client wire.KeyMapClient
}

func newKeyMap(c *child, opened *wire.OpenResponse) sdk.KeyMap {
	client := wire.NewKeyMapClient(c.conn)
	m := keyMap{c, newExchange(c, "Apply", client.Apply), newExchange(c, "Resolve", client.Resolve)}
	if opened.Kept {
		return keptKeyMap{m, client}
	}
	return m
}

func (m keyMap) Apply(ctx context.Context, v sdk.KeyVersions) error {
	rows, err := wire.Encode(nil, wire.Extra{Field: wire.NaturalKey, Values: v.NaturalKeys},
		wire.Extra{Field: wire.Key, Values: v.Keys}, wire.Extra{Field: wire.KeyStart, Values: v.Starts})
	if err != nil {
		return err
	}
	outcome, err := m.apply.do(ctx, &wire.ApplyRequest{Arrow: rows})
	if err != nil {
		return err
	}
	return m.reported(outcome.Error)
}

func (m keyMap) Resolve(ctx context.Context, naturalKeys, times arrow.Array) ([]int64, error) {
	rows, err := wire.Encode(nil, wire.Extra{Field: wire.NaturalKey, Values: naturalKeys}, wire.Extra{Field: wire.KeyTime, Values: times})
	if err != nil {
		return nil, err
	}
	arrived, err := askForRows(ctx, m.resolve, &wire.ResolveRequest{Arrow: rows})
	if err != nil {
		return nil, err
	}
	keys, err := keysOf(arrived, naturalKeys.Len())
	return keys, m.wrong("wrong keys", err)
}

func keysOf(arrived arrow.RecordBatch, count int) ([]int64, error) {
	if err := sdk.MatchColumns(arrived, []column.Field{wire.Key}); err != nil {
		return nil, err
	}
	keys, err := integers[int64](arrived.Column(0), wire.Key)
	switch {
	case err != nil:
		return nil, err
	case len(keys) != count:
		return nil, fmt.Errorf("there are %d for %d natural keys", len(keys), count)
	case count > 0 && slices.Min(keys) < sdk.NoKey:
		return nil, errors.New("one is negative")
	}
	return keys, nil
}

func (m keyMap) Size(ctx context.Context) (members, bytes int64, err error) {
	size, err := call(ctx, m.child, "Size", wire.NewKeyMapClient(m.conn).Size, &wire.Empty{})
	return size.GetMembers(), size.GetBytes(), err
}

func (m keptKeyMap) Stored(ctx context.Context, scope string) (sdk.KeyState, error) {
	stored, err := call(ctx, m.child, "Stored", m.client.Stored, &wire.StoredRequest{Scope: scope})
	state := stored.GetState()
	return sdk.KeyState{Epoch: state.GetEpoch(), Change: state.GetChange(), Stamp: state.GetStamp()}, err
}

func (m keptKeyMap) Restore(ctx context.Context) (bool, error) {
	response, err := call(ctx, m.child, "Restore", m.client.Restore, &wire.Empty{})
	return response.GetRestored(), err
}

func (m keptKeyMap) Seal(ctx context.Context, scope string, state sdk.KeyState) error {
	_, err := call(ctx, m.child, "Seal", m.client.Seal,
		&wire.SealRequest{Scope: scope, State: &wire.KeyState{Epoch: state.Epoch, Change: state.Change, Stamp: state.Stamp}})
	return err
}
