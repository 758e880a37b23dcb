package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// site is a folder in which commands run, with a warehouse of its own. Its data/ holds links to the input.
type site struct {
	*arena
	dir string
	// mart is that of the step which is set up here.
	mart mart
	// env is what a program adds to its command's environment.
	env []string
}

func (s *site) stamp() string { return s.dir + ".stamp" }

// create replaces the site with a copy of another, or with an empty one if that is nil.
func (s *site) create(ctx context.Context, from *site) error {
	if err := s.remove(ctx); err != nil {
		return err
	}
	if from != nil {
		if err := os.CopyFS(s.dir, os.DirFS(from.dir)); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Join(s.dir, "data"), 0o755); err != nil {
		return err
	}
	return s.warehouse.create(ctx, s, from)
}

func (s *site) remove(ctx context.Context) error {
	return errors.Join(os.RemoveAll(s.stamp()), os.RemoveAll(s.dir), s.warehouse.drop(ctx, s))
}

func (s *site) link(target, name string) error {
	link := filepath.Join(s.dir, "data", name)
	if err := os.RemoveAll(link); err != nil {
		return err
	}
	return os.Symlink(target, link)
}

func (s *site) environment() []string { return append(s.warehouse.environment(s), s.env...) }

// command returns a command that is asked to end when the context does.
func (s *site) command(ctx context.Context, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), s.environment()...)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 30*time.Second
	return cmd
}

// shellLine returns a command as someone can paste it. The environment holds a password, so it goes into a file.
func (s *site) shellLine(args []string) (string, error) {
	var exports strings.Builder
	for _, variable := range s.environment() {
		exports.WriteString("export " + quote(variable) + "\n")
	}
	line := "cd " + quote(s.dir) + " && . ./env && " + quoteAll(args)
	return line, os.WriteFile(filepath.Join(s.dir, "env"), []byte(exports.String()), 0o600)
}

var plainWord = regexp.MustCompile(`^[\w./=:-]+$`)

func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}
