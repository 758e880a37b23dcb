package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/starload/starload/sdk"
)

// glob is one of a source's paths, relative to the pipeline and with forward slashes, as a file's name is.
type glob struct {
	base    string // as much as exists under that very name, wildcards or not
	pattern string // the rest
}

func newGlob(env sdk.Env, written string) glob {
	name := env.Path(written)
	if relative, err := filepath.Rel(env.Dir, name); err == nil {
		name = relative
	}
	g := glob{base: filepath.ToSlash(name)}
	for g.base != path.Dir(g.base) {
		if _, err := os.Lstat(env.Path(g.base)); err == nil {
			break
		}
		g = glob{path.Dir(g.base), path.Join(path.Base(g.base), g.pattern)}
	}
	return g
}

// files returns the names that match.
func (g glob) files(env sdk.Env) ([]string, error) {
	if g.pattern == "" {
		return []string{g.base}, nil
	}
	var names []string
	err := doublestar.GlobWalk(os.DirFS(env.Path(g.base)), g.pattern, func(name string, _ fs.DirEntry) error {
		if !strings.HasPrefix(path.Base(name), "~$") { // Office's lock on an open file
			names = append(names, path.Join(g.base, name))
		}
		return nil
	}, doublestar.WithFilesOnly(), doublestar.WithNoHidden(), doublestar.WithFailOnIOErrors())
	if errors.Is(err, doublestar.ErrBadPattern) { // the plain name of a file that is not there
		return nil, nil
	}
	return names, err
}

// owns reports whether the glob would match a file of that name, whose folders may be gone too.
func (g glob) owns(name string) bool {
	pattern, parts := strings.Split(path.Join(g.base, g.pattern), "/"), strings.Split(name, "/")
	for len(pattern) > 0 && len(parts) > 0 && pattern[0] == parts[0] {
		pattern, parts = pattern[1:], parts[1:]
	}
	matched, _ := doublestar.Match(path.Join(pattern...), path.Join(parts...)) // a bad pattern matches nothing
	return matched && !slices.Contains(parts, "..")
}

var datePattern = regexp.MustCompile(`\d{4,}-\d\d-\d{2,}`)

// dateIn returns the last date in a file's name.
func dateIn(name string) (time.Time, error) {
	found := datePattern.FindAllString(name, -1)
	for i := len(found) - 1; i >= 0; i-- {
		if date, err := time.Parse(time.DateOnly, found[i]); err == nil {
			return date, nil
		}
	}
	return time.Time{}, fmt.Errorf("%s: its path holds no date as YYYY-MM-DD; rename it, or narrow path to leave it out", name)
}
