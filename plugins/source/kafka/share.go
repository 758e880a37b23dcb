package kafka

import (
	"log/slog"
	"slices"
	"time"
)

// share decides which partitions a worker reads.
type share struct {
	// alone says that the group was empty, and has given no term yet. Brokers hold a new group's first term back for
	// some seconds, and meanwhile there is nobody to leave a partition to.
	alone    bool
	term     *term // nil between terms
	patience time.Duration
	log      *slog.Logger

	others map[int32]watch
}

// watch is what has been seen of a partition that the group did not give this worker.
type watch struct {
	offset  int64
	since   time.Time // it has stood at offset with messages waiting
	adopted bool
}

func (s *share) begin(t *term) {
	s.alone, s.term, s.others = false, t, nil
	s.log.Debug("the group has divided the partitions", "mine", t.partitions)
}

// ended is closed when the group wants the term's partitions back.
func (s *share) ended() <-chan struct{} {
	if s.term == nil {
		return nil
	}
	return s.term.ended
}

func (s *share) over() bool {
	select {
	case <-s.ended():
		return true
	default:
		return false
	}
}

// release lets the group divide the partitions anew.
func (s *share) release() {
	if s.term != nil {
		close(s.term.released)
		s.term, s.others = nil, nil
	}
}

// partitions returns those to read, in order, given each one's stored position and end. It adopts the ones that have
// stood still for too long: their worker cannot reach their broker, or fills another warehouse, or the group is down.
func (s *share) partitions(next, ends []int64) (mine []int32) {
	if s.others == nil {
		s.others = map[int32]watch{}
	}
	for p := range int32(len(next)) {
		if s.alone || s.term != nil && slices.Contains(s.term.partitions, p) {
			mine = append(mine, p)
			continue
		}
		w := s.others[p]
		switch {
		case w.adopted:
		case next[p] >= ends[p]:
			w = watch{}
		case w.since.IsZero() || w.offset != next[p]:
			w = watch{offset: next[p], since: time.Now()}
		case time.Since(w.since) >= s.patience:
			w.adopted = true
			s.log.Warn("reading a partition that no worker is loading; does one hang, or does another warehouse use this group?", "partition", p)
		}
		if s.others[p] = w; w.adopted {
			mine = append(mine, p)
		}
	}
	return mine
}
