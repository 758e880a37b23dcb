package sdk

import (
	"context"
	"sync"

	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/wire"
)

type scdServer struct {
	wire.UnimplementedSCDServer
	server *server
}

func (s scdServer) Versions(stream wire.SCD_VersionsServer) error {
	return answer(stream, func(ctx context.Context, req *wire.VersionsRequest) *wire.VersionsResponse {
		response := new(wire.VersionsResponse)
		response.Error = wireError(with(s.server, func(policy SCD) error {
			timeline, err := timelineOf(req)
			if err != nil {
				return err
			}
			v, err := policy.Versions(ctx, timeline)
			if err != nil {
				return err
			}
			response.Arrow, err = wire.Encode(v.Values, wire.Integers(wire.Opens, v.Opens),
				wire.Integers(wire.End, v.Ends), wire.Extra{Field: wire.Reason, Values: v.Reasons})
			return err
		}))
		return response
	})
}

func timelineOf(req *wire.VersionsRequest) (Timeline, error) {
	batch, err := wire.Decode(req.Arrow)
	if err != nil {
		return Timeline{}, err
	}
	values, extras := wire.Split(batch, wire.Member, wire.When, wire.Delete)
	fields, err := column.Fields(values.Schema())
	if err != nil {
		return Timeline{}, err
	}
	timeline := Timeline{
		Values: values, Members: wire.Values[int32](extras[0]), Times: wire.Values[int64](extras[1]),
		Deleted: make([]bool, values.NumRows()),
	}
	for i, f := range fields {
		timeline.Attributes = append(timeline.Attributes, Attribute{Field: f, SCD: int(req.Scd[i])})
	}
	deleted := column.View(extras[2])
	for i := range timeline.Deleted {
		timeline.Deleted[i] = deleted.True(i)
	}
	return timeline, nil
}

type keyMapServer struct {
	wire.UnimplementedKeyMapServer
	server *server
	turn   sync.RWMutex // the engine keeps Apply and Resolve apart, but does not wait for a call that it cancelled
}

func (s *keyMapServer) Apply(stream wire.KeyMap_ApplyServer) error {
	return answer(stream, func(ctx context.Context, req *wire.ApplyRequest) *wire.Outcome {
		s.turn.Lock()
		defer s.turn.Unlock()
		return outcome(with(s.server, func(keys KeyMap) error {
			batch, err := wire.Decode(req.Arrow)
			if err != nil {
				return err
			}
			_, c := wire.Split(batch, wire.NaturalKey, wire.Key, wire.KeyStart)
			return keys.Apply(ctx, KeyVersions{NaturalKeys: c[0], Keys: c[1], Starts: c[2]})
		}))
	})
}

func (s *keyMapServer) Resolve(stream wire.KeyMap_ResolveServer) error {
	return answer(stream, func(ctx context.Context, req *wire.ResolveRequest) *wire.ResolveResponse {
		s.turn.RLock()
		defer s.turn.RUnlock()
		response := new(wire.ResolveResponse)
		response.Error = wireError(with(s.server, func(keys KeyMap) error {
			batch, err := wire.Decode(req.Arrow)
			if err != nil {
				return err
			}
			_, c := wire.Split(batch, wire.NaturalKey, wire.KeyTime)
			found, err := keys.Resolve(ctx, c[0], c[1])
			if err != nil {
				return err
			}
			response.Arrow, err = wire.Encode(nil, wire.Integers(wire.Key, found))
			return err
		}))
		return response
	})
}

func (s *keyMapServer) Size(ctx context.Context, _ *wire.Empty) (*wire.SizeResponse, error) {
	response := new(wire.SizeResponse)
	response.Error = wireError(with(s.server, func(keys KeyMap) (err error) {
		response.Members, response.Bytes, err = keys.Size(ctx)
		return err
	}))
	return response, nil
}

func (s *keyMapServer) Stored(ctx context.Context, req *wire.StoredRequest) (*wire.StoredResponse, error) {
	s.turn.RLock()
	defer s.turn.RUnlock()
	response := new(wire.StoredResponse)
	response.Error = wireError(with(s.server, func(keys KeptKeyMap) error {
		state, err := keys.Stored(ctx, req.Scope)
		response.State = &wire.KeyState{Epoch: state.Epoch, Change: state.Change, Stamp: state.Stamp}
		return err
	}))
	return response, nil
}

func (s *keyMapServer) Restore(ctx context.Context, _ *wire.Empty) (*wire.RestoreResponse, error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	response := new(wire.RestoreResponse)
	response.Error = wireError(with(s.server, func(keys KeptKeyMap) (err error) {
		response.Restored, err = keys.Restore(ctx)
		return err
	}))
	return response, nil
}

func (s *keyMapServer) Seal(ctx context.Context, req *wire.SealRequest) (*wire.Outcome, error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	state := KeyState{Epoch: req.State.GetEpoch(), Change: req.State.GetChange(), Stamp: req.State.GetStamp()}
	return outcome(with(s.server, func(keys KeptKeyMap) error { return keys.Seal(ctx, req.Scope, state) })), nil
}
