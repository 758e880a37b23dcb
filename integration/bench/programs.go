package main

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// starload runs a pipeline file under workloads/, to which it adds the site's warehouse.
func starload(pipeline string, flags ...string) program {
	return func(_ context.Context, s *site) ([]string, error) {
		text, err := os.ReadFile(s.script(pipeline))
		if err != nil {
			return nil, err
		}
		text = append(text, "\nwarehouse: "+s.warehouse.block()+"\n"...)
		return append([]string{s.binary, "run", "pipeline.yaml"}, flags...), os.WriteFile(filepath.Join(s.dir, "pipeline.yaml"), text, 0o644)
	}
}

// handWritten runs files under workloads/ in one session of the warehouse's own client. A * stands for the warehouse's name.
func handWritten(names ...string) program {
	return func(ctx context.Context, s *site) ([]string, error) {
		var files []string
		for _, name := range names {
			files = append(files, strings.Replace(name, "*", s.warehouse.name(), 1))
		}
		return s.warehouse.run(ctx, s, s.scripts(files...))
	}
}

// install fills a folder under .bench/peers, unless that was done with the same recipe. It returns the folder.
func (b *bench) install(ctx context.Context, name string, recipe []byte, commands func(dir string) [][]string) (string, error) {
	dir := filepath.Join(b.peers, name)
	if err := os.MkdirAll(b.peers, 0o755); err != nil {
		return "", err
	}
	turn := flock.New(dir + ".lock")
	if err := turn.Lock(); err != nil {
		return "", err
	}
	defer turn.Close()
	stamp := filepath.Join(dir, "recipe")
	if installed, err := os.ReadFile(stamp); err == nil && bytes.Equal(installed, recipe) {
		return dir, nil
	}
	b.log.Printf("installing %s", dir)
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	for _, args := range commands(dir) {
		if _, err := output(exec.CommandContext(ctx, args[0], args[1:]...)); err != nil {
			return "", err
		}
	}
	return dir, os.WriteFile(stamp, recipe, 0o644)
}

// python returns the folder of programs of a virtual environment that has the packages in peers/NAME.txt.
// Those above the file's first empty line are named in the report.
func (b *bench) python(ctx context.Context, name string) (string, error) {
	list := b.peer(name + ".txt")
	pins, err := os.ReadFile(list)
	if err != nil {
		return "", err
	}
	chosen, _, _ := strings.Cut(string(pins), "\n\n")
	for line := range strings.Lines(chosen) {
		if name, version, isPin := strings.Cut(strings.TrimSpace(line), "=="); isPin {
			b.report.versions[name] = version
		}
	}
	dir, err := b.install(ctx, name, pins, func(dir string) [][]string {
		return [][]string{{"python3", "-m", "venv", dir}, {filepath.Join(dir, "bin", "pip"), "install", "--requirement", list}}
	})
	return filepath.Join(dir, "bin"), err
}
