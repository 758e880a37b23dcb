// Package scaffold writes a new plugin's project: one that builds, passes its test and runs its own small pipeline.
package scaffold

//go:generate ./pin

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/starload/starload/plugins/warehouse"
	"github.com/starload/starload/sdk"
)

// templates/LANG holds what all of a language's projects have, and templates/LANG/KIND the rest.
//
//go:embed all:templates pins
var files embed.FS

// Project is a plugin to be written.
type Project struct {
	Name string
	Kind sdk.Kind
	Lang string // go or python
}

var nameSyntax = regexp.MustCompile(`^[a-z][a-z0-9]*([_-][a-z0-9]+)*$`)

// Validate reports whether there is such a project.
func (p Project) Validate() error {
	if !nameSyntax.MatchString(p.Name) {
		return fmt.Errorf("%q cannot name a plugin; use lower-case letters, digits and hyphens", p.Name)
	}
	kinds := subfolders(path.Join("templates", p.Lang))
	if !slices.Contains(subfolders("templates"), p.Lang) {
		return fmt.Errorf("--lang must be go or python, not %q", p.Lang)
	}
	if !slices.Contains(kinds, string(p.Kind)) {
		return fmt.Errorf("in %s, --kind must be one of: %s", p.Lang, strings.Join(kinds, ", "))
	}
	return nil
}

// Module is the name of a Python project's module.
func (p Project) Module() string { return "starload_plugin_" + strings.ReplaceAll(p.Name, "-", "_") }

// Commands build the project, test it and run its pipeline.
func (p Project) Commands() []string {
	executable := "plugins/starload-plugin-" + p.Name
	commands := []string{"go test .", "go build -o plugins/ ."}
	if p.Lang == "python" {
		commands = []string{
			"python3 -m venv .venv", ".venv/bin/pip install ./third_party/starload pytest -e .", ".venv/bin/python -m pytest",
			"mkdir -p plugins && ln -sf ../.venv/bin/starload-plugin-" + p.Name + " plugins/",
		}
	}
	if p.Kind == sdk.KindSource {
		executable += " --field id:bigint --field amount:double"
	}
	return append(commands, "starload plugins test "+executable, "starload run pipeline.yaml")
}

// Write puts the project in dir, which must be new or empty.
func (p Project) Write(dir string) error {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s already has files; choose another folder with --dir", dir)
	}
	project := map[string][]byte{}
	for _, folder := range []string{"templates", path.Join("templates", p.Lang), path.Join("templates", p.Lang, string(p.Kind))} {
		if err := p.render(project, folder); err != nil {
			return err
		}
	}
	if p.Kind == sdk.KindSource {
		delete(project, "products.csv")
		delete(project, "sales.csv")
	}
	if err := p.addSDK(project); err != nil {
		return err
	}
	for name, content := range project {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(file, content, 0o666); err != nil {
			return err
		}
	}
	return nil
}

func (p Project) render(project map[string][]byte, folder string) error {
	templates, err := template.ParseFS(files, folder+"/*.tmpl")
	if err != nil {
		return err
	}
	for _, t := range templates.Templates() {
		var out bytes.Buffer
		if err := t.Execute(&out, p); err != nil {
			return err
		}
		project[strings.ReplaceAll(strings.TrimSuffix(t.Name(), ".tmpl"), "MODULE", p.Module())] = out.Bytes()
	}
	return nil
}

const thirdParty = "third_party/starload"

// addSDK adds a copy of the SDK, so that the project needs no registry to have it, and pins what that depends on.
func (p Project) addSDK(project map[string][]byte) error {
	if p.Lang == "python" {
		python, _ := fs.Sub(sdk.Files, "python") // which fails only on a malformed name
		return copySource(project, thirdParty, python)
	}
	err := copySource(project, thirdParty+"/sdk", sdk.Files)
	pins := "pins/sdk"
	if p.Kind == sdk.KindWarehouse {
		pins, err = "pins/warehouse", errors.Join(err, copySource(project, thirdParty+"/plugins/warehouse", warehouse.Files))
	}
	requires, modErr := files.ReadFile(pins + ".mod")
	sums, sumErr := files.ReadFile(pins + ".sum")
	const module = "github.com/starload/starload"
	project["go.sum"] = sums
	project["go.mod"] = fmt.Appendf(nil, "module starload-plugin-%s\n%s\nreplace %s => ./%s\n", p.Name, requires, module, thirdParty)
	project[thirdParty+"/go.mod"] = fmt.Appendf(nil, "module %s\n%s", module, regexp.MustCompile(`(?m)^.*`+module+` .*\n`).ReplaceAll(requires, nil))
	return errors.Join(err, modErr, sumErr)
}

func copySource(project map[string][]byte, to string, from fs.FS) error {
	return fs.WalkDir(from, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case name == "python":
			return fs.SkipDir
		case err == nil && !entry.IsDir() && name != "embed.go" && !strings.HasSuffix(name, "_test.go"):
			project[path.Join(to, name)], err = fs.ReadFile(from, name)
		}
		return err
	})
}

func subfolders(folder string) []string {
	var names []string
	entries, _ := files.ReadDir(folder) // one that is missing has none
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}
