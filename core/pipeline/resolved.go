package pipeline

import (
	"bytes"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/starload/starload/sdk/settings"
)

// Resolved returns the file that p was loaded from as it was understood: with overrides applied, variables and anchors
// expanded, the name, zone and warehouse filled in, and secrets masked.
func (p *Pipeline) Resolved(file string, overrides []string) ([]byte, error) {
	d, err := readDocument(file, overrides)
	if err != nil {
		return nil, err
	}
	d.values = settings.Mask(Settings(), d.values)
	d.values["name"], d.values["timezone"] = p.Name, p.Timezone.String()
	if !d.has(path{"warehouse"}) {
		d.values["warehouse"] = p.Warehouse.Plugin.Name
	}
	mask := func(at path, b Block) {
		if values, ok := d.get(at).(settings.Values); ok {
			maps.Copy(values, settings.Mask(b.Plugin.Settings, values))
		}
	}
	maskSources := func(at path, s *Stream) {
		for i, source := range s.Sources {
			mask(d.item(at.to("source"), i), source.Block)
		}
	}
	mask(path{"warehouse"}, p.Warehouse)
	for _, dimension := range p.Dimensions {
		at := dimensionsPath.to(dimension.Name)
		maskSources(at, &dimension.Stream)
		mask(at.to("scd"), dimension.Policy)
		mask(at.to("key_map"), dimension.KeyMap)
		for _, b := range dimension.blocks() {
			mask(at.to("publish"), b)
			mask(at.to("receipts"), b)
			mask(at.to("acknowledge"), b)
		}
	}
	for i, sink := range p.Notify {
		mask(d.item(path{"notify"}, i), sink)
	}
	for _, f := range p.Facts {
		at := factsPath.to(f.Name)
		maskSources(at, &f.Stream)
		for i := range len(f.Sinks) + 1 { // the warehouse may be among them
			for _, sink := range f.Sinks {
				mask(d.item(at.to("sinks"), i), sink)
			}
		}
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err = encoder.Encode(d.node(nil, secretsElsewhere(p.Secrets())))
	return out.Bytes(), err
}

var secretName = regexp.MustCompile(`(?i)passw|secret|token|credential|api_?key|_pwd$|_pass$`)

// secretsElsewhere masks, in settings that expect no secret, the known ones and the variables that are named like one.
func secretsElsewhere(secrets []string) *strings.Replacer {
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); secretName.MatchString(name) {
			secrets = append(secrets, value)
		}
	}
	const shortest = 6 // a shorter one would blot out ordinary words
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= shortest {
			pairs = append(pairs, secret, settings.Masked)
		}
	}
	return strings.NewReplacer(pairs...)
}

// node returns a setting as YAML, in the file's order.
func (d *document) node(at path, secrets *strings.Replacer) *yaml.Node {
	scalar := func(text string) *yaml.Node {
		n := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
		if text == "" || text == "null" || text == "<<" {
			n.Style = yaml.DoubleQuotedStyle
		}
		return n
	}
	n := &yaml.Node{Kind: yaml.ScalarNode}
	switch value := d.get(at).(type) {
	case string:
		if at[0] == redisName && secretName.MatchString(at.last()) { // a key map declares these, and there may be none
			value = settings.Masked
		}
		return scalar(strings.ReplaceAll(settings.MaskPasswords(secrets.Replace(value)), "${", "$${"))
	case []any:
		n.Kind = yaml.SequenceNode
		for i := range value {
			n.Content = append(n.Content, d.node(at.to(strconv.Itoa(i)), secrets))
		}
	case settings.Values:
		n.Kind = yaml.MappingNode
		names := slices.Sorted(maps.Keys(value))
		slices.SortStableFunc(names, func(a, b string) int { return d.place(at.to(a)).order - d.place(at.to(b)).order })
		for _, name := range names {
			n.Content = append(n.Content, scalar(name), d.node(at.to(name), secrets))
		}
	}
	return n
}

// StreamNames returns the names of a file's dimensions and facts, even if it has mistakes, and starts no plugin.
func StreamNames(file string) []string {
	d, err := readDocument(file, nil)
	if err != nil {
		return nil
	}
	return slices.Concat(d.names(dimensionsPath), d.names(factsPath))
}

func readDocument(file string, overrides []string) (*document, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	r, err := read(file, data, overrides)
	if err != nil {
		return nil, err
	}
	return r.document, nil
}
