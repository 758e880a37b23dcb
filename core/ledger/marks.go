package ledger

import (
	"context"
	"crypto/rand"

	"github.com/starload/starload/sdk"
)

// Mark is a state that a dimension has been in. A change number alone does not name one: a warehouse that was restored
// from a backup, or copied, reaches the same numbers with other rows. So each change gets a random stamp, and a cache
// is trusted only if the warehouse has its mark.
type Mark struct {
	Table   string `column:"table_name"`
	Epoch   string `column:"epoch"`
	Change  int64  `column:"change"`
	Stamp   string `column:"stamp"`
	NextKey int64  `column:"next_key"`
}

var marks = define[Mark]("marks", nil, []string{"table_name", "change"})

// keptMarks is how many changes a cache may fall behind and still catch up.
const keptMarks = 1 << 20

// Mark returns the state that the head stands at.
func (h Head) Mark() Mark { return Mark{h.Table, h.Epoch, h.Change, h.Stamp, h.NextKey} }

// NewEpoch returns a value for [Head.Epoch].
func NewEpoch() string { return rand.Text() }

// Stamp names the change that a head has been advanced to. It comes last before [WriteHead].
func Stamp(ctx context.Context, tx sdk.Tx, head *Head) error {
	head.Stamp = rand.Text()
	if head.Change%1024 == 0 {
		old := marks.compared("change", sdk.Below, Mark{Table: head.Table, Change: head.Change - keptMarks})
		if _, err := tx.Delete(ctx, marks.Name, old); err != nil {
			return err
		}
	}
	return marks.add(ctx, tx, head.Mark())
}

// FindMark returns the mark of a change in the head's epoch, if the dimension went through it with that stamp.
func FindMark(ctx context.Context, tx sdk.Tx, head Head, change int64, stamp string) (Mark, bool, error) {
	if change == head.Change {
		return head.Mark(), stamp == head.Stamp, nil
	}
	wanted := []Mark{{Table: head.Table, Epoch: head.Epoch, Change: change, Stamp: stamp}}
	found, err := marks.scan(ctx, tx, marks.like(wanted, "table_name", "change", "epoch", "stamp"))
	if len(found) == 0 {
		return Mark{}, false, err
	}
	return found[0], true, err
}
