package csv

import (
	"bytes"
	"math"
	"math/bits"
	"slices"

	"github.com/starload/starload/plugins/format"
)

// syntax is the punctuation of one file.
//
// A quote opens a field only at the field's start; elsewhere outside quotes it is an ordinary character, as in
// 5" nail. Inside quotes any quote closes them, and one that follows at once opens them again, which is how two stand
// for one. CR and LF each end a record, so CRLF leaves an empty one behind, which is dropped like any other.
type syntax struct {
	delimiter byte
	quote     byte
	padded    bool // a space follows each delimiter
}

// noQuote never occurs in UTF-8.
const noQuote = 0xff

// walker finds the delimiters and line ends that lie outside quotes, in data that starts with a record.
type walker struct {
	syntax
	data   []byte
	at     int
	blocks [64]block

	// What the last byte means for the next block:
	inside uint64 // all ones if it is inside quotes
	broke  uint64 // one if it ends a field
	closed uint64 // one if it closes quotes

	multiline bool // some line end was inside quotes
}

func (s syntax) walk(data []byte) walker { return walker{syntax: s, data: data, broke: 1} }

// next returns some blocks and the place of their first byte. In them, quotes marks each byte that follows a closing
// quote without ending the field.
func (w *walker) next() (blocks []block, start int) {
	start = w.at
	if rest := w.data[start:]; len(rest) >= blockSize {
		blocks = w.blocks[:min(len(rest)/blockSize, len(w.blocks))]
		classify(blocks, rest, w.delimiter, w.quote)
	} else {
		var last [blockSize]byte
		copy(last[:], rest)
		blocks = w.blocks[:1]
		classify(blocks, last[:], w.delimiter, w.quote)
	}
	for i := range blocks {
		b := &blocks[i]
		breaks := b.delimiters | b.lineEnds
		if b.quotes|w.inside|w.closed != 0 {
			w.mask(b, start+i*blockSize)
		}
		w.broke = breaks >> 63
	}
	w.at += len(blocks) * blockSize
	return blocks, start
}

// mask clears what lies inside quotes. It supposes that each quote opens or closes, and drops the first that cannot
// open until none is left.
func (w *walker) mask(b *block, at int) {
	quotes, breaks := b.quotes, b.delimiters|b.lineEnds
	starts := breaks<<1 | w.broke
	for {
		inside := runningParity(quotes) ^ w.inside
		closing := quotes &^ inside
		afterClosing := closing<<1 | w.closed
		stray := quotes & inside &^ (starts | afterClosing)
		if stray == 0 {
			w.multiline = w.multiline || b.lineEnds&inside != 0
			*b = block{b.delimiters &^ inside, b.lineEnds &^ inside, afterClosing &^ breaks}
			w.inside, w.closed = -(inside >> 63), closing>>63
			return
		}
		if i := at + bits.TrailingZeros64(stray); w.padded && i > 1 && w.data[i-1] == ' ' && w.data[i-2] == w.delimiter {
			starts |= stray & -stray
		} else {
			quotes &^= stray & -stray
		}
	}
}

// runningParity sets each bit at or below which an odd number of bits are set.
func runningParity(x uint64) uint64 {
	x ^= x << 1
	x ^= x << 2
	x ^= x << 4
	x ^= x << 8
	x ^= x << 16
	return x ^ x<<32
}

// cut returns the length of the whole records in data.
func (s syntax) cut(data []byte) int {
	if bytes.IndexByte(data, s.quote) < 0 {
		return bytes.LastIndexAny(data, "\r\n") + 1
	}
	end := 0
	for w := s.walk(data); w.at < len(data); {
		blocks, start := w.next()
		for i := len(blocks) - 1; i >= 0; i-- {
			if blocks[i].lineEnds != 0 {
				end = start + i*blockSize + bits.Len64(blocks[i].lineEnds)
				break
			}
		}
	}
	return end
}

// index holds the places of the punctuation in some data.
type index struct {
	breaks   []uint32 // field i lies between breaks i and i+1; the first is -1
	records  []uint32 // for each whole record, the index of its last break
	oddities []uint32 // the bytes that follow a closing quote without ending the field

	multiline bool // some line end is inside quotes
	tooWide   bool // indexing stopped in a record with far too many fields
}

func (x *index) fill(s syntax, data []byte) {
	*x = index{breaks: append(x.breaks[:0], math.MaxUint32), records: x.records[:0], oddities: x.oddities[:0]}
	w := s.walk(data)
	for w.at < len(data) && !x.tooWide {
		x.add(w.next())
		x.tooWide = len(x.breaks)-x.unfinished() > format.MaxColumns
	}
	x.multiline = w.multiline
}

// unfinished returns the index of the break that follows the last whole record.
func (x *index) unfinished() int {
	if len(x.records) == 0 {
		return 0
	}
	return int(x.records[len(x.records)-1])
}

func (x *index) add(blocks []block, start int) {
	n := len(x.breaks)
	breaks := slices.Grow(x.breaks, len(blocks)*blockSize+8)
	breaks = breaks[:cap(breaks)]
	at := uint32(start)
	for _, b := range blocks {
		all := b.delimiters | b.lineEnds
		for ends := b.lineEnds; ends != 0; ends &= ends - 1 {
			x.records = append(x.records, uint32(n+bits.OnesCount64(all&(ends&-ends-1))))
		}
		for odd := b.quotes; odd != 0; odd &= odd - 1 {
			x.oddities = append(x.oddities, at+uint32(bits.TrailingZeros64(odd)))
		}
		// Eight at a time, needed or not: a loop whose length varies would be mispredicted in every block.
		i := n
		for n += bits.OnesCount64(all); i < n; i += 8 {
			out := (*[8]uint32)(breaks[i : i+8])
			out[0], all = at+uint32(bits.TrailingZeros64(all)), all&(all-1)
			out[1], all = at+uint32(bits.TrailingZeros64(all)), all&(all-1)
			out[2], all = at+uint32(bits.TrailingZeros64(all)), all&(all-1)
			out[3], all = at+uint32(bits.TrailingZeros64(all)), all&(all-1)
			out[4], all = at+uint32(bits.TrailingZeros64(all)), all&(all-1)
			out[5], all = at+uint32(bits.TrailingZeros64(all)), all&(all-1)
			out[6], all = at+uint32(bits.TrailingZeros64(all)), all&(all-1)
			out[7], all = at+uint32(bits.TrailingZeros64(all)), all&(all-1)
		}
		at += blockSize
	}
	x.breaks = breaks[:n]
}

// field returns field i as it was written.
func (x *index) field(data []byte, i uint32) []byte { return data[x.breaks[i]+1 : x.breaks[i+1]] }

// appendValue appends the text that a field stands for.
func (s syntax) appendValue(dst, field []byte) []byte {
	if s.padded {
		field = bytes.TrimPrefix(field, []byte{' '})
	}
	if len(field) == 0 || field[0] != s.quote {
		return append(dst, field...)
	}
	for field = field[1:]; ; field = field[1:] {
		text, rest, _ := bytes.Cut(field, []byte{s.quote})
		dst, field = append(dst, text...), rest
		if len(field) == 0 || field[0] != s.quote {
			return append(dst, bytes.TrimRight(field, " ")...)
		}
		dst = append(dst, s.quote)
	}
}
