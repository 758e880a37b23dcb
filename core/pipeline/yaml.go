package pipeline

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/starload/starload/sdk/settings"
)

// Aliases can make a small file endless, or expand to any size. These limits are far above real use.
const (
	maxSettings = 200_000
	maxDepth    = 32
)

// yamlParser is a koanf parser that keeps each value's text as it was written, and records its place.
type yamlParser struct {
	*report
	file     string
	lines    []string
	visited  int
	tooLarge bool
}

func (p *yamlParser) Marshal(map[string]any) ([]byte, error) { return nil, errors.ErrUnsupported }

func (p *yamlParser) Unmarshal(data []byte) (map[string]any, error) {
	root, err := p.parse(data)
	if err != nil {
		return nil, err
	}
	values, ok := p.value(nil, root).(settings.Values)
	switch {
	case p.tooLarge:
		return nil, Problems{{File: p.file, Message: "holds too many settings, or an anchor that contains itself"}}
	case !ok:
		return nil, Problems{{File: p.file, Message: "is not a pipeline, which is a YAML map with dimensions or facts"}}
	}
	return values, nil
}

var (
	indentedBySpace = regexp.MustCompile(`(?m)^ +[^\s#]`)
	leadingTabs     = regexp.MustCompile(`(?m)^\t+`)
	noBreakSpace    = regexp.MustCompile(`^[\s-]*([\w.]+: *)?\x{a0}`) // as pasted from a web page
	lineEnd         = regexp.MustCompile(`\r\n?`)
)

func (p *yamlParser) parse(data []byte) (*yaml.Node, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, p.syntaxError(err)
	}
	data = lineEnd.ReplaceAll(data, []byte("\n"))
	if !indentedBySpace.Match(data) { // YAML forbids tabs, but alone they can mean only one thing
		data = leadingTabs.ReplaceAllFunc(data, func(tabs []byte) []byte { return bytes.Repeat([]byte("  "), len(tabs)) })
	}
	p.lines = strings.Split(string(data), "\n")
	for i, line := range p.lines {
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return nil, Problems{{File: p.file, Line: i + 1, Message: "the encoding is not UTF-8; save the file as UTF-8"}}
		}
		if noBreakSpace.MatchString(line) {
			return nil, Problems{{File: p.file, Line: i + 1, Message: "YAML takes a no-break space for text; type a plain space"}}
		}
	}

	root := &yaml.Node{}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, p.syntaxError(err)
		case isEmpty(document.Content[0]):
		case !root.IsZero():
			return nil, Problems{{File: p.file, Line: document.Line, Message: "a file holds one pipeline; remove this ---"}}
		default:
			root = document.Content[0]
		}
	}
}

func isEmpty(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Style == 0 && n.Value == "" }

func (p *yamlParser) position(n *yaml.Node) position {
	if p.file == overrideFile {
		return position{file: p.file}
	}
	return position{p.file, n.Line, n.Column}
}

// source returns the rest of the line on which a node starts.
func (p *yamlParser) source(n *yaml.Node) string {
	if n.Line < 1 || n.Line > len(p.lines) {
		return ""
	}
	line := p.lines[n.Line-1]
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(line)
		line = line[size:]
	}
	return line
}

func (p *yamlParser) remember(at path, name, value *yaml.Node) {
	p.visited++
	where := place{name: p.position(name), order: len(p.places)}
	where.null = value.Kind == yaml.ScalarNode && value.Style == 0 && value.Value == "null"
	if quotes := strings.Index(p.source(value), value.Value); quotes == 0 || quotes == 1 {
		where.text = p.position(value)
		where.text.column += quotes
	}
	p.places[at.id()] = where
}

// setting converts the value of a map's entry. Unlike in a list, the word null is there no value at all.
func (p *yamlParser) setting(at path, name, value *yaml.Node) any {
	if p.remember(at, name, value); p.place(at).null {
		return nil
	}
	return p.value(at, value)
}

