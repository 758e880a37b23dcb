// Package shared keeps key maps in Redis, for the plugins that share theirs. The keys are all strings:
//
//	PREFIX:FORMAT:SCOPE:manifest           the stored state, and its segments
//	PREFIX:FORMAT:SCOPE:EPOCH:SEGMENT:N    a segment's Nth chunk, which never changes
//	PREFIX:FORMAT:SCOPE:upload             held by the worker that sends a large segment
//
// Every read is of a known length, so a key that has been evicted is never taken for a member that is not there.
// No command names two keys, so a cluster spreads a map over all its nodes.
package shared

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/starload/starload/plugins/lookup/kept"
	"github.com/starload/starload/plugins/lookup/segment"
	"github.com/starload/starload/sdk"
)

const (
	// chunkSize leaves room for Redis's header within a size that its allocator has.
	chunkSize = 2<<20 - 64
	// lifetime is how long a map that nobody uses stays.
	lifetime = 7 * 24 * time.Hour
	// pingEvery is how often a Redis that has failed is tried again.
	pingEvery    = 500 * time.Millisecond
	longestPause = time.Minute
)

var (
	quiet   sync.Once
	errDown = errors.New("no answer from Redis")
)

// NewMap returns a key map whose shelf is in Redis. Its files are in dir, or else the system's temporary folder.
func NewMap(env sdk.Env, s Settings, dir string) (*kept.Map, error) {
	client, err := s.connect(env)
	if err != nil {
		return nil, fmt.Errorf("redis: %w", err)
	}
	if dir != "" {
		dir = env.Path(dir)
	}
	life, end := context.WithCancel(context.Background())
	return &kept.Map{
		Shelf: &shelf{client: client, prefix: s.Prefix, log: env.Log, life: life, end: end},
		Dir:   dir, Log: env.Log,
	}, nil
}

// shelf is a [kept.Shelf]. All its errors are marked to be retried, but for those of local files.
type shelf struct {
	client redis.UniversalClient
	prefix string
	log    *slog.Logger
	life   context.Context
	end    context.CancelFunc
	down   atomic.Bool // nothing waits for Redis until a ping gets through

	pause     time.Duration // before the last outage's first ping
	recovered time.Time

	scope    string // how the scope's keys begin
	manifest kept.Manifest
	uploads
}

// remote is the segments of one epoch.
type remote struct {
	*shelf
	prefix string
}

func (s *shelf) epoch(epoch string) remote { return remote{s, s.scope + epoch + ":"} }

func (r remote) key(id string, chunk int64) string {
	return r.prefix + id + ":" + strconv.FormatInt(chunk, 10)
}

func chunks(info segment.Info) int64 { return (info.Length() + chunkSize - 1) / chunkSize }

// pipeline sends some commands in one round trip.
func (s *shelf) pipeline(ctx context.Context, add func(redis.Pipeliner)) error {
	if s.down.Load() {
		return sdk.Retry(errDown)
	}
	pipe := s.client.Pipeline()
	add(pipe)
	commands, err := pipe.Exec(ctx)
	for _, command := range commands {
		if errors.Is(err, redis.Nil) || err == nil {
			err = command.Err()
		}
	}
	if errors.Is(err, redis.Nil) {
		return nil
	}
	return s.failed(ctx, err)
}

func (s *shelf) failed(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	if !redis.IsOOMError(err) && !s.down.Swap(true) {
		s.log.Warn("going on without Redis until it answers", "error", err)
		go s.await()
	}
	return sdk.Retry(fmt.Errorf("redis: %w", err))
}

// await ends an outage. A Redis that answers a ping and then fails again is given longer each time.
func (s *shelf) await() {
	if time.Since(s.recovered) > longestPause {
		s.pause = 0
	}
	s.pause = min(max(2*s.pause, pingEvery), longestPause)
	for pause := s.pause; ; pause = pingEvery {
		select {
		case <-s.life.Done():
			return
		case <-time.After(pause):
		}
		if s.Probe(s.life) == nil {
			s.log.Info("Redis answers again")
			s.recovered = time.Now()
			s.down.Store(false)
			return
		}
	}
}

