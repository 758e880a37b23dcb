package fact

import (
	"context"
	"fmt"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// refuseOvertaken keeps a replayed row from undoing a correction that was read after it. A fact with a sequence needs
// no such guard.
func (p *Provider) refuseOvertaken(ctx context.Context, rows *stream.Rows) error {
	if rows.Load.Replays == 0 || !p.keyed() || p.Sequence != nil || !p.InWarehouse {
		return nil
	}
	fields := p.KeyFields()
	return ledger.Transact(ctx, p.Warehouse, func(tx sdk.Tx) error {
		where := sdk.Matching(column.Record(fields, rows.Values(p.Key)...))
		stored, err := sdk.Scanned(ctx, tx, p.Table, append(fields, p.Fields[len(p.Fields)-1]), where)
		if err != nil || stored.NumRows() == 0 {
			return err
		}
		later, err := ledger.ReadAfter(ctx, tx, p.Table, rows.Load.Replays)
		holders, ids := map[naturalkey.ID]int64{}, column.View(stored.Column(len(fields)))
		for i, key := range naturalkey.Digests(stored.Columns()[:len(fields)], ids.Len()) {
			holders[key] = ids.Int(i)
		}
		for row, key := range naturalkey.Digests(rows.Values(p.Key), rows.Len()) {
			if later[holders[key]] {
				rows.Reject(row, fmt.Sprintf("the later load %d has written its key since; to replace that row, give this one to the source again", holders[key]))
			}
		}
		return err
	})
}