func (p *yamlParser) value(at path, n *yaml.Node) any {
	if p.tooLarge = p.tooLarge || p.visited > maxSettings || len(at) > maxDepth; p.tooLarge {
		return nil
	}
	if source := p.source(n); n.Kind == yaml.ScalarNode && strings.HasPrefix(source, "!") && !strings.HasPrefix(source, "!!") {
		p.fail(at, "YAML takes a leading ! for a tag; put the value in quotes")
	}
	switch n.Kind {
	case yaml.AliasNode:
		return p.value(at, n.Alias)
	case yaml.MappingNode:
		values := settings.Values{}
		for _, e := range p.entries(at, n, 0) {
			values[e.name.Value] = p.setting(at.to(e.name.Value), e.name, e.value)
		}
		return values
	case yaml.SequenceNode:
		items := make([]any, len(n.Content))
		for i, item := range n.Content {
			p.remember(at.to(strconv.Itoa(i)), item, item)
			items[i] = p.value(at.to(strconv.Itoa(i)), item)
		}
		return items
	}
	if isEmpty(n) {
		return nil
	}
	return n.Value
}

type entry struct{ name, value *yaml.Node }

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// entries lists a map's entries, with those of a merge key in its place.
func (p *yamlParser) entries(at path, n *yaml.Node, depth int) []entry {
	var entries []entry
	index, own := map[string]int{}, map[string]*yaml.Node{}
	add := func(e entry) {
		if _, known := index[e.name.Value]; !known {
			index[e.name.Value] = len(entries)
			entries = append(entries, e)
		}
	}
	for _, e := range rejoin(n) {
		switch first := own[e.name.Value]; {
		case e.name.Tag == "!!merge":
			for _, merged := range p.merged(at, e, depth) {
				add(merged)
			}
		case e.name.Kind != yaml.ScalarNode || e.name.Value == "":
			p.mistakes = append(p.mistakes, mistake{at, p.position(e.name), "a name must be text"})
		case first != nil:
			message := "is given twice; the first is on line " + strconv.Itoa(first.Line)
			p.mistakes = append(p.mistakes, mistake{at.to(e.name.Value), p.position(e.name), message})
		default:
			own[e.name.Value] = e.name
			add(e)
			entries[index[e.name.Value]] = e
		}
	}
	return entries
}

func (p *yamlParser) merged(at path, merge entry, depth int) (entries []entry) {
	sources := []*yaml.Node{merge.value}
	if list := resolve(merge.value); list.Kind == yaml.SequenceNode {
		sources = list.Content
	}
	for _, source := range sources {
		p.visited += len(resolve(source).Content)
		switch {
		case depth > maxDepth || p.visited > maxSettings:
			p.tooLarge = true
		case resolve(source).Kind != yaml.MappingNode:
			p.mistakes = append(p.mistakes, mistake{at, p.position(merge.name), "<< merges a map, as in <<: *defaults"})
		default:
			entries = append(entries, p.entries(at, resolve(source), depth+1)...)
		}
	}
	return entries
}

// rejoin pairs a map's nodes, and mends the values that YAML cut at a comma in brackets: it reads {type: decimal(12,2)}
// as "decimal(12" and a setting "2)" with no value.
func rejoin(n *yaml.Node) (entries []entry) {
	for pair := range slices.Chunk(n.Content, 2) {
		e := entry{resolve(pair[0]), pair[1]}
		if len(entries) > 0 && n.Style&yaml.FlowStyle != 0 && e.name.Style == 0 && isEmpty(e.value) {
			last := &entries[len(entries)-1]
			if cut := *last.value; cut.Style == 0 && strings.Count(cut.Value, "(") > strings.Count(cut.Value, ")") {
				gap := 0
				if e.name.Line == cut.Line {
					gap = max(e.name.Column-cut.Column-utf8.RuneCountInString(cut.Value)-1, 0)
				}
				cut.Value += "," + strings.Repeat(" ", gap) + e.name.Value
				last.value = &cut
				continue
			}
		}
		entries = append(entries, e)
	}
	return entries
}
