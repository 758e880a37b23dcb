package pipeline

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/starload/starload/sdk/settings"
)

// overrideParser is the koanf parser of one override's value: text as it stands, or YAML if it opens a list or map.
type overrideParser struct {
	yamlParser
	at path
}

// locate splits a dotted name into a path, keeping whole those names in values that have dots of their own.
func locate(values any, dotted string) path {
	name, rest, more := strings.Cut(dotted, ".")
	block, _ := values.(settings.Values)
	for known := range block {
		if len(known) > len(name) && strings.HasPrefix(dotted+".", known+".") {
			name = known
			rest, more = strings.CutPrefix(dotted[len(known):], ".")
		}
	}
	if !more {
		return path{name}
	}
	return append(path{name}, locate(child(values, name), rest)...)
}

func (p *overrideParser) Unmarshal(data []byte) (map[string]any, error) {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: string(data)}
	if strings.HasPrefix(node.Value, "[") || strings.HasPrefix(node.Value, "{") {
		var err error
		if node, err = p.parse(data); err != nil {
			return nil, p.problem("the value opens a list or map, but is not valid YAML")
		}
	}
	for i := range p.at {
		if _, ok := p.places[p.at[:i+1].id()]; !ok {
			p.remember(p.at[:i+1], node, node)
		}
	}
	order := p.place(p.at).order
	value := p.setting(p.at, node, node)
	p.places[p.at.id()] = place{name: position{file: overrideFile}, order: order, null: p.place(p.at).null}
	return map[string]any{p.at.id(): value}, nil
}

// merge replaces one setting whole, and removes it if the override has no value. It reaches into lists by index,
// which koanf's own merge does not.
func (p *overrideParser) merge(override, values map[string]any) error {
	_, err := p.set(values, p.at, override[p.at.id()])
	return err
}

func (p *overrideParser) set(parent any, at path, value any) (any, error) {
	if len(at) == 0 {
		return value, nil
	}
	value, err := p.set(child(parent, at[0]), at[1:], value)
	if err != nil {
		return nil, err
	}
	switch parent := parent.(type) {
	case nil:
		return p.set(settings.Values{}, at[:1], value)
	case settings.Values:
		if parent[at[0]] = value; value == nil && !p.place(p.at).null {
			delete(parent, at[0])
		}
		return parent, nil
	case []any:
		i, err := strconv.Atoi(at[0])
		if err != nil || i < 0 || i >= len(parent) {
			return nil, p.problem(fmt.Sprintf("%q is no index in a list of %d; the first is 0", at[0], len(parent)))
		}
		parent[i] = value
		return parent, nil
	}
	return nil, p.problem(fmt.Sprintf("the file has a single value where %q would go; replace it whole, with {…}", at[0]))
}

func (p *overrideParser) problem(message string) error {
	return Problems{{File: overrideFile, Message: strings.Join(p.at, ".") + ": " + message}}
}
