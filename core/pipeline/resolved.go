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
func (p *Pipeline) Resolved() ([]byte, error) {
	d := &document{values: settings.Mask(Settings(), p.document.values), places: p.document.places}
	d.values["name"], d.values["timezone"] = p.Name, p.Timezone.String()
	if !d.has(path{"warehouse"}) {
		d.values["warehouse"] = p.Warehouse.Plugin.Name
	}
	for _, b := range p.blocks {
		if values, ok := d.get(b.at).(settings.Values); ok {
			maps.Copy(values, settings.Mask(b.Plugin.Settings, values))
		}
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(d.node(nil, secretsElsewhere(p.Secrets())))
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
