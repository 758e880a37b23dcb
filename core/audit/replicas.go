package audit

import (
	"context"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
)

// The checks that a run cannot pass by its own work, since they wait on other pipelines.
const (
	replicaFollows = "the replica is on its manager's release"
	replicasFollow = "replicas are on its release"
)

// OfOthers reports whether the result depends on how far other pipelines have come.
func (r Result) OfOthers() bool { return r.Check == replicaFollows || r.Check == replicasFollow }

// copies checks that replicas are on their manager's release, as far as this warehouse has been told.
func (a *audit) copies(ctx context.Context, d *pipeline.Dimension) error {
	if !d.IsReplica() && len(d.Providers) == 0 {
		return nil
	}
	head, err := ledger.ReadHead(ctx, a.tx, d.Table)
	if err != nil {
		return err
	}
	var behind faults
	if !d.IsReplica() {
		providers, err := ledger.Providers(ctx, a.tx, d.Table)
		for _, name := range d.Providers {
			if p := providers[name]; p.Release != head.Release {
				behind.add("%s has acknowledged release %d, and this is release %d", name, p.Release, head.Release)
			}
		}
		a.report(d.Table, replicasFollow, behind)
		return err
	}
	replica, err := ledger.ReadReplica(ctx, a.tx, d.Table)
	switch {
	case replica.Heard > replica.Whole:
		behind.add("it has release %d, and a later publication is incomplete or follows one that is missing", head.Release)
	case replica.Whole > replica.Change:
		behind.add("it shows release %d, and %s holds back release %d", head.Release, d.Manager, replica.Received)
	case replica.Change == 0:
		behind.add("nothing has come from %s", d.Manager)
	}
	a.report(d.Table, replicaFollows, behind)
	return err
}
