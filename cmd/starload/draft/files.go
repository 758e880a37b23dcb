package draft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/plugins/source/file"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// findFiles returns a table for each set of files that have one shape and belong together.
func (d *drafter) findFiles(ctx context.Context, paths []string) ([]*table, error) {
	picked := map[string]bool{}
	for _, given := range paths {
		if err := d.list(given, picked); err != nil {
			return nil, err
		}
	}
	var tables []*table
	for _, name := range slices.Sorted(maps.Keys(picked)) {
		found, err := d.describeFile(ctx, name, picked[name])
		if err != nil {
			if err := d.leaveOut(ctx, &table{label: name, picked: picked[name]}, err); err != nil {
				return nil, err
			}
		}
		for _, t := range found {
			if i := slices.IndexFunc(tables, t.continues); i >= 0 {
				tables[i].files = append(tables[i].files, name)
			} else {
				tables = append(tables, t)
			}
		}
	}
	for _, t := range tables {
		d.nameFiles(t)
	}
	return tables, nil
}

// list adds a file, or the readable ones under a folder, by the names that the pipeline will know them by.
func (d *drafter) list(given string, picked map[string]bool) error {
	info, err := os.Stat(given)
	if err != nil {
		return fmt.Errorf("%s: %w", given, errors.Unwrap(err))
	}
	root, err := filepath.Abs(given)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		d.name, picked[d.relative(root)] = cmp.Or(d.name, filepath.Base(filepath.Dir(root))), true
		return nil
	}
	d.name = cmp.Or(d.name, filepath.Base(root))
	return doublestar.GlobWalk(os.DirFS(root), "**", func(name string, _ fs.DirEntry) error {
		if file.Readable(name) && !strings.HasPrefix(path.Base(name), "~$") {
			name = d.relative(filepath.Join(root, name))
			if _, listed := picked[name]; !listed {
				picked[name] = false
			}
		}
		return nil
	}, doublestar.WithFilesOnly(), doublestar.WithNoHidden(), doublestar.WithFailOnIOErrors())
}

// relative returns a path as the pipeline file should write it: from its own folder, unless that is far off.
func (d *drafter) relative(absolute string) string {
	relative, err := filepath.Rel(d.Dir, absolute)
	if relative = filepath.ToSlash(relative); err != nil || strings.HasPrefix(relative, "../../") {
		return filepath.ToSlash(absolute)
	}
	return relative
}

func (d *drafter) describeFile(ctx context.Context, name string, picked bool) (tables []*table, err error) {
	values := settings.Values{"path": name}
	inputs, err := d.describe(ctx, "file", values)
	if errors.Is(err, format.ErrEncoding) {
		values["encoding"] = d.Encoding
		inputs, err = d.describe(ctx, "file", values)
	}
	if err == nil && len(inputs) == 0 {
		err = errors.New("it is empty")
	}
	for _, input := range inputs {
		t := &table{Input: input, plugin: "file", open: maps.Clone(values), files: []string{name}, picked: picked && len(inputs) == 1}
		maps.Copy(t.open, input.Settings)
		tables = append(tables, t)
	}
	return tables, err
}

// serial matches what tells one file of a series from the next: numbers, dates and the names of months.
var serial = regexp.MustCompile(`^(q?\d+|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|` +
	`january|february|march|april|june|july|august|september|october|november|december|part|copy|export)$`)

// subject returns the words that say what a file holds: its name's, or else its nearest folder's.
func subject(name string) []string {
	base, _, _ := strings.Cut(path.Base(name), path.Ext(strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".zst")))
	for dir := path.Dir(name); ; dir, base = path.Dir(dir), path.Base(dir) {
		found := slices.DeleteFunc(words(digits.ReplaceAllString(base, " $0 ")), func(w string) bool { return w == "q" || serial.MatchString(w) })
		if len(found) > 0 && !strings.Contains(base, "=") || dir == path.Dir(dir) {
			return found
		}
	}
}

var digits = regexp.MustCompile(`\d+`)

