// Package reference writes the settings of the pipeline file and of plugins as Markdown.
package reference

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

const preamble = `# Settings

Every setting of [the pipeline file](pipeline.md) and of the plugins. ` + "`starload schema --markdown`" + ` writes this page
from their declarations; after changing one, run ` + "`go tool task docs`" + `.
`

// titles names the blocks that have a table of their own, by the setting that holds them.
var titles = map[string]string{"redis": "Redis", "dimensions": "Dimensions", "facts": "Facts", "columns": "Columns", "lookups": "Lookups"}

const (
	pluginBlocks = "Plugin blocks"
	sourceBlocks = "Source blocks"
)

type section struct {
	title string
	specs []settings.Spec
}

type page struct {
	strings.Builder
	sections []section
}

// Markdown returns the page.
func Markdown(plugins []sdk.Plugin) string {
	p := &page{sections: []section{{"Top level", pipeline.SettingsWith(plugins)}}}
	p.WriteString(preamble)
	for written := 0; written < len(p.sections); written++ { //nolint:intrange // a table adds the sections that it links to
		fmt.Fprintf(p, "\n## %s\n", p.sections[written].title)
		p.table(p.sections[written].specs)
	}
	for _, slot := range pipeline.Slots() {
		fmt.Fprintf(p, "\n## Plugins for `%s`\n", slot.Name)
		for _, plugin := range plugins {
			if plugin.Kind == slot.Kind {
				fmt.Fprintf(p, "\n### The %s %s\n\n%s.\n", plugin.Name, plugin.Kind, escape(sentence(plugin.Summary)))
				p.table(plugin.Settings)
			}
		}
	}
	return p.String()
}

func (p *page) table(specs []settings.Spec) {
	if len(specs) > 0 {
		p.WriteString("\n| setting | value | default | meaning |\n|---|---|---|---|\n")
		p.rows("", specs)
	}
}

func (p *page) rows(prefix string, specs []settings.Spec) {
	for _, s := range specs {
		shape, inner := "", s
		for ; inner.Item != nil; inner = *inner.Item {
			shape += inner.Type + " of "
		}
		value, nested := inner.Type, inner.Fields
		if len(s.OneOf) > 0 {
			value = "`" + strings.Join(s.OneOf, "` `") + "`"
		}
		if title := titleOf(s, inner); title != "" && p.section(title, inner.Fields) {
			value, nested = fmt.Sprintf("[%s](#%s)", strings.ToLower(title), strings.ReplaceAll(strings.ToLower(title), " ", "-")), nil
		}
		if s.Secret {
			value += ", secret"
		}
		fallback := ""
		if s.Required {
			fallback = "required"
		} else if s.Default != "" {
			fallback = "`" + s.Default + "`"
		}
		fmt.Fprintf(p, "| `%s%s` | %s%s | %s | %s |\n", prefix, s.Name, shape, value, fallback, escape(s.Help))
		p.rows(prefix+s.Name+".", nested)
	}
}

func titleOf(s, block settings.Spec) string {
	switch {
	case block.Open && s.Name == "source":
		return sourceBlocks
	case block.Open:
		return pluginBlocks
	}
	return titles[s.Name]
}

// section reports whether the section of a title has these settings, and adds it if there is none.
func (p *page) section(title string, specs []settings.Spec) bool {
	for _, s := range p.sections {
		if s.title == title {
			return reflect.DeepEqual(s.specs, specs)
		}
	}
	p.sections = append(p.sections, section{title, specs})
	return true
}

var escape = strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`, "\n", " ").Replace

func sentence(text string) string {
	if text == "" {
		return "A plugin"
	}
	return strings.ToUpper(text[:1]) + strings.TrimSuffix(text[1:], ".")
}
