package conformance

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// version is a row of [sdk.KeyVersions], and probe a lookup with its right answer.
type (
	version struct {
		member     string
		key, start int64
	}
	probe struct {
		member   string
		at, want int64
	}
)

// The nulls of a version or a probe.
const (
	noTime   int64 = 1 << 62
	noMember       = "(null)"
)

func (s Subject) lookupChecks() []Check {
	history := []version{{"a", 3, 30}, {"b", 4, sdk.Beginning}, {"a", 1, 10}, {"a", 2, 20}}
	asOf := []probe{
		{"a", 5, 1}, {"a", 10, 1}, {"a", 19, 1}, {"a", 20, 2}, {"a", sdk.Forever, 3}, {"a", noTime, 3},
		{"b", -1, 4}, {"c", 10, sdk.NoKey}, {noMember, 10, sdk.NoKey},
	}
	resolves := func(name string, probes []probe, batches ...[]version) Check {
		return onInstance(s, name, func(ctx context.Context, keys sdk.KeyMap) error { return applyAndProbe(ctx, keys, probes, batches...) })
	}
	return []Check{
		resolves("resolves as of a time, and nulls", asOf, history),
		resolves("takes versions in any order, and twice", asOf, history[2:], history[:2], history),
		resolves("moves and removes versions", []probe{{"a", 7, 2}, {"a", 10, 1}, {"a", 35, 1}, {"a", noTime, 1}, {"d", 0, sdk.NoKey}},
			history, []version{{"a", 2, 6}, {"a", 3, noTime}, {"d", 9, noTime}}),
		resolves("takes natural keys as bytes, and keys of 64 bits",
			[]probe{{"a\x00", 0, 1}, {"a", 0, 2}, {"\xff\xfe", 0, 1<<63 - 1}, {"A", 0, sdk.NoKey}, {"a\x00\x00", 0, sdk.NoKey}},
			[]version{{"a\x00", 1, 0}, {"a", 2, 0}, {"\xff\xfe", 1<<63 - 1, 0}}),
		resolves("takes empty batches", nil, nil),
		onInstance(s, "takes a batch of 50 MB, and counts its members", checkLargeKeyMap),
		onInstance(s, "resolves side by side", func(ctx context.Context, keys sdk.KeyMap) error {
			if err := applyAndProbe(ctx, keys, nil, history); err != nil {
				return err
			}
			var resolving sync.WaitGroup
			errs := make([]error, len(asOf))
			for i := range errs {
				resolving.Go(func() { errs[i] = applyAndProbe(ctx, keys, asOf[i:]) })
			}
			resolving.Wait()
			return errors.Join(errs...)
		}),
		whenCancelled(s, func(ctx context.Context, keys sdk.KeyMap) error { return applyAndProbe(ctx, keys, asOf, history) }),
		{"if it has a store, shares what is sealed and nothing else", func(ctx context.Context) error {
			env := s.newEnv()
			return using(ctx, s, env, func(writer sdk.KeyMap) error {
				kept, ok := writer.(sdk.KeptKeyMap)
				if !ok {
					return nil
				}
				return using(ctx, s, env, func(reader sdk.KeptKeyMap) error { return checkStore(ctx, kept, reader, history, asOf) })
			})
		}},
	}
}

func checkStore(ctx context.Context, writer, reader sdk.KeptKeyMap, history []version, asOf []probe) error {
	scope := rand.Text()
	if state, err := writer.Stored(ctx, scope); err != nil || state != (sdk.KeyState{}) {
		return errors.Join(err, fmt.Errorf("a new scope has the state %v", state))
	}
	commits := []struct {
		versions []version
		probes   []probe
	}{
		{history, asOf},
		{[]version{{"c", 5, 0}, {"a", 3, noTime}}, []probe{{"c", 0, 5}, {"a", noTime, 2}, {"b", 0, 4}}},
		{[]version{{"a", 2, 6}}, []probe{{"a", 7, 2}, {"a", noTime, 1}}},
	}
	if err := applyAndProbe(ctx, writer, nil, history); err != nil {
		return err
	}
	for i, commit := range commits {
		sealed := sdk.KeyState{Epoch: "first", Change: int64(i + 1), Stamp: rand.Text()}
		if err := writer.Seal(ctx, scope, sealed); err != nil {
			return err
		}
		if i+1 < len(commits) {
			if err := applyAndProbe(ctx, writer, commits[i+1].probes, commits[i+1].versions); err != nil {
				return err
			}
		}
		if state, err := reader.Stored(ctx, scope); err != nil || state != sealed {
			return errors.Join(err, fmt.Errorf("another instance finds the state %v instead of %v", state, sealed))
		}
		if restored, err := reader.Restore(ctx); !restored {
			return errors.Join(err, errors.New("another instance does not restore a state that was just sealed"))
		}
		if err := applyAndProbe(ctx, reader, commit.probes); err != nil {
			return fmt.Errorf("restored to change %d: %w", sealed.Change, err)
		}
	}
	return nil
}

func checkLargeKeyMap(ctx context.Context, keys sdk.KeyMap) error {
	const members = 50_000
	var versions []version
	var probes []probe
	for key := int64(1); key <= members; key++ {
		member := fmt.Sprint(strings.Repeat("x", largeBatch/members), key)
		versions, probes = append(versions, version{member, key, 0}), append(probes, probe{member, noTime, key})
	}
	if err := applyAndProbe(ctx, keys, probes, versions); err != nil {
		return err
	}
	held, _, err := keys.Size(ctx)
	if err == nil && held != members {
		err = fmt.Errorf("it counts %d members of %d", held, members)
	}
	return err
}

func applyAndProbe(ctx context.Context, keys sdk.KeyMap, probes []probe, batches ...[]version) error {
	for _, batch := range batches {
		var surrogates []int64
		for _, v := range batch {
			surrogates = append(surrogates, v.key)
		}
		members, starts := keyColumns(batch, func(v version) (string, int64) { return v.member, v.start })
		if err := keys.Apply(ctx, sdk.KeyVersions{NaturalKeys: members, Keys: column.Ints(column.BigInt, surrogates...), Starts: starts}); err != nil {
			return err
		}
	}
	members, times := keyColumns(probes, func(p probe) (string, int64) { return p.member, p.at })
	timed, err := keys.Resolve(ctx, members, times)
	if err != nil {
		return err
	}
	latest, err := keys.Resolve(ctx, members, nil)
	if err != nil {
		return err
	}
	if len(timed) != len(probes) || len(latest) != len(probes) {
		return fmt.Errorf("it gives %d and %d keys for %d natural keys", len(timed), len(latest), len(probes))
	}
	for i, p := range probes {
		if p.at == noTime && (timed[i] != p.want || latest[i] != p.want) {
			return fmt.Errorf("%.40q resolves to %d with a null time and %d with no times, instead of %d", p.member, timed[i], latest[i], p.want)
		} else if timed[i] != p.want {
			return fmt.Errorf("%.40q at time %d resolves to %d instead of %d", p.member, p.at, timed[i], p.want)
		}
	}
	return nil
}

func keyColumns[T any](rows []T, parts func(T) (string, int64)) (members, times arrow.Array) {
	m, t := column.NewBuilder(column.Bytes.Type(), len(rows)), column.NewBuilder(column.Timestamp.Type(), len(rows))
	for _, row := range rows {
		member, at := parts(row)
		if member == noMember {
			m.AppendNull()
		} else {
			m.AppendText(member)
		}
		if at == noTime {
			t.AppendNull()
		} else {
			t.AppendInt(at)
		}
	}
	return m.Finish(), t.Finish()
}
