package pipeline

import (
	"slices"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

type schema = map[string]any

// Slot is a setting that holds plugin blocks.
type Slot struct {
	Name    string
	Kind    sdk.Kind
	Default string // the plugin of a block that names none
}

// Slots lists the settings that hold plugin blocks.
func Slots() []Slot {
	return []Slot{
		{"source", sdk.KindSource, ""}, {"warehouse", sdk.KindWarehouse, "duckdb"}, {"sinks", sdk.KindSink, ""},
		{"key_map", sdk.KindLookup, "memory"}, {"scd", sdk.KindSCD, builtInPolicy},
		{"publish", sdk.KindSink, ""}, {"receipts", sdk.KindSource, ""}, {"acknowledge", sdk.KindSink, ""}, {"notify", sdk.KindSink, ""},
	}
}

// SettingsWith is [Settings], with the whole of the redis block, which one of the plugins declares.
func SettingsWith(plugins []sdk.Plugin) []settings.Spec {
	specs, isRedis := Settings(), func(s settings.Spec) bool { return s.Name == redisName }
	block := &specs[slices.IndexFunc(specs, isRedis)]
	for _, p := range plugins {
		if i := slices.IndexFunc(p.Settings, isRedis); i >= 0 && p.Kind == sdk.KindLookup && p.Name == redisName {
			block.Fields, block.Open = p.Settings[i].Fields, false
		}
	}
	return specs
}

// JSONSchema describes the pipeline file to editors, with the settings of the given plugins. The block of any other
// plugin may hold anything.
func JSONSchema(plugins []sdk.Plugin) map[string]any {
	root := settings.RefinedJSONSchema(SettingsWith(plugins), func(name string, block schema) {
		properties := block["properties"].(schema)
		for _, slot := range Slots() {
			if slot.Name == name && properties["plugin"] != nil {
				slot.refine(block, plugins)
			}
		}
		if name == "columns" {
			refineColumn(block)
		}
	})
	root["$schema"], root["title"] = "http://json-schema.org/draft-07/schema#", "Starload pipeline"
	root["patternProperties"] = schema{"^x-": true}
	return root
}

// refine gives a block the settings of whichever plugin it names.
func (s Slot) refine(block schema, plugins []sdk.Plugin) {
	shared := block["properties"].(schema)
	var names []string
	var cases []schema
	for _, p := range plugins {
		if p.Kind != s.Kind || slices.Contains(names, p.Name) {
			continue
		}
		own := settings.JSONSchema(p.Settings)
		for name := range shared {
			own["properties"].(schema)[name] = true
		}
		named := schema{"properties": schema{"plugin": schema{"const": p.Name}}, "not": schema{"required": []string{"command"}}}
		if p.Name != s.Default {
			named["required"] = []string{"plugin"}
		}
		names, cases = append(names, p.Name), append(cases, schema{"if": named, "then": own})
	}
	if cases != nil {
		block["allOf"], shared["plugin"].(schema)["examples"] = cases, names
	}
}

func refineColumn(block schema) {
	names := column.TypeNames()
	names[column.Decimal] = "decimal(18,2)"
	// In {type: decimal(12,2)}, YAML sees the type "decimal(12" and a setting named "2)".
	typ := block["properties"].(schema)["type"].(schema)
	typ["anyOf"] = []schema{{"enum": names}, {"type": "string", "pattern": `^decimal *\( *\d|\$\{`}}
	block["patternProperties"] = schema{`^\d+ *\)$`: true}
}