func (s *shelf) Probe(ctx context.Context) error {
	if err := s.eachPrimary(ctx, func(ctx context.Context, node redis.Cmdable) error { return node.Ping(ctx).Err() }); err != nil {
		return fmt.Errorf("redis: %w", err)
	}
	return nil
}

func (s *shelf) eachPrimary(ctx context.Context, do func(context.Context, redis.Cmdable) error) error {
	cluster, ok := s.client.(*redis.ClusterClient)
	if !ok {
		return do(ctx, s.client)
	}
	err := cluster.ForEachMaster(ctx, func(ctx context.Context, node *redis.Client) error { return do(ctx, node) })
	if err != nil {
		cluster.ReloadState(ctx) // a replica may have taken over
	}
	return err
}

func (s *shelf) Manifest(ctx context.Context, scope string) (kept.Manifest, bool) {
	s.scope = s.prefix + ":" + segment.Format + ":" + scope + ":"
	var get *redis.StringCmd
	if s.pipeline(ctx, func(pipe redis.Pipeliner) { get = pipe.Get(ctx, s.scope+"manifest") }) != nil {
		return kept.Manifest{}, false
	}
	s.manifest = decode(get.Val())
	return s.manifest, true
}

func decode(text string) (manifest kept.Manifest) {
	if json.Unmarshal([]byte(text), &manifest) != nil {
		return kept.Manifest{}
	}
	return manifest
}

func (s *shelf) Open(ctx context.Context, info segment.Info) (*segment.Segment, error) {
	r := s.epoch(s.manifest.State.Epoch)
	if info.Length() > segment.Small { // a small one is read at once
		if missing, err := r.expire(ctx, []segment.Info{info}, lifetime); err != nil {
			return nil, err
		} else if len(missing) > 0 {
			return nil, sdk.Retry(kept.ErrLost)
		}
	}
	return segment.InRemote(ctx, info, r)
}

// expire sets how long segments are to stay, and returns the indexes of those that are not whole.
func (r remote) expire(ctx context.Context, infos []segment.Info, after time.Duration) (missing []int, err error) {
	found := make([][]*redis.BoolCmd, len(infos))
	err = r.pipeline(ctx, func(pipe redis.Pipeliner) {
		for i, info := range infos {
			for chunk := range chunks(info) {
				found[i] = append(found[i], pipe.Expire(ctx, r.key(info.ID, chunk), after))
			}
		}
	})
	for i, commands := range found {
		for _, command := range commands {
			if !command.Val() {
				missing = append(missing, i)
				break
			}
		}
	}
	return missing, err
}

func (r remote) Read(ctx context.Context, spans []segment.Span) ([][]byte, error) {
	commands := make([]*redis.StringCmd, 0, len(spans))
	err := r.pipeline(ctx, func(pipe redis.Pipeliner) {
		var key string
		var of *segment.Segment
		var last int64
		for _, span := range spans {
			for chunk := span.From / chunkSize; chunk*chunkSize < span.To; chunk++ {
				if span.Segment != of || chunk != last {
					key, of, last = r.key(span.Segment.ID, chunk), span.Segment, chunk
				}
				at := chunk * chunkSize
				commands = append(commands, pipe.GetRange(ctx, key, max(span.From-at, 0), min(span.To-at, chunkSize)-1))
			}
		}
	})
	if err != nil {
		return nil, err
	}
	parts := make([][]byte, len(spans))
	for i, span := range spans {
		count := (span.To-1)/chunkSize - span.From/chunkSize + 1
		if parts[i], _ = commands[0].Bytes(); count > 1 {
			parts[i] = make([]byte, 0, span.To-span.From)
			for _, command := range commands[:count] {
				parts[i] = append(parts[i], command.Val()...)
			}
		}
		if commands = commands[count:]; int64(len(parts[i])) != span.To-span.From {
			return nil, sdk.Retry(kept.ErrLost)
		}
	}
	return parts, nil
}

func (s *shelf) Close() error {
	s.end()
	return s.client.Close()
}
