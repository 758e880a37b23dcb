package main

import (
	"fmt"
	"strconv"
	"time"
)

// mart generates the taxi trips of the matrix, and describes them to the scripts under workloads/matrix and to the peers.
// Each cell changes one thing in it.
type mart struct {
	// Unhinted leaves the order of joins to DuckDB.
	Unhinted bool
	Rows     int
	Lookups  []lookup // the rider comes first, and alone has unknown members
	// Input names the form in which the trips come, and Output where they go.
	Input, Output string
	// Source, Sinks and KeyMap are the pipeline's settings, and URL is a database source's.
	Source, Sinks, KeyMap, URL     string
	Expressions, Keyed, Aggregates bool
	Published                      bool // the riders are

	unknown int // the percentage of trips whose rider is
	skewed  bool
	first   int // the number of the first trip
}

// lookup is a dimension of the trips.
type lookup struct {
	Name              string
	Members, Versions int
	Key               []field
}

// field is a column of generated input. Its value depends on a number alone, that of a trip or a member, and is empty for null.
type field struct {
	Name, Type string
	value      func(text []byte, n int) []byte
}

func newMart(rows, lookups int, key func(name string) []field) mart {
	m := mart{Rows: rows, Input: "csv", Output: "warehouse", Source: "{plugin: file, path: data/trips*}", Sinks: "warehouse", KeyMap: "memory", unknown: 1}
	for _, l := range []struct {
		name              string
		members, versions int
	}{
		{"rider", rows / 15, 3}, {"driver", rows / 150, 2}, {"vehicle", 7000, 1}, {"zone", 260, 1},
		{"card", rows / 30, 1}, {"device", rows / 60, 2}, {"voucher", 3000, 1}, {"fleet", 900, 1},
		{"depot", 120, 1}, {"tariff", 40, 4}, {"weather", 12, 1}, {"app", 3, 1},
	}[:lookups] {
		m.Lookups = append(m.Lookups, lookup{l.name, max(2, min(l.members, rows/10)), l.versions, key(l.name)})
	}
	return m
}

// scatter gives different numbers below 2^32 different results, in no order.
func scatter(n int) int64 { return int64(uint32(n) * 2_654_435_761) }

func textKey(name string) []field {
	return []field{{name + "_id", "text", func(text []byte, member int) []byte {
		return strconv.AppendInt(append(text, name[0]-'a'+'A', '_'), scatter(member), 36)
	}}}
}

func integerKey(name string) []field {
	return []field{{name + "_id", "bigint", func(text []byte, member int) []byte { return strconv.AppendInt(text, scatter(member), 10) }}}
}

func uuidKey(name string) []field {
	return []field{{name + "_id", "uuid", func(text []byte, member int) []byte {
		random := diceFor(seedKey, member)
		for _, width := range []int{8, 4, 4, 4, 12} {
			text = append(appendDigits(text, random.next(), 16, width), '-')
		}
		return text[:len(text)-1]
	}}}
}

// longKey is some 70 bytes, of which the first 40 are the same for all members.
func longKey(name string) []field {
	return []field{{name + "_id", "text", func(text []byte, member int) []byte {
		return fmt.Appendf(text, "https://registry.example.com/v2/%ss/by-tenant/%d/records/%x", name, member%977, scatter(member))
	}}}
}

func compositeKey(name string) []field {
	code := textKey(name)[0]
	return []field{
		{name + "_org", "int", func(text []byte, member int) []byte { return strconv.AppendInt(text, int64(member%50), 10) }},
		{code.Name, code.Type, func(text []byte, member int) []byte { return code.value(text, member/50) }},
	}
}

// changes lists a dimension's first versions, then its second ones, and so on.
func (l lookup) changes() file {
	history := dimension{members: l.Members, versions: l.Versions}
	var fields []field
	for _, part := range l.Key {
		fields = append(fields, field{part.Name, part.Type, func(text []byte, i int) []byte { return part.value(text, i%l.Members) }})
	}
	return asPlainCSV.file(l.Name+".csv", l.Members*l.Versions, append(fields,
		field{"label", "text", func(text []byte, i int) []byte { return fmt.Appendf(text, "%s %d", l.Name, i%l.Members) }},
		field{"tier", "text", func(text []byte, i int) []byte { return fmt.Appendf(text, "T%d", (i%l.Members+i/l.Members)%7) }},
		field{"changed_at", "timestamp", func(text []byte, i int) []byte { return appendTime(text, history.began(i%l.Members, i/l.Members)) }},
	))
}

// Fields are the columns of the trips' input.
func (m mart) Fields() []field {
	column := func(seed int, value func(text []byte, random dice) []byte) func([]byte, int) []byte {
		return func(text []byte, i int) []byte { return value(text, diceFor(seedTrip+seed, i)) }
	}
	fields := []field{
		{"trip_no", "bigint", func(text []byte, i int) []byte {
			if m.Keyed {
				return strconv.AppendInt(text, scatter(m.first+i), 10)
			}
			return strconv.AppendInt(text, int64(i+1), 10)
		}},
		{"started_at", "timestamp", column(0, func(text []byte, random dice) []byte {
			return time.UnixMilli(1000*yearStart+int64(random.roll(1000*year))).UTC().AppendFormat(text, "2006-01-02 15:04:05.000")
		})},
		{"km", "double", column(1, func(text []byte, random dice) []byte {
			return strconv.AppendFloat(text, float64(random.roll(40_000))/1000, 'f', -1, 64)
		})},
		{"fare", "decimal(9,2)", column(2, func(text []byte, random dice) []byte {
			if random.roll(20) == 0 {
				return text
			}
			return strconv.AppendFloat(text, float64(random.roll(20_000))/100, 'f', 2, 64)
		})},
		{"seats", "smallint", column(3, func(text []byte, random dice) []byte { return append(text, byte('1'+random.roll(6))) })},
		{"paid", "boolean", column(4, func(text []byte, random dice) []byte { return strconv.AppendBool(text, random.roll(9) > 0) })},
		{"note", "text", column(5, func(text []byte, random dice) []byte {
			notes := []string{"Gate %d", "Wait at the café, door %d", `Ask for "Room %d"`, "Flight BA%d is late"}
			if pick := random.roll(5 * len(notes)); pick < len(notes) {
				return fmt.Appendf(text, notes[pick], random.roll(500))
			}
			return text
		})},
		{"agent", "text", func(text []byte, i int) []byte { // only the expressions read it
			if i%10 == 9 {
				return append(text, "test"...)
			}
			return append(text, []string{"ios/17.4 (phone)", "android/14 (tablet; build 2281)", "web/3.1"}[i%3]...)
		}},
	}
	for n, l := range m.Lookups {
		pick := evenly(l.Members)
		if m.skewed {
			pick = skewed(l.Members)
		}
		for _, part := range l.Key {
			fields = append(fields, field{part.Name, part.Type, column(6+n, func(text []byte, random dice) []byte {
				if n == 0 && random.roll(100) < m.unknown {
					return part.value(text, l.Members+random.roll(max(1, l.Members*m.unknown/100)))
				}
				return part.value(text, pick(&random, 0))
			})})
		}
	}
	return fields
}

// Rider is the dimension that gets placeholders.
func (m mart) Rider() lookup { return m.Lookups[0] }
