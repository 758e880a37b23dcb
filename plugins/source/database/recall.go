package database

// recall matches the rows of a read with the window as it stood before.
type recall struct {
	entries []entry
	unmet   map[uint64]int32 // by digest, the loaded rows that the read has not met yet
	groups  map[int64]group  // by key
	gained  map[int64]bool   // the keys of groups that have new rows
}

// group is the loaded rows of one key.
type group struct {
	rows   int
	digest uint64 // of one of them
}

func newRecall(entries []entry) *recall {
	r := &recall{entries: entries, unmet: make(map[uint64]int32, len(entries)), groups: map[int64]group{}, gained: map[int64]bool{}}
	for _, e := range entries {
		r.unmet[e.digest]++
		r.groups[e.key] = group{r.groups[e.key].rows + 1, e.digest}
	}
	return r
}

// meet reports whether a row has been loaded. Each entry answers for one row.
func (r *recall) meet(digest uint64) bool { return len(r.unmet) > 0 && countOff(r.unmet, digest) }

// gain notes a new row.
func (r *recall) gain(key int64) {
	if len(r.unmet) > 0 && r.groups[key].rows > 0 {
		r.gained[key] = true
	}
}

// lacking returns one of the keys that has unmet rows.
func (r *recall) lacking(keys map[int64]bool) (key int64, found bool) {
	if len(r.unmet) > 0 && len(keys) > 0 {
		for _, e := range r.entries {
			if keys[e.key] && r.unmet[e.digest] > 0 {
				return e.key, true
			}
		}
	}
	return 0, false
}
