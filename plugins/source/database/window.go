package database

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/starload/starload/sdk"
)

// entry stands for a row that has been loaded. Identical rows have an entry each.
type entry struct {
	key    int64 // see [cursor.keys]
	digest uint64
}

// window holds the loaded rows that the next read will meet again: those at or above the floor.
//
// It is stored in pages, a position each, in the order of loading. A checkpoint writes only the pages that it has
// added to, so its cost follows the rows that it brings and not the size of the window.
type window struct {
	pages []*page
	next  int // the number of the next page
}

type page struct {
	number  int
	entries []entry
	stored  int  // entries in its position, which may include some below the floor
	dirty   bool // its position is out of date
}

const (
	pagePrefix  = "seen."
	pageEntries = 2048
)

func loadWindow(positions sdk.Positions, floor int64) (*window, error) {
	w := &window{}
	for name, text := range positions {
		digits, ok := strings.CutPrefix(name, pagePrefix)
		if !ok {
			continue
		}
		number, err := strconv.Atoi(digits)
		entries, whole := decodeEntries(text)
		if err != nil || !whole {
			return nil, fmt.Errorf("%s is malformed", name)
		}
		w.pages, w.next = append(w.pages, &page{number: number, entries: entries, stored: len(entries)}), max(w.next, number+1)
	}
	slices.SortFunc(w.pages, func(a, b *page) int { return a.number - b.number })
	w.expire(floor)
	return w, nil
}

func (w *window) entries() (all []entry) {
	for _, p := range w.pages {
		all = append(all, p.entries...)
	}
	return all
}

func (w *window) add(e entry) {
	if len(w.pages) == 0 || len(w.pages[len(w.pages)-1].entries) >= pageEntries {
		w.pages, w.next = append(w.pages, &page{number: w.next}), w.next+1
	}
	last := w.pages[len(w.pages)-1]
	last.entries, last.dirty = append(last.entries, e), true
}

// expire drops the entries below the floor. They do no harm in a stored page, until they are most of it.
func (w *window) expire(floor int64) {
	for _, p := range w.pages {
		p.entries = slices.DeleteFunc(p.entries, func(e entry) bool { return e.key < floor })
		p.dirty = p.dirty || 2*len(p.entries) < p.stored
	}
	w.pages = slices.DeleteFunc(w.pages, func(p *page) bool { return len(p.entries) == 0 && p.stored == 0 })
}

// forget drops so many entries of each digest, and counts them off.
func (w *window) forget(counts map[uint64]int32) {
	if len(counts) == 0 {
		return
	}
	for _, p := range w.pages {
		p.entries = slices.DeleteFunc(p.entries, func(e entry) bool {
			found := countOff(counts, e.digest)
			p.dirty = p.dirty || found
			return found
		})
	}
}

// countOff takes one from a digest's count, if it has any. No count is left at zero.
func countOff(counts map[uint64]int32, digest uint64) bool {
	n := counts[digest]
	if n > 1 {
		counts[digest] = n - 1
	} else if n == 1 {
		delete(counts, digest)
	}
	return n > 0
}

func (w *window) clear() {
	for _, p := range w.pages {
		p.entries, p.dirty = nil, true
	}
}

// save returns the positions that have to move.
func (w *window) save() sdk.Positions {
	moved := sdk.Positions{}
	for _, p := range w.pages {
		if p.dirty {
			moved[pagePrefix+strconv.Itoa(p.number)] = encodeEntries(p.entries)
			p.stored, p.dirty = len(p.entries), false
		}
	}
	return moved
}

// encodeEntries writes each entry as its key's distance from the one before, and its digest.
func encodeEntries(entries []entry) string {
	var data []byte
	var key int64
	for _, e := range entries {
		data, key = binary.LittleEndian.AppendUint64(binary.AppendVarint(data, e.key-key), e.digest), e.key
	}
	return base64.RawStdEncoding.EncodeToString(data)
}

func decodeEntries(text string) (entries []entry, whole bool) {
	data, err := base64.RawStdEncoding.DecodeString(text)
	var key int64
	for len(data) > 0 {
		distance, size := binary.Varint(data)
		if size <= 0 || len(data) < size+8 {
			return nil, false
		}
		key += distance
		entries, data = append(entries, entry{key, binary.LittleEndian.Uint64(data[size:])}), data[size+8:]
	}
	return entries, err == nil
}
