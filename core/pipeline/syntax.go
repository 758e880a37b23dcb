package pipeline

import (
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var syntaxMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

// pitfalls are the usual causes of a syntax error, which the YAML library describes in its own terms.
var pitfalls = []struct {
	line   *regexp.Regexp
	remedy string
}{
	{regexp.MustCompile(`^ *\t\s*\S`), "the indentation mixes tabs and spaces; use spaces alone"},
	{regexp.MustCompile("^```"), "remove the ``` lines, which belong to Markdown"},
	{regexp.MustCompile(`^[^"'#]*[{\[][^"'#]*\$\{`), "inside {…} or […], put a value with ${…} in quotes"},
	{regexp.MustCompile(`^[^#]*: +(\*[^\w]|\*$|[%@])`), "put a value that starts with *, % or @ in quotes"},
	{regexp.MustCompile(`^[^#]*: +"[^"]*\\[^"nt\\]`), `in "double quotes" a backslash starts an escape; use 'single quotes'`},
	{regexp.MustCompile(`^[^#]*\b(expr|where|deleted): +([^"'].*(: |[?\["'])|["'].*["'] *[^\s,}#])`),
		"put the whole expression in 'single quotes'"},
}

func (p *yamlParser) syntaxError(err error) error {
	parts := syntaxMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	problem := Problem{File: p.file, Line: line, Message: "not valid YAML: " + parts[2]}
	// The library may name the line before the fault, or that of the enclosing block.
	for i := max(line-1, 0); i < len(p.lines); i++ {
		if !p.failsBy(i, err) {
			continue
		}
		problem.Line = i + 1
		for _, pitfall := range pitfalls {
			if pitfall.line.MatchString(p.lines[i]) {
				problem.Message += "; " + pitfall.remedy
				break
			}
		}
		break
	}
	return Problems{problem}
}

// failsBy reports whether the lines up to and including last already give err.
func (p *yamlParser) failsBy(last int, err error) bool {
	got := yaml.Unmarshal([]byte(strings.Join(p.lines[:last+1], "\n")+"\n"), new(yaml.Node))
	return got != nil && got.Error() == err.Error()
}
