package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// starload runs a pipeline file under workloads/, on the site's warehouse.
func starload(pipeline string, flags ...string) program {
	return starloadCommand("run", pipeline, flags...)
}

func starloadCommand(verb, pipeline string, flags ...string) program {
	return func(_ context.Context, s *site) ([]string, error) {
		path, err := s.render(pipeline)
		if err != nil {
			return nil, err
		}
		text, err := os.ReadFile(path)
		text = append(text, "\nwarehouse: "+s.warehouse.block()+"\n"...)
		return append([]string{s.binary, verb, filepath.Base(path)}, flags...), errors.Join(err, os.WriteFile(path, text, 0o644))
	}
}

// handWritten runs files under workloads/ in one session of the warehouse's own client.
func handWritten(names ...string) program {
	return func(ctx context.Context, s *site) ([]string, error) {
		paths, err := s.renderAll(names)
		if err != nil {
			return nil, err
		}
		return s.warehouse.run(ctx, s, paths)
	}
}

func command(args ...string) program {
	return func(context.Context, *site) ([]string, error) { return args, nil }
}

// withVariable adds NAME=VALUE to a program's environment.
func withVariable(variable string) func(program) program {
	return func(p program) program {
		return func(ctx context.Context, s *site) ([]string, error) {
			s.env = append(s.env, variable)
			return p(ctx, s)
		}
	}
}

// goProgram builds a command under peers/, and returns its path.
func (b *bench) goProgram(ctx context.Context, name string) (string, error) {
	path := filepath.Join(b.peers, name)
	_, err := output(exec.CommandContext(ctx, "go", "build", "-C", b.peer(name), "-o", path))
	return path, err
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
