package pipeline

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// placedBlock is a block with the setting that holds it.
type placedBlock struct {
	Block
	at path
}

// Blocks yields every block, those that were left to their defaults too, with the name of the stream that it serves.
func (p *Pipeline) Blocks(yield func(stream string, b Block) bool) {
	for _, b := range p.blocks {
		var stream string
		switch {
		case b.at.within(dimensionsPath), b.at.within(factsPath):
			stream = b.at[1]
		case b.at.within(notifyPath):
			stream = Notifications
		}
		if !yield(stream, b.Block) {
			return
		}
	}
}

// Secrets returns the texts that no log or error may show, longest first.
func (p *Pipeline) Secrets() []string {
	var secrets []string
	for _, b := range p.blocks {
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
		l.include(at, misspelledPlugin(s.Own))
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
	if len(problems) > 0 {
		l.include(at, hintAtSharedSettings(kind, plugin, problems))
	}
	l.pipeline.blocks = append(l.pipeline.blocks, placedBlock{b, at})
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
