package column

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
)

func (c *Converter) parseUUID(text []byte) error {
	if len(text) > 2 && text[0] == '{' && text[len(text)-1] == '}' {
		text = text[1 : len(text)-1]
	}
	if !c.b.appendUUID(text) {
		return errors.New("is not a UUID")
	}
	return nil
}

// appendUUID appends 32 hex digits, with or without the usual hyphens. It reports whether text is that.
func (b *Builder) appendUUID(text []byte) bool {
	le := binary.LittleEndian
	var w, x, y, z uint64
	switch {
	case len(text) == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-':
		w, z = le.Uint64(text), le.Uint64(text[28:36])
		x = uint64(le.Uint32(text[9:13])) | uint64(le.Uint32(text[14:18]))<<32
		y = uint64(le.Uint32(text[19:23])) | uint64(le.Uint32(text[24:28]))<<32
	case len(text) == 32:
		w, x, y, z = le.Uint64(text), le.Uint64(text[8:16]), le.Uint64(text[16:24]), le.Uint64(text[24:32])
	default:
		return false
	}
	if hexDigits(w)&hexDigits(x)&hexDigits(y)&hexDigits(z)&^(w|x|y|z) != 0x80*eachByte {
		return false
	}
	b.data = le.AppendUint64(le.AppendUint64(b.data, unhex(w)|unhex(x)<<32), unhex(y)|unhex(z)<<32)
	b.length++
	return true
}

const eachByte = 0x0101010101010101

// hexDigits sets the top bit of each byte that is a hex digit, in a word of ASCII.
func hexDigits(word uint64) uint64 {
	lower := word | 0x20*eachByte
	digits := (word + (0x80-'0')*eachByte) &^ (word + (0x7f-'9')*eachByte)
	letters := (lower + (0x80-'a')*eachByte) &^ (lower + (0x7f-'f')*eachByte)
	return (digits | letters) & (0x80 * eachByte)
}

// unhex decodes a word of hex digits into four bytes, all at once.
func unhex(word uint64) uint64 {
	nibbles := word&(0x0f*eachByte) + word>>6&eachByte*9
	word = (nibbles<<4 | nibbles>>8) & 0x00ff00ff00ff00ff
	word = (word | word>>8) & 0x0000ffff0000ffff
	return (word | word>>16) & 0xffffffff
}

func appendUUID(dst, id []byte) []byte {
	dst = hex.AppendEncode(dst, id[:4])
	for _, part := range [...][]byte{id[4:6], id[6:8], id[8:10], id[10:]} {
		dst = hex.AppendEncode(append(dst, '-'), part)
	}
	return dst
}
