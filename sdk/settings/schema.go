package settings

import (
	"reflect"
	"slices"
)

type schema = map[string]any

// JSONSchema returns the JSON Schema of a block, ready for encoding/json. It takes the block as an editor sees it:
// with YAML's own types, ${VAR} unexpanded, and one value in place of a list.
func JSONSchema(specs []Spec) map[string]any { return schemaOf(Spec{Type: typeBlock, Fields: specs}) }

func schemaOf(s Spec) schema {
	out := schema{}
	switch s.Type {
	case typeBlock:
		out = blockSchema(s)
	case typeList:
		item := schemaOf(s.item())
		out = anyOf(schema{"type": "array", "items": item}, item)
	case typeMap:
		out = schema{"type": "object", "additionalProperties": schemaOf(s.item())}
	case typeText, typeBoolean, typeInteger, typeNumber, typeDuration:
		out = scalarSchema(s)
	}
	if s.Help != "" {
		out["description"] = s.Help
	}
	if s.Default != "" {
		out["default"] = typed(s, s.defaultValue())
	}
	return out
}

func anyOf(choices ...schema) schema { return schema{"anyOf": choices} }

func blockSchema(s Spec) schema {
	properties := schema{}
	block := schema{"type": []string{"object", "null"}, "properties": properties, "additionalProperties": s.Open}
	var required []string
	for _, f := range s.Fields {
		properties[f.Name] = schemaOf(f)
		if f.Required {
			required = append(required, f.Name)
			block["type"], block["required"] = "object", required
		}
	}
	if i := slices.IndexFunc(s.Fields, func(f Spec) bool { return f.Short }); i >= 0 {
		return anyOf(block, schemaOf(s.Fields[i]))
	}
	return block
}

func scalarSchema(s Spec) schema {
	variable := schema{"type": "string", "pattern": `\$\{`}
	switch {
	case len(s.OneOf) > 0:
		choices := make([]any, len(s.OneOf))
		for i, choice := range s.OneOf {
			choices[i] = typed(s, choice)
		}
		return anyOf(schema{"enum": choices}, variable)
	case s.Type == typeText:
		return schema{"type": []string{"string", "number", "boolean", "null"}}
	case s.Type == typeDuration:
		return anyOf(schema{"type": "string", "pattern": `^([0-9.]+(ns|us|µs|ms|s|m|h))+$`}, schema{"const": 0}, variable)
	}
	return anyOf(schema{"type": s.Type}, variable)
}

// typed returns a default or a choice as the JSON value that it stands for.
func typed(s Spec, raw any) any {
	if s.Type != typeBoolean && s.Type != typeInteger && s.Type != typeNumber {
		return raw
	}
	value := reflect.New(typeOf(s)).Elem()
	if setScalar(s, raw, value) != nil {
		return raw
	}
	return value.Interface()
}
