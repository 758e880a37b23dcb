package pipeline

import (
	"fmt"
	"strings"
	"unicode"
)

// maxName is the most bytes in a name. PostgreSQL would cut a longer one short, and a pipeline must run anywhere.
const maxName = 63

// namespace holds names that must differ in more than case, each with a description of what has it.
type namespace map[string]string

func hasControl(name string) bool { return strings.ContainsFunc(name, unicode.IsControl) }

// take gives a name to owner, or says why it cannot.
func (n namespace) take(name, owner string) error {
	folded := strings.ToLower(name)
	switch {
	case n[folded] != "":
		return fmt.Errorf("the name %q is taken by %s", name, n[folded])
	case strings.HasPrefix(folded, PrivatePrefix):
		return fmt.Errorf("names that start with %s are the engine's own", PrivatePrefix)
	case len(name) > maxName:
		return fmt.Errorf("the name %q has %d bytes, over the limit of %d", name, len(name), maxName)
	case hasControl(name):
		return fmt.Errorf("the name %q holds a control character", name)
	}
	n[folded] = owner
	return nil
}

// claim takes a name, and those made from it by suffixes, for the setting at a path.
func (r *report) claim(n namespace, at path, name, owner, remedy string, suffixes ...string) bool {
	err := n.take(name, owner)
	for _, suffix := range suffixes {
		if err == nil {
			err = n.take(name+suffix, fmt.Sprintf("the %s of %s", suffix, owner))
		}
	}
	if err != nil {
		r.note(at, "%v; %s", err, remedy)
	}
	return err == nil
}
