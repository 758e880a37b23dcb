package pipeline

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

// Secrets returns the texts that no log or error may show, longest first.
func (p *Pipeline) Secrets() []string {
	blocks := append([]Block{p.Warehouse}, p.Notify...)
	var sources []Source
	for _, d := range p.Dimensions {
		blocks, sources = append(append(blocks, d.Policy, d.KeyMap), d.blocks()...), append(sources, d.Sources...)
	}
	for _, f := range p.Facts {
		blocks, sources = append(blocks, f.Sinks...), append(sources, f.Sources...)
	}
	for _, s := range sources {
		blocks = append(blocks, s.Block)
	}
	var secrets []string
	for _, b := range blocks {
		secrets = append(secrets, settings.Secrets(b.Plugin.Settings, b.Settings)...)
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(secrets)
}

// Describe says, for a message, which plugin the block names and where it reads or writes.
func (b Block) Describe() string {
	text, masked := "{plugin: "+b.Plugin.Name, settings.Mask(b.Plugin.Settings, b.Settings)
	for _, name := range []string{"url", "path", "topic", "table"} {
		if value, ok := masked[name]; ok {
			text += fmt.Sprintf(", %s: %v", name, value)
		}
	}
	return text + "}"
}

var sha256Syntax = regexp.MustCompile(`^[0-9a-fA-F]{64}$`)

// block finds a plugin and has it check its settings. It reports whether there is such a plugin.
func (l *loader) block(at path, kind sdk.Kind, s pluginSettings, fallback string) (Block, bool) {
	ref := l.ref(at, kind, s, fallback)
	if ref.Name == "" && ref.Command == nil {
		l.adopt(at, misspelledPlugin(s.Own))
		l.require(at.to("plugin"), false, "the name of a "+string(kind)+" plugin")
	}
	for _, name := range []string{"plugin", "command", "sha256"} {
		if !l.sound(at.to(name)) {
			return Block{}, false
		}
	}
	plugin, err := l.catalog.Find(ref)
	if err != nil {
		culprit := at.to("plugin")
		if ref.Command != nil {
			culprit = at.to("command")
		}
		l.fail(culprit, "%v", err)
		return Block{}, false
	}

	b := Block{Plugin: plugin, Settings: s.Own}
	if b.Settings == nil {
		b.Settings = settings.Values{}
	}
	for _, spec := range plugin.Settings {
		if spec.Type == "list" && l.place(at.to(spec.Name)).null {
			b.Settings[spec.Name] = "null" // it stands for [null], which keeps its text
		}
	}
	l.shareRedis(b)
	var problems []settings.Problem
	b.Traits, problems = plugin.Inspect(b.Settings)
	l.adopt(at, hintAtSharedSettings(kind, plugin, problems))
	return b, true
}

func (l *loader) ref(at path, kind sdk.Kind, s pluginSettings, fallback string) Ref {
	ref := Ref{
		Kind: kind, Name: s.Plugin, SHA256: strings.ToLower(s.SHA256), Env: s.Env, Dir: l.pipeline.Dir,
		Isolated: cmp.Or(s.Isolation, l.file.Isolation) == "process",
	}
	if len(s.Command) == 0 {
		ref.Name = cmp.Or(ref.Name, fallback)
	} else if ref.Command = s.Command; !filepath.IsAbs(s.Command[0]) && strings.Contains(filepath.ToSlash(s.Command[0]), "/") {
		ref.Command[0] = filepath.Join(ref.Dir, s.Command[0])
	}
	if s.SHA256 != "" && !sha256Syntax.MatchString(s.SHA256) {
		l.fail(at.to("sha256"), "must be 64 hexadecimal digits, as sha256sum prints them")
	}
	for i, name := range s.Env {
		if strings.Contains(name, "=") {
			l.fail(l.item(at.to("env"), i), "lists the names of variables to pass on, without values")
		}
	}
	return ref
}

func misspelledPlugin(values settings.Values) (problems []settings.Problem) {
	for name := range values {
		if meant := []string{"plugin"}; settings.Likely(name, meant) != "" {
			problems = append(problems, settings.Problem{Path: path{name}, Message: settings.UnknownSetting + settings.Hint(name, meant)})
		}
	}
	return problems
}

// hintAtSharedSettings mends a plugin's hint for a misspelling of a setting that all blocks take, which it cannot know.
func hintAtSharedSettings(kind sdk.Kind, plugin sdk.Plugin, problems []settings.Problem) []settings.Problem {
	shared := settings.Describe[pluginSettings]()
	if kind == sdk.KindSource {
		shared = settings.Describe[sourceSettings]()
	}
	var names []string
	for _, spec := range slices.Concat(plugin.Settings, shared) {
		names = append(names, spec.Name)
	}
	for i, p := range problems {
		if len(p.Path) == 1 && strings.HasPrefix(p.Message, settings.UnknownSetting) && settings.Likely(p.Path[0], names) != "" {
			problems[i].Message = settings.UnknownSetting + settings.Hint(p.Path[0], names)
		}
	}
	return problems
}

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
