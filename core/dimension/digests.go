package dimension

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/core/surrogate"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// A digestTable has room in memory for four million keys in a row, in 64 MB.
const (
	pageDigests = 256
	pageBytes   = 16 * pageDigests
	memoryPages = 16 << 10
)

// digestTable holds a digest for each surrogate key, the zero one until it is set. Pages that do not fit in memory go
// to a temporary file. Between snapshots the warehouse holds them, a page to a row.
type digestTable struct {
	slots   [memoryPages]*digestPage // a page can be in one slot only
	changed surrogate.Set            // the pages that differ from the warehouse's

	file    *os.File
	spilled map[int64]int64 // by page, its offset in the file
	err     error           // after which the digests mean nothing
}

type digestPage struct {
	number int64
	dirty  bool // it differs from the file's
	bytes  [pageBytes]byte
}

func newDigestTable() *digestTable {
	return &digestTable{changed: surrogate.Set{}, spilled: map[int64]int64{}}
}

func (t *digestTable) get(key int64) naturalkey.ID {
	at := t.page(key / pageDigests).bytes[16*(key%pageDigests):]
	return naturalkey.ID{Hi: binary.BigEndian.Uint64(at), Lo: binary.BigEndian.Uint64(at[8:])}
}

func (t *digestTable) set(key int64, digest naturalkey.ID) {
	if t.get(key) == digest {
		return
	}
	p := t.page(key / pageDigests)
	at := p.bytes[16*(key%pageDigests):]
	binary.BigEndian.PutUint64(at, digest.Hi)
	binary.BigEndian.PutUint64(at[8:], digest.Lo)
	p.dirty = true
	t.changed.Add(p.number)
}

func (t *digestTable) page(number int64) *digestPage {
	slot := &t.slots[number%memoryPages]
	if *slot == nil {
		*slot = &digestPage{number: number}
	} else if (*slot).number != number && t.err == nil {
		if err := t.swap(*slot, number); err != nil {
			t.err = fmt.Errorf("keep a snapshot's digests in a temporary file: %w", err)
		}
	}
	return *slot
}

// swap makes p hold another page.
func (t *digestTable) swap(p *digestPage, number int64) (err error) {
	if t.file == nil {
		if t.file, err = os.CreateTemp("", "starload-digests-"); err != nil {
			return err
		}
		_ = os.Remove(t.file.Name()) // where an open file can go, a crash leaves nothing
	}
	if p.dirty {
		if _, has := t.spilled[p.number]; !has {
			t.spilled[p.number] = int64(len(t.spilled)) * pageBytes
		}
		if _, err := t.file.WriteAt(p.bytes[:], t.spilled[p.number]); err != nil {
			return err
		}
	}
	*p = digestPage{number: number}
	if offset, has := t.spilled[number]; has {
		_, err = t.file.ReadAt(p.bytes[:], offset)
	}
	return err
}

func (t *digestTable) close() {
	if t.file != nil {
		_ = errors.Join(t.file.Close(), os.Remove(t.file.Name())) // it holds nothing that is wanted
	}
}

func (t *digestTable) load(ctx context.Context, tx sdk.Tx, table string) error {
	return tx.Scan(ctx, table, schema.DigestFields, sdk.Filter{}, func(batch arrow.RecordBatch) error {
		numbers, pages := column.View(batch.Column(0)), column.View(batch.Column(1))
		for i := range numbers.Len() {
			p := t.page(numbers.Int(i))
			p.dirty = copy(p.bytes[:], pages.Bytes(i)) > 0
		}
		return t.err
	})
}

func (t *digestTable) save(ctx context.Context, tx sdk.Tx, table string) error {
	for changed := range t.changed.Chunks(groupSize) {
		if _, err := tx.Delete(ctx, table, sdk.Having(schema.DigestFields[0].Name, changed)); err != nil {
			return err
		}
		for numbers := range slices.Chunk(changed, 1024) {
			pages := column.NewBuilder(column.Bytes.Type(), len(numbers))
			pages.Reserve(len(numbers) * pageBytes)
			for _, number := range numbers {
				pages.AppendBytes(t.page(number).bytes[:])
			}
			if err := tx.Append(ctx, table, column.Record(schema.DigestFields, column.Ints(column.BigInt, numbers...), pages.Finish())); err != nil {
				return err
			}
		}
	}
	return t.err
}
