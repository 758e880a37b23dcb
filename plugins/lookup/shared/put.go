package shared

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/starload/starload/plugins/lookup/kept"
	"github.com/starload/starload/plugins/lookup/segment"
	"github.com/starload/starload/sdk"
)

const (
	// grace is how long a segment outlives its manifest, for the workers that have yet to hear of the next.
	grace = 10 * time.Second
	// One worker at a time sends more than largeUpload bytes, unless it has taken longer than uploadLease.
	largeUpload = 4 << 20
	uploadLease = 10 * time.Second
	// shortestRest is the least pause after an upload that failed, or that was large and had to be repeated.
	shortestRest = 2 * time.Second
)

// uploads keeps a worker from spending its time on a Redis that does not hold on to the map.
type uploads struct {
	sent  kept.Manifest // the last that was put
	rest  time.Time     // nothing is sent before then
	swept bool
}

func (s *shelf) Put(ctx context.Context, state sdk.KeyState, stack []*segment.Segment) error {
	r, manifest := s.epoch(state.Epoch), kept.Describe(state, stack)
	if was := s.manifest.State.Epoch; was != state.Epoch && (was != "" || !s.swept) {
		if err := r.sweep(ctx); err != nil {
			return err
		}
		s.swept = true
	}
	missing, err := r.expire(ctx, manifest.Segments, lifetime)
	if err != nil {
		return err
	}
	var unsent []*segment.Segment
	for _, i := range missing {
		if unsent = append(unsent, stack[i]); !stack[i].Local() {
			return sdk.Retry(kept.ErrLost)
		}
	}
	if sent, err := r.upload(ctx, unsent); !sent {
		return err
	}
	s.sent = manifest
	return r.announce(ctx, manifest)
}

// upload reports whether it has sent the segments.
func (r remote) upload(ctx context.Context, segments []*segment.Segment) (sent bool, err error) {
	began, size, repeated := time.Now(), int64(0), false
	if began.Before(r.rest) {
		return false, nil
	}
	for _, s := range segments {
		size, repeated = size+s.Length(), repeated || r.sent.Has(s.ID)
	}
	defer func() {
		if err != nil || sent && repeated && size > largeUpload {
			r.rest = time.Now().Add(max(shortestRest, 10*time.Since(began)))
		}
		if redis.IsOOMError(err) {
			r.log.Warn("Redis has no room for the key map, so workers read it from the warehouse", "bytes", size)
		}
	}()
	if size > largeUpload {
		var lease *redis.BoolCmd
		err := r.pipeline(ctx, func(pipe redis.Pipeliner) { lease = pipe.SetNX(ctx, r.scope+"upload", "", uploadLease) })
		if err != nil || !lease.Val() {
			return false, err
		}
		defer func() { _ = r.pipeline(ctx, func(pipe redis.Pipeliner) { pipe.Del(ctx, r.scope+"upload") }) }() // it also expires
	}
	var buffer []byte
	for _, s := range segments {
		for chunk := range chunks(s.Info) {
			data, err := s.Read(ctx, chunk*chunkSize, min((chunk+1)*chunkSize, s.Length()), &buffer)
			if err == nil {
				err = r.pipeline(ctx, func(pipe redis.Pipeliner) { pipe.Set(ctx, r.key(s.ID, chunk), data, lifetime) })
			}
			if err != nil {
				_, tidying := r.expire(ctx, kept.Describe(sdk.KeyState{}, segments).Segments, 0)
				return false, errors.Join(err, tidying)
			}
		}
	}
	return true, nil
}

// announce replaces the manifest, and lets the segments that only the old one needs run out.
func (r remote) announce(ctx context.Context, manifest kept.Manifest) error {
	text, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	var swap *redis.StatusCmd
	err = r.pipeline(ctx, func(pipe redis.Pipeliner) {
		swap = pipe.SetArgs(ctx, r.scope+"manifest", text, redis.SetArgs{Get: true, TTL: lifetime})
	})
	if err != nil {
		return err
	}
	old := decode(swap.Val())
	unused := slices.DeleteFunc(old.Segments, func(info segment.Info) bool { return manifest.Has(info.ID) })
	_, err = r.epoch(old.State.Epoch).expire(ctx, unused, grace)
	return err
}

// sweep removes all of the scope's keys but those of this epoch.
func (r remote) sweep(ctx context.Context) error {
	err := r.eachPrimary(ctx, func(ctx context.Context, node redis.Cmdable) error {
		keys := node.Scan(ctx, 0, r.scope+"*", 10_000).Iterator()
		for key := range keys.Vals(ctx) {
			if !strings.HasPrefix(key, r.prefix) && key != r.scope+"upload" {
				if err := r.client.Unlink(ctx, key).Err(); err != nil {
					return err
				}
			}
		}
		return keys.Err()
	})
	return r.failed(ctx, err)
}
