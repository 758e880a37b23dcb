package memory

// allowance is the garbage that the map may keep. It is what the table leaves of 48 bytes a member with a 20-byte key,
// and 16 for each further version; the more there is, the less often the map is rebuilt.
func (m *keyMap) allowance() int {
	return max(0, m.members*12+(m.versions-m.members)*3/2+cacheLine-len(m.table.buckets)*cacheLine)
}

// passingGarbage is what the map may keep while it is loose: half as much as is live, within bounds.
func (m *keyMap) passingGarbage() int {
	return m.allowance() + min(max((m.arena.end-m.arena.garbage)/2, 1<<20), 64<<20)
}

// settle tidies a loose map. Reads that come side by side all wait for the one that does it.
func (m *keyMap) settle() error {
	if !m.loose.Load() {
		return nil
	}
	m.tidying.Lock()
	defer m.tidying.Unlock()
	if !m.loose.Load() {
		return nil
	}
	err := m.tidy()
	m.loose.Store(err != nil)
	return err
}

// tidy brings the map within its budget.
func (m *keyMap) tidy() error {
	if m.arena.garbage > m.allowance() {
		if err := m.rebuild(m.members, tidyPercent); err != nil {
			return err
		}
	}
	return m.arena.trim(m.allowance() - m.arena.garbage)
}
