package dimension

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"github.com/starload/starload/core/naturalkey"
)

// A digestTable has room in memory for four million keys in a row, in 64 MB.
const (
	pageDigests = 256
	memoryPages = 16 << 10
)

// digestTable holds a digest for each surrogate key, the zero one until it is set. Pages that do not fit in memory go
// to a temporary file. The zero value is empty.
type digestTable struct {
	slots   [memoryPages]*digestPage // a page can be in one slot only
	file    *os.File
	spilled map[int64]int64 // by page, its offset in the file
	err     error           // after which the digests mean nothing
}

type digestPage struct {
	number  int64
	dirty   bool
	digests [pageDigests]naturalkey.ID
}

func (p *digestPage) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&p.digests)), unsafe.Sizeof(p.digests))
}

func (t *digestTable) get(key int64) naturalkey.ID {
	return t.page(key / pageDigests).digests[key%pageDigests]
}

func (t *digestTable) set(key int64, digest naturalkey.ID) {
	if p := t.page(key / pageDigests); p.digests[key%pageDigests] != digest {
		p.digests[key%pageDigests], p.dirty = digest, true
	}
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
		t.spilled = map[int64]int64{}
		_ = os.Remove(t.file.Name()) // where an open file can go, a crash leaves nothing
	}
	if p.dirty {
		if _, has := t.spilled[p.number]; !has {
			t.spilled[p.number] = int64(len(t.spilled) * len(p.bytes()))
		}
		if _, err := t.file.WriteAt(p.bytes(), t.spilled[p.number]); err != nil {
			return err
		}
	}
	*p = digestPage{number: number}
	if offset, has := t.spilled[number]; has {
		_, err = t.file.ReadAt(p.bytes(), offset)
	}
	return err
}

func (t *digestTable) close() {
	if t.file != nil {
		_ = errors.Join(t.file.Close(), os.Remove(t.file.Name())) // it holds nothing that is wanted
	}
}
