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
	plain := c.plainParser()
	for {
		if cells = cells[plain(data, cells):]; len(cells) == 0 {
			return faults
		}
		if err := c.Parse(data[cells[0].Start:cells[0].End]); err != nil {
			faults = append(faults, Fault{c.Len() - 1, err})
		}
		cells = cells[1:]
	}
}

// plainParser returns a function that appends cells for as long as they are spelled as programs spell them,
// and counts them. Parse gives the same value for each.
func (c *Converter) plainParser() func(data []byte, cells []Span) int {
	switch t := c.b.typ; {
	case t.Kind.IsInteger():
		return c.plainInts
	case t.Kind == Decimal && t.Scale <= plainDigits:
		return c.plainDecimals
	case t.Kind == Double:
		return c.plainDoubles
	case t.Kind.IsTime() && c.dialect.Format == "":
		return c.plainTimes
	}
	return func([]byte, []Span) int { return 0 }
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
	point, t := c.marks().point, c.b.typ
	for i, cell := range cells {
		value, scale, ok := plainNumber(data[cell.Start:cell.End], point)
		shift := int(t.Scale) - scale
		room := min(int(t.Precision), plainDigits) - shift
		if !ok || shift < 0 || room < 0 || max(value, -value) >= powersOfTen[room] {
			return i
		}
		c.b.AppendDecimal(decimalOf(value * powersOfTen[shift]))
	}
	return len(cells)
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

// appendCells appends to a column whose values differ in length.
func (b *Builder) appendCells(data []byte, cells []Span) {
	// A short value is copied as one block, which is faster than a call. The next value overwrites the excess.
	const block = 32
	size := 0
	for _, cell := range cells {
		size += int(cell.End - cell.Start)
	}
	at := len(b.data)
	out := slices.Grow(b.data, size+block)[:at+size+block]
	b.offsets = slices.Grow(b.offsets, len(cells))[:len(b.offsets)+len(cells)]
	offsets := b.offsets[len(b.offsets)-len(cells):]
	for i, cell := range cells {
		start, n := int(cell.Start), int(cell.End-cell.Start)
		switch {
		case n == 0:
			b.nulls = append(b.nulls, int32(b.length+i))
		case n <= block && start+block <= len(data):
			value := [block]byte(data[start : start+block])
			*(*[block]byte)(out[at : at+block]) = value
		default:
			copy(out[at:], data[start:start+n])
		}
		at += n
		offsets[i] = int32(at)
	}
	b.data = out[:at]
	b.length += len(cells)
}
