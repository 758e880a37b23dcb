package column

import "slices"

// Span is the place of a value in a buffer. An empty one is a null.
type Span struct{ Start, End uint32 }

// ParseCells is [Converter.Parse] for a column of values at once, and many times faster. It does not check text
// again: each cell must satisfy [IsText]. A fault's Row counts from the converter's first value.
func (c *Converter) ParseCells(data []byte, cells []Span) []Fault {
	if kind := c.b.typ.Kind; kind == Text || kind == Bytes {
		c.b.appendCells(data, cells)
		return nil
	}
	var faults []Fault
	for {
		if cells = cells[c.plain(c, data, cells):]; len(cells) == 0 {
			return faults
		}
		if cell := cells[0]; cell.Start == cell.End {
			c.b.AppendNull()
		} else if err := c.parseSpelled(data[cell.Start:cell.End]); err != nil {
			faults = append(faults, Fault{c.Len() - 1, err})
		}
		cells = cells[1:]
	}
}

// plainParser appends cells for as long as they are spelled as programs spell them, and counts them. The parser for
// all spellings gives the same value for each.
type plainParser func(c *Converter, data []byte, cells []Span) int

func plainParserOf(t Type, d Dialect) plainParser {
	switch {
	case t.Kind.IsInteger():
		return (*Converter).plainInts
	case t.Kind == Decimal && t.Scale <= plainDigits:
		return (*Converter).plainDecimals
	case t.Kind == Double:
		return (*Converter).plainDoubles
	case t.Kind.IsTime() && d.Format == "":
		return (*Converter).plainTimes
	case t.Kind == Boolean:
		return (*Converter).plainBools
	case t.Kind == UUID:
		return (*Converter).plainUUIDs
	}
	return func(*Converter, []byte, []Span) int { return 0 }
}

func (c *Converter) plainInts(data []byte, cells []Span) int {
	most := maxInts[c.b.typ.Kind]
	for i, cell := range cells {
		value, scale, ok := plainNumber(data[cell.Start:cell.End], '.')
		if !ok || scale != 0 || value > most || value < -most {
			return i
		}
		c.b.AppendInt(value)
	}
	return len(cells)
}

func (c *Converter) plainDecimals(data []byte, cells []Span) int {
	point := c.marks().point
	for i, cell := range cells {
		if value, scale, ok := plainNumber(data[cell.Start:cell.End], point); !ok || !c.widened(value, scale) {
			return i
		}
	}
	return len(cells)
}

// widened appends an unscaled value to a Decimal column if that takes no rounding and 64 bits, and reports whether it did.
func (c *Converter) widened(value int64, scale int) bool {
	shift := int(c.b.typ.Scale) - scale
	room := min(int(c.b.typ.Precision), plainDigits) - shift
	if shift < 0 || room < 0 || value >= powersOfTen[room] || value <= -powersOfTen[room] {
		return false
	}
	c.b.AppendDecimal(decimalOf(value * powersOfTen[shift]))
	return true
}

func (c *Converter) plainDoubles(data []byte, cells []Span) int {
	point := c.marks().point
	for i, cell := range cells {
		value, scale, ok := plainNumber(data[cell.Start:cell.End], point)
		if !ok || max(value, -value) >= 1<<53 {
			return i
		}
		c.b.AppendFloat(float64(value) / float64(powersOfTen[scale])) // both are exact, so this rounds correctly
	}
	return len(cells)
}

func (c *Converter) plainTimes(data []byte, cells []Span) int {
	for i, cell := range cells {
		m, ok := isoMoment(data[cell.Start:cell.End])
		if !ok || c.appendMoment(m) != nil {
			return i
		}
	}
	return len(cells)
}

func (c *Converter) plainBools(data []byte, cells []Span) int {
	for i, cell := range cells {
		switch stringOf(data[cell.Start:cell.End]) {
		case "true", "True", "TRUE", "t", "1":
			c.b.AppendBool(true)
		case "false", "False", "FALSE", "f", "0":
			c.b.AppendBool(false)
		default:
			return i
		}
	}
	return len(cells)
}

func (c *Converter) plainUUIDs(data []byte, cells []Span) int {
	for i, cell := range cells {
		if !c.b.appendUUID(data[cell.Start:cell.End]) {
			return i
		}
	}
	return len(cells)
}

// appendCells appends to a column whose values differ in length.
func (b *Builder) appendCells(data []byte, cells []Span) {
	const maxGuess = 4 << 20
	size := 0
	for _, cell := range cells {
		size += int(cell.End - cell.Start)
	}
	at := len(b.data)
	if need, rows := at+size+shortText, b.length+len(cells); need > cap(b.data) && rows < cap(b.offsets)-1 {
		b.Reserve(size + shortText + min((need+need/8)*(cap(b.offsets)-rows)/max(rows, 1), maxGuess)) // for the rows that are still to come
	}
	out := slices.Grow(b.data, size+shortText)[:at+size+shortText]
	b.offsets = slices.Grow(b.offsets, len(cells))[:len(b.offsets)+len(cells)]
	offsets := b.offsets[len(b.offsets)-len(cells):]
	for i, cell := range cells {
		start, n := int(cell.Start), int(cell.End-cell.Start)
		if n == 0 {
			b.nulls = append(b.nulls, int32(b.length+i))
		} else {
			copyText(out, at, data, start, n)
		}
		at += n
		offsets[i] = int32(at)
	}
	b.data = out[:at]
	b.length += len(cells)
}

const shortText = 32

// copyText copies n bytes, and may overwrite shortText of them: one block is faster than a call.
func copyText(to []byte, at int, from []byte, start, n int) {
	if n <= shortText && start+shortText <= len(from) {
		value := [shortText]byte(from[start : start+shortText])
		*(*[shortText]byte)(to[at : at+shortText]) = value
	} else {
		copy(to[at:], from[start:start+n])
	}
}
