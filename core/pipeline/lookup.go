package pipeline

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

// lookups resolves a stream's lookups, once every dimension has its key. Their time is eventTime unless they name one.
func (s *streamLoader) lookups(eventTime *Value) {
	for _, name := range s.names(s.at.to("lookups")) {
		given, at := s.given.Lookups[name], s.at.to("lookups", name)
		s.claim(s.columns, at, name, fmt.Sprintf("the lookup %q", name), "choose another")
		lookup := &Lookup{Column: name, At: eventTime, Missing: given.Missing, Blank: BlankKey}
		if given.At != "" {
			lookup.At = s.stored(at.to("at"), given.At, asTime)
		}
		target := s.dimensions[given.Dimension]
		if target == nil {
			if s.file.Dimensions != nil || s.sound(dimensionsPath) {
				hint := settings.Hint(given.Dimension, s.names(dimensionsPath))
				s.failIfSound(at.to("dimension"), "there is no dimension %q%s", given.Dimension, hint)
			}
			continue
		}
		lookup.Dimension = target.Dimension
		lookup.By = s.by(at.to("by"), given.By, target)
		if given.Blank != "" {
			lookup.Blank = s.blank(at.to("blank"), given.Blank, target)
		}
		if s.stream.Lookups = append(s.stream.Lookups, lookup); target.Calendar == nil {
			s.stream.Mentions = append(s.stream.Mentions, lookup)
		}
	}
}

func (s *streamLoader) by(at path, names []string, target *dimensionLoader) []*Value {
	key := target.Key
	if target.Calendar != nil {
		key = []*Value{{Field: column.Field{Name: "date", Type: column.Date.Type()}}}
	}
	if !s.sound(at) || !target.keyed() {
		s.broken = append(s.broken, at)
		return nil
	}
	if len(names) != len(key) || slices.Contains(names, "") {
		var parts []string
		for _, part := range key {
			parts = append(parts, part.Name)
		}
		s.fail(at, "needs one field for each column of the key of %q, in order: %s", target.Name, strings.Join(parts, ", "))
		return nil
	}
	by := make([]*Value, len(names))
	for i, name := range names {
		by[i] = s.columnOrField(name, key[i].Type)
		if target.Calendar == nil || by[i].Type.Kind != column.Timestamp {
			by[i] = s.converted(s.item(at, i), by[i], key[i].Type)
		} else if zone := (path{"timezone"}); !s.has(zone) && s.sound(zone) {
			s.fail(at, "the day of the timestamp %q depends on the zone; write it at the top of the file, as in timezone: UTC", name)
			s.broken = append(s.broken, zone)
		}
	}
	return by
}

func (s *streamLoader) blank(at path, name string, target *dimensionLoader) int64 {
	var choices []string
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(target.Reserved))) {
		number, label := strconv.FormatInt(key, 10), target.Reserved[key]
		if name == number || strings.EqualFold(name, label) {
			return key
		}
		choices = append(choices, number, label)
	}
	if s.sound(target.at.to("special")) {
		s.fail(at, "%q is not a special member of %q%s", name, target.Name, settings.Hint(name, choices))
	}
	return BlankKey
}
