package main

import (
	"fmt"
	"strconv"
)

// retail generates the star that several workloads share.
type retail struct {
	sales int
	// dimensions begins with the customer.
	dimensions []dimension
	// unknown is how many customers the sales name that the dimension lacks.
	unknown int
}

type dimension struct {
	name, prefix string
	// digits is the length of a natural key after its prefix.
	digits            int
	members, versions int
}

// The seeds of the files' rows.
const (
	seedSale = iota + 1
	seedSaleTime
	seedKey
	seedVersion
	seedLate
	seedMember
	seedChange
	seedTrip // and those after it, one for each field
)

func newRetail(b *bench) retail {
	return retail{sales: b.scaled(10_000_000), unknown: b.scaled(10_000), dimensions: []dimension{
		{"customer", "CUS-", 16, b.scaled(1_000_000), 2},
		{"product", "SKU-", 6, b.scaled(100_000), 3},
		{"employee", "E", 5, 20_000, 1},
		{"promotion", "PR", 4, 2_000, 1},
		{"store", "ST", 3, 500, 1},
		{"payment", "PM", 2, 20, 1},
		{"channel", "CH", 1, 5, 1},
	}}
}

// appendKey appends a member's natural key: a serial number if it is short, and otherwise random.
func (d dimension) appendKey(line []byte, member int) []byte {
	n := uint64(member)
	if d.digits == 16 {
		n = uint64(diceFor(seedKey, member))
	}
	return appendDigits(append(line, d.prefix...), n, 16, d.digits)
}

// began returns when a version began. The first precedes all sales, and the others lie among them, at even seconds.
func (d dimension) began(member, version int) int {
	if version == 0 {
		return -year
	}
	span, random := year/2/(d.versions-1), diceFor(seedVersion, member*d.versions+version)
	return 2 * ((version-1)*span + random.roll(span))
}

func (d dimension) appendChange(line []byte, member, group, second int) []byte {
	line = fmt.Appendf(d.appendKey(line, member), ",%s %d,Group %d,", d.name, member, group)
	return appendTime(line, second)
}

// file lists every member's first version, then every member's second, and so on.
func (d dimension) file() file {
	return csvFile(d.name+".csv", d.name+"_id,name,category,changed_at", d.members*d.versions, func(line []byte, i int) []byte {
		member, version := i%d.members, i/d.members
		return d.appendChange(line, member, (member+version)%1000, d.began(member, version))
	})

}

func (r retail) dimensionFiles() (files []file) {
	for _, d := range r.dimensions {
		files = append(files, d.file())
	}
	return files
}

// separators is the text that comes before each of a sale's fields, and then after the last.
type separators []string

var asCSV = separators{"", ",", ",", ",", ",", ",", ",", ",", ",", ",", ""}

func (r retail) appendSale(line []byte, l separators, i, second int) []byte {
	random := diceFor(seedSale, i)
	line = strconv.AppendInt(append(line, l[0]...), int64(i+1), 10)
	line = appendTime(append(line, l[1]...), second)
	cents := random.roll(100_000)
	line = strconv.AppendInt(append(line, l[2]...), int64(cents/100), 10)
	line = appendDigits(append(line, '.'), uint64(cents), 10, 2)
	for n, d := range r.dimensions {
		member := random.roll(d.members)
		if n == 0 && random.roll(100) == 0 {
			member = d.members + random.roll(r.unknown)
		}
		line = d.appendKey(append(line, l[3+n]...), member)
	}
	return append(line, l[len(l)-1]...)
}

// salesFile holds sales at random times.
func (r retail) salesFile(name string, rows int) file {
	header := "order_no,sold_at,amount"
	for _, d := range r.dimensions {
		header += "," + d.name + "_id"
	}
	return csvFile(name, header, rows, func(line []byte, i int) []byte {
		random := diceFor(seedSaleTime, i)
		return r.appendSale(line, asCSV, i, random.roll(year))
	})

}
