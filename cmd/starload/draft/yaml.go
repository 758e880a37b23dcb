package draft

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	plain    = regexp.MustCompile(`^[\pL_/][\pL\pN_./-]*$`)
	keywords = strings.Fields("null true false yes no on off y n")
)

// scalar returns text as a value that YAML, and then the expansion of variables, give back as it is.
func scalar(text string) string {
	if plain.MatchString(text) && !slices.Contains(keywords, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(strings.ReplaceAll(text, "${", "$${"))
}

// list returns one value as it is, and more in brackets.
func list(texts []string) string {
	items := make([]string, len(texts))
	for i, text := range texts {
		items[i] = scalar(text)
	}
	if len(items) == 1 {
		return items[0]
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// expression returns an expression as YAML, in the quotes that leave its own readable.
func expression(text string) string {
	return "'" + strings.NewReplacer("'", "''", "${", "$${").Replace(text) + "'"
}
