package json

import (
	"slices"
	"strings"

	"github.com/starload/starload/sdk"
)

// maxRemembered bounds the bytes spent on names. Past it, a new name is matched afresh each time that it is met.
const maxRemembered = 4 << 20

// level is an object that wanted paths lead into. It learns the names that records use there, and their order, so
// that a name costs one comparison where records are alike.
type level struct {
	prefix string // the names that lead here, each with a dot
	wants  []want
	known  map[string]*member // by name as it is written
	start  member             // stands before the first member
}

// want is what is left of a wanted path.
type want struct {
	path  int
	rest  []string
	exact bool // the names so far are spelled as the path spells them
}

// member is a name in a level, and what it leads to.
type member struct {
	written string // in its quotes, and with a colon
	name    string // from the record's top
	ends    []end
	inside  *level  // nil if no path goes on
	next    *member // the one that followed it last time
}

// end is a path that ends at a member. Of two members of a record with one path, the higher rank wins.
type end struct{ path, rank int }

const (
	inNull = iota
	loose
	exact // plus the dots that are in the name itself
)

func (s *Scanner) member(l *level, record []byte, name Value) *member {
	if m := l.known[string(name.Raw(record))]; m != nil {
		return m
	}
	text := string(name.AppendText(nil, record))
	m, parts := &member{written: string(name.Raw(record)) + ":", name: l.prefix + text}, strings.Split(text, ".")
	for _, w := range l.wants {
		if len(parts) > len(w.rest) || !slices.EqualFunc(parts, w.rest[:len(parts)], alike) {
			continue
		}
		w.exact, w.rest = w.exact && slices.Equal(parts, w.rest[:len(parts)]), w.rest[len(parts):]
		switch {
		case len(w.rest) > 0:
			if m.inside == nil {
				m.inside = &level{prefix: m.name + ".", known: map[string]*member{}}
			}
			m.inside.wants = append(m.inside.wants, w)
		case w.exact:
			m.ends = append(m.ends, end{w.path, exact + len(parts) - 1})
		default:
			m.ends = append(m.ends, end{w.path, loose})
		}
	}
	const overhead = 200
	if s.remembered += overhead + len(m.written) + len(m.name); s.remembered <= maxRemembered {
		l.known[m.written[:len(m.written)-1]] = m
	}
	return m
}

func alike(a, b string) bool {
	return a == b || sdk.FoldName(a) == sdk.FoldName(b) && sdk.FoldName(a) != ""
}

// appendNames lists the names that have been met in and under l.
func (l *level) appendNames(names []string) []string {
	for _, m := range l.known {
		if names = append(names, m.name); m.inside != nil {
			names = m.inside.appendNames(names)
		}
	}
	return names
}
