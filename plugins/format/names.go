package format

import (
	"fmt"
	"slices"
	"strings"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

// Match returns the index of the name that stands for a field, or -1. The field's exact name wins over one that only
// folds to the same. Two that match equally well are an error.
func Match(names []string, field string) (int, error) {
	folded := sdk.FoldName(field)
	for _, matches := range []func(string) bool{
		func(name string) bool { return name == field },
		func(name string) bool { return folded != "" && sdk.FoldName(name) == folded },
	} {
		found := -1
		for i, name := range names {
			if !matches(name) {
				continue
			}
			if found >= 0 {
				return -1, fmt.Errorf("the columns %q and %q both match %s; rename one of them", names[found], name, field)
			}
			found = i
		}
		if found >= 0 {
			return found, nil
		}
	}
	return -1, nil
}

// Locate returns, for each field of the request, the index of its name, or -1 if it is optional and absent.
// Its error does not name the input.
func (r Request) Locate(names []string) ([]int, error) {
	indexes := make([]int, len(r.Fields))
	for i, f := range r.Fields {
		var err error
		if indexes[i], err = Match(names, f.Name); err != nil {
			return nil, err
		}
		if indexes[i] < 0 && !f.Optional {
			return nil, Missing(f.Name, names)
		}
	}
	return indexes, nil
}

// Missing is the error for a field that none of an input's names matches. It does not name the input.
func Missing(field string, names []string) error {
	const mostShown = 30
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })
	var shown []string
	for _, name := range names[:min(len(names), mostShown)] {
		shown = append(shown, column.Quote([]byte(name)))
	}
	if len(names) > mostShown {
		shown = append(shown, "…")
	}
	remedy := "add it, or name the right one with from"
	if likely := settings.Likely(field, slices.DeleteFunc(names, func(name string) bool { return len(name) > 4*len(field) })); likely != "" {
		remedy = fmt.Sprintf("if %q is meant, name it with from", likely)
	}
	return fmt.Errorf("there is no column %s among %s; %s", field, strings.Join(shown, ", "), remedy)
}
