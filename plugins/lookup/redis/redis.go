// Package redis is the key map that lies in Redis, behind a local cache of fixed size.
//
// What Redis does not hold yet, or cannot hold, stays in local temporary files, so that the answers and the bound on
// memory are the same without it.
package redis

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/plugins/lookup/kept"
	"github.com/starload/starload/plugins/lookup/segment"
	"github.com/starload/starload/plugins/lookup/shared"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

// Settings are the plugin's settings.
type Settings struct {
	Cache int              `default:"1000000" help:"how many versions the local cache holds, at 40 bytes each"`
	Path  string           `help:"a folder for what Redis does not hold; by default the system's temporary one"`
	Redis *shared.Settings `help:"where Redis is; by default as the pipeline's own redis says"`
}

// Validate implements the method that package settings describes.
func (s Settings) Validate() (problems []settings.Problem) {
	if s.Cache < 1 || s.Cache > 1<<30 {
		problems = append(problems, settings.Problem{Path: []string{"cache"}, Message: "must be from 1 to 1073741824"})
	}
	if s.Redis == nil {
		problems = append(problems, settings.Problem{Message: "needs a Redis; add `redis: {url: redis://host:6379}` at the top of the pipeline"})
	}
	return problems
}

// Plugin describes the key map.
func Plugin() sdk.Plugin {
	return sdk.NewLookup("redis", "keeps a dimension's keys in Redis, behind a local cache", open)
}

type keyMap struct {
	*kept.Map
	cache *cache
}

func open(_ context.Context, env sdk.Env, s Settings) (sdk.KeyMap, error) {
	stored, err := shared.NewMap(env, *s.Redis, s.Path)
	if err != nil {
		return nil, err
	}
	m := keyMap{stored, &cache{size: s.Cache}}
	stored.Replay = m.replay
	return m, nil
}

func (m keyMap) Apply(ctx context.Context, versions sdk.KeyVersions) error {
	m.cache.forget(column.View(versions.NaturalKeys))
	return m.Map.Apply(ctx, versions)
}

func (m keyMap) replay(ctx context.Context, segments []*segment.Segment, afresh bool) error {
	if afresh {
		clear(m.cache.tags)
		return nil
	}
	for _, s := range segments {
		err := s.Replay(ctx, func(versions sdk.KeyVersions) error {
			m.cache.forget(column.View(versions.NaturalKeys))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (m keyMap) Resolve(ctx context.Context, naturalKeys, times arrow.Array) ([]int64, error) {
	v, timeOf := column.View(naturalKeys), kept.Times(times)
	ids, keys := idsOf(v), make([]int64, v.Len())
	misses := m.cache.get(v, ids, timeOf, keys)
	learned := make([]answer, 0, len(misses))
	err := m.Find(ctx, v, misses, func(row int, h segment.History) {
		a := answerAt(ids[row], h, timeOf(row))
		if keys[row] = a.key; len(learned) == 0 || learned[len(learned)-1] != a {
			learned = append(learned, a)
		}
	})
	m.cache.put(learned)
	return keys, err
}

func (m keyMap) Size(ctx context.Context) (members, bytes int64, err error) {
	members, bytes, err = m.Map.Size(ctx)
	return members, bytes + m.cache.bytes(), err
}
