package file

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// follow takes a step once it has caught up and after each load, and stops when there are none left.
func (f *folder) follow(steps ...func()) error {
	ctx, cancel := context.WithTimeout(f.Context(), time.Minute)
	defer cancel()
	steps = append(steps, cancel)
	f.onCaughtUp = func() {
		f.onCheckpoint = func() { steps[0](); steps = steps[1:] }
		f.onCheckpoint()
	}
	defer func() { f.onCheckpoint = func() {} }()
	f.values["follow"], f.values["poll_every"] = "true", "5ms"
	return f.read(ctx)
}

func TestFollowTakesWholeRecords(t *testing.T) {
	f := newFolder(t, sdk.Append, settings.Values{"path": "in/*"})
	assert.ErrorIs(t, f.follow(
		func() { f.write("in/a.csv", "n\n1\n2") },
		func() { f.add("in/a.csv", "2\n\"3\n") },
		func() { f.write("in/b.jsonl", "{\"n\":4}\n{\"n\"") },
		func() { f.write("in/c.csv", "m"); f.write("in/d.json", `[{"n":5}]`) },
		func() { f.add("in/a.csv", "3\"\n6") },
	), context.Canceled)
	assert.Equal(t, []string{"in/a.csv: [2 1]", "in/a.csv+: [3 22]", "in/b.jsonl: [1 4]", "in/d.json: [1 5]", "in/a.csv+: [4 3\n3]"}, f.loads)

	f.req.Once = true
	f.gives()
	f.values = settings.Values{"path": "in/a.csv"}
	f.gives("in/a.csv+: [6 6]")
}

func TestFollowALongFile(t *testing.T) {
	f := newFolder(t, sdk.Append, settings.Values{"path": "a.csv"})
	long := "n,m\n" + strings.Repeat("1,"+strings.Repeat("x", 1<<10)+"\n", longFile>>10)
	f.write("a.csv", long)
	assert.ErrorIs(t, f.follow(func() { f.add("a.csv", "2,\n") }, func() { f.add("a.csv", "3,\n") }), context.Canceled)
	assert.Equal(t, []string{"a.csv+: [1026 2]", "a.csv+: [1027 3]"}, f.loads[1:])

	f.add("a.csv", "4,\n")
	assert.ErrorContains(t, f.follow(func() { f.write("a.csv", long+"5,\n6,\n7,\n8,\n") }), "on_rewrite")
	assert.Equal(t, []string{"a.csv+: [1028 4]"}, f.loads)
}

func TestFollowSnapshots(t *testing.T) {
	f := newFolder(t, sdk.Snapshot, settings.Values{"path": "a.csv"})
	f.write("a.csv", "n\n1")
	assert.ErrorIs(t, f.follow(func() { f.write("a.csv", "n\n2") }), context.Canceled)
	assert.Equal(t, []string{"a.csv: [2 1]", "a.csv: [2 2]"}, f.loads)
}
