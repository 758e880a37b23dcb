package pipeline

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

// sources comes last for a stream, once all the fields that it reads are known.
func (s *streamLoader) sources(blocks []sourceSettings) {
	allFieldsKnown := s.sound(s.at)
	for i, given := range blocks {
		at := s.item(s.at.to("source"), i)
		block, ok := s.block(at, sdk.KindSource, given.pluginSettings, "")
		if !ok {
			continue
		}
		source := Source{block, cmp.Or(given.Name, block.Plugin.Name), given.Fields, given.Constants}
		if slices.ContainsFunc(s.stream.Sources, source.sharesPositions) && s.sound(at.to("name")) {
			s.note(at, "would share its positions with an earlier source; give each a name of its own, as in name: north")
		}
		s.stream.Sources = append(s.stream.Sources, source)
		s.checkFields(at, source, allFieldsKnown)
	}
}

func (s Source) sharesPositions(other Source) bool {
	distinct := s.Plugin.Name == other.Plugin.Name && s.Traits.DistinctPositions && !reflect.DeepEqual(s.Settings, other.Settings)
	return s.Scope == other.Scope && !distinct
}

func (s *streamLoader) checkFields(at path, source Source, allFieldsKnown bool) {
	var read []string
	for _, v := range s.stream.Values {
		if v.From != "" && !slices.Contains(read, v.From) {
			read = append(read, v.From)
		}
		if text, ok := source.Constants[v.From]; ok && s.typed(v) {
			dialect := column.Dialect{Zone: s.pipeline.Timezone, Format: v.Format}
			if err := column.NewConverter(v.Type, dialect, 1).Parse([]byte(text)); err != nil {
				s.fail(at.to("constants", v.From), "%v", err)
			}
		}
	}
	for _, setting := range []string{"fields", "constants"} {
		for _, name := range s.names(at.to(setting)) {
			if allFieldsKnown && !slices.Contains(read, name) {
				s.fail(at.to(setting, name), "%s reads no field of this name%s", s.stream.Name, settings.Hint(name, read))
			}
		}
	}
	for name, own := range source.Fields {
		if _, ok := source.Constants[name]; ok {
			s.fail(at.to("constants", name), "is also under fields; keep one of the two")
		} else if own == "" {
			s.fail(at.to("fields", name), "needs this source's name for the field")
		}
	}
}
