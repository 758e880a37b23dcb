package settings

import (
	"reflect"
	"slices"
)

type schema = map[string]any

// JSONSchema returns the JSON Schema of a block, ready for encoding/json. It takes the block as an editor sees it:
// with YAML's own types, ${VAR} unexpanded, and one value in place of a list.
func JSONSchema(specs []Spec) map[string]any {
	return RefinedJSONSchema(specs, func(string, schema) {})
}

// RefinedJSONSchema is [JSONSchema], but lets refine change the schema of each block, given the name of the setting
// that holds the block, alone or in a list or map.
func RefinedJSONSchema(specs []Spec, refine func(name string, block map[string]any)) map[string]any {
	return refiner(refine).schemaOf(Spec{Type: typeBlock, Fields: specs})
}

type refiner func(name string, block schema)

func (r refiner) schemaOf(s Spec) schema {
	item := s.item()
	item.Name = s.Name
	out := schema{}
	switch s.Type {
	case typeBlock:
		out = r.blockSchema(s)
	case typeList:
		one := r.schemaOf(item)
		out = anyOf(schema{"type": "array", "items": one}, one)
	case typeMap:
		out = schema{"type": "object", "additionalProperties": r.schemaOf(item)}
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

func (r refiner) blockSchema(s Spec) schema {
	properties := schema{}
	block := schema{"type": []string{"object", "null"}, "properties": properties, "additionalProperties": s.Open}
	var required []string
	for _, f := range s.Fields {
		properties[f.Name] = r.schemaOf(f)
		if f.Required {
			required = append(required, f.Name)
			block["type"], block["required"] = "object", required
		}
	}
	r(s.Name, block)
	if i := slices.IndexFunc(s.Fields, func(f Spec) bool { return f.Short }); i >= 0 {
		return anyOf(block, properties[s.Fields[i].Name].(schema))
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
