package memory

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Loading needs memory too: this much, or half of a limit that is less than twice as much.
const workingMemory = 1 << 30

// pinned is the bytes that all the maps of the process hold.
var pinned atomic.Int64

type limit struct {
	bytes  int64
	source string
}

// systemLimit is the least of the machine's memory and the control group's limit, where those can be known.
var systemLimit = sync.OnceValue(func() limit {
	least := limit{1 << 62, ""}
	for source, find := range map[string]memlimit.Provider{"the machine's memory": memlimit.FromSystem, "the container's limit": memlimit.FromCgroup} {
		if bytes, err := find(); err == nil && bytes > 0 && bytes < uint64(least.bytes) {
			least = limit{int64(bytes), source}
		}
	}
	return least
})

// claim counts a change in the bytes that are pinned, and refuses growth that could get the process killed.
func claim(bytes int64) error {
	total := pinned.Add(bytes)
	if bytes <= 0 {
		return nil
	}
	l := systemLimit()
	if set := debug.SetMemoryLimit(-1); set < l.bytes {
		l = limit{set, "GOMEMLIMIT"}
	}
	room := l.bytes - min(workingMemory, l.bytes/2)
	if total <= room {
		return nil
	}
	pinned.Add(-bytes)
	return fmt.Errorf("the key maps need more than the %d MiB that they may take of %s, %d MiB; give the largest dimension "+
		"`key_map: {plugin: disk}` or `key_map: {plugin: redis}`, or give the process more memory", room>>20, l.source, l.bytes>>20)
}
