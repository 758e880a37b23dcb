package settings

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// Likely returns the known name that name is most likely a misspelling of, or "" if none is close.
func Likely(name string, known []string) string {
	name = separators.Replace(strings.ToLower(name))
	best, limit := "", min((len(name)+1)/3, 3)
	for _, candidate := range known {
		if d := distance(name, separators.Replace(strings.ToLower(candidate))); d <= limit {
			best, limit = candidate, d-1
		}
	}
	return best
}

// distance counts the edits from a to b. One swap of neighbours is one edit.
func distance(a, b string) int {
	for i := 0; len(a) == len(b) && a != b && i+1 < len(a); i++ {
		if a[i] == b[i+1] && a[i+1] == b[i] && a[:i] == b[:i] && a[i+2:] == b[i+2:] {
			return 1
		}
	}
	return levenshtein.ComputeDistance(a, b)
}

// Hint ends a message about an unknown name: with the likely name, or else with all that are known.
func Hint(name string, known []string) string {
	if meant := Likely(name, known); meant != "" {
		return fmt.Sprintf("; did you mean %q?", meant)
	}
	if len(known) == 0 {
		return ""
	}
	return "; choose from " + strings.Join(known, ", ")
}
