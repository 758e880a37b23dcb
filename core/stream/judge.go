package stream

import (
	"context"
	"fmt"
	"log/slog"
)

const (
	// alwaysSetAside is the number of bad rows that max_rejects never objects to.
	alwaysSetAside = 100
	// recentRows is about how many of a stream's latest rows max_rejects is measured over.
	recentRows = 100_000
)

// judge refuses a load that has too many bad rows. A file is judged alone, and a stream by its latest rows.
func (f *feed) judge(load *Load) error {
	if load.replayed != nil {
		return nil
	}
	counts, whole := load.counts, load.Whole || f.snapshots()
	if !whole {
		counts.Add(f.recent)
	}
	first := load.firstBad.Position + ": " + load.firstBad.Reason
	switch {
	case load.counts.Rejected == 0:
	case whole && counts.Rejected == counts.Read:
		return fmt.Errorf("%s is refused because no row of it is good (max_rejects); the first is %s", load.Name, first)
	case counts.Rejected > alwaysSetAside && float64(counts.Rejected) > f.Stream.MaxRejects*float64(counts.Read):
		return fmt.Errorf("%s is refused because %d of %d rows are bad, over the %.4g%% of max_rejects; "+
			"mend the rows or the pipeline, or raise max_rejects to set them aside; the first is %s",
			load.Name, counts.Rejected, counts.Read, 100*f.Stream.MaxRejects, first)
	}
	if !whole {
		for f.recent = counts; f.recent.Read > recentRows; {
			f.recent.Read, f.recent.Rejected = f.recent.Read/2, f.recent.Rejected/2
		}
	}
	return nil
}

// report logs committed loads.
func (f *feed) report(loads []*Load) {
	for _, load := range loads {
		level := slog.LevelDebug
		if load.Whole && len(loads) == 1 {
			level = slog.LevelInfo
		}
		f.Env.Log.Log(context.Background(), level, "loaded", "input", load.Name, "rows", load.counts.Read)
		if load.counts.Rejected > 0 {
			f.Env.Log.Warn("set bad rows aside in _starload_rejects", "rows", load.counts.Rejected,
				"first", load.firstBad.Position+": "+load.firstBad.Reason)
		}
	}
	if len(loads) > 1 && loads[0].Whole {
		f.Env.Log.Info("loaded", "inputs", len(loads), "from", loads[0].Name, "to", loads[len(loads)-1].Name)
	}
}
