package csv

import "encoding/binary"

const blockSize = 64

// block has a bit for each of blockSize bytes.
type block struct {
	delimiters uint64
	lineEnds   uint64 // CR or LF
	quotes     uint64
}

// classifyWords fills blocks from as many bytes of data, eight at a time.
func classifyWords(blocks []block, data []byte, delimiter, quote byte) {
	for i := range blocks {
		var b block
		for at := 0; at < blockSize; at += 8 {
			word := binary.LittleEndian.Uint64(data[i*blockSize+at:])
			b.delimiters |= gather(equal(word, delimiter)) << at
			b.lineEnds |= gather(equal(word, '\n')|equal(word, '\r')) << at
			b.quotes |= gather(equal(word, quote)) << at
		}
		blocks[i] = b
	}
}

// equal sets the top bit of each byte of word that is char, and clears the rest.
func equal(word uint64, char byte) uint64 {
	const ones, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	word ^= ones * uint64(char)
	return ^(word&low + low | word | low)
}

// gather packs the top bits of eight bytes into one.
func gather(tops uint64) uint64 { return tops * 0x0002040810204081 >> 56 }