// continues reports whether a table of one file is more of another. The columns are not enough to go by, as
// customers and suppliers may have the same.
func (t *table) continues(other *table) bool {
	shape := func(t *table) (names []string) {
		for _, c := range t.Columns {
			names = append(names, sdk.FoldName(c.Name))
		}
		slices.Sort(names)
		return names
	}
	if t.Name != other.Name || t.open["encoding"] != other.open["encoding"] || !slices.Equal(shape(t), shape(other)) {
		return false
	}
	mine, theirs := subject(t.files[0]), subject(other.files[0])
	const codeList = 3 // the most columns in lists such as order_status and order_type
	folder := path.Dir(t.files[0])
	inOwnFolder := folder == path.Dir(other.files[0]) && isEvent(words(path.Base(folder)))
	return slices.Equal(mine, theirs) || inOwnFolder || len(t.Columns) > codeList && len(sharedStart(mine, theirs)) > 0
}

func sharedStart[T comparable](a, b []T) []T {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return a[:n]
}

// nameFiles gives a table its name and its path, which is a glob if that matches exactly its files.
func (d *drafter) nameFiles(t *table) {
	name := subject(t.files[0])
	for _, other := range t.files {
		name = sharedStart(name, subject(other))
	}
	if len(name) == 0 {
		name = words(path.Base(path.Dir(t.files[0])))
	}
	if t.name = strings.Join(name, "_"); t.Name != "" && !strings.HasPrefix(strings.ToLower(t.Name), "sheet") {
		t.name = t.Name
	}
	t.label = shortName(t.files[0])
	written := list(t.files)
	if glob := globOf(t.files); d.matches(glob, t.files) {
		t.label, written = shortName(glob), scalar(glob)
	} else if len(t.files) > 1 {
		t.label += fmt.Sprintf(" and %d more", len(t.files)-1)
	}
	items := make([]any, len(t.files))
	for i, name := range t.files {
		items[i] = name
	}
	t.open["path"] = items
	t.source = []setting{{name: "path", value: written}}
	if t.Name != "" {
		t.label += ", sheet " + t.Name
		t.source = append(t.source, setting{name: "sheet", value: scalar(t.Name)})
	}
}

// shortName returns enough of a path's end to tell people which is meant.
func shortName(name string) string {
	if dir, base := path.Split(name); len(subject(base)) == 0 {
		return path.Join(path.Base(dir), base)
	}
	return path.Base(name)
}

var (
	dated      = regexp.MustCompile(`\d{4}-?\d\d([-\d]*\d)?`)
	serialEnd  = regexp.MustCompile(`\d[-_.\d]*$|\pL+$`)
	serialHead = regexp.MustCompile(`^[-_.\d]*\d|^\pL+`)
)

// globOf returns a pattern for some files, and for those that are likely to follow them.
func globOf(files []string) string {
	parts := strings.Split(files[0], "/")
	if last := len(parts) - 1; len(files) == 1 {
		parts[last] = dated.ReplaceAllString(parts[last], "*")
	}
	for i, part := range parts {
		start, end := []rune(part), backward(part)
		for _, name := range files[1:] {
			others := strings.Split(name, "/")
			if len(others) != len(parts) {
				return ""
			}
			start, end = sharedStart(start, []rune(others[i])), sharedStart(end, backward(others[i]))
		}
		if string(start) != part {
			slices.Reverse(end)
			parts[i] = serialEnd.ReplaceAllString(string(start), "") + "*" + serialHead.ReplaceAllString(string(end), "")
		}
	}
	return strings.Join(parts, "/")
}

func backward(text string) []rune {
	runes := []rune(text)
	slices.Reverse(runes)
	return runes
}

func (d *drafter) matches(glob string, files []string) bool {
	base, pattern := doublestar.SplitPattern(glob)
	root := base
	if !filepath.IsAbs(root) {
		root = filepath.Join(d.Dir, root)
	}
	names, err := doublestar.Glob(os.DirFS(root), pattern, doublestar.WithFilesOnly(), doublestar.WithNoHidden())
	for i, name := range names {
		names[i] = path.Join(base, name)
	}
	slices.Sort(names)
	return err == nil && slices.Equal(names, files)
}
