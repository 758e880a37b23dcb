package pipeline

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/settings"
)

// Options are what [Load] needs besides the file.
type Options struct {
	Catalog   Catalog
	Overrides []string // each as a.b=c; they replace the file's settings, in order
}

// Load reads and checks a pipeline file. If the file is wrong or cannot be read, the error is [Problems].
func Load(path string, options Options) (*Pipeline, error) {
	data, err := os.ReadFile(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, Problems{{File: path, Message: "cannot read the pipeline file: " + failure.Err.Error()}}
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	r, err := read(path, data, options.Overrides)
	if err != nil {
		return nil, err
	}
	file, problems := settings.Decode[fileSettings](r.values)
	r.include(nil, problems)

	l := &loader{
		report: r, catalog: options.Catalog, file: file,
		pipeline: &Pipeline{
			Name:     cmp.Or(file.Name, defaultName(absolute)),
			Dir:      filepath.Dir(absolute),
			Timezone: file.Timezone.Location,
			Atomic:   file.Atomic,
			document: r.document,
		},
		dimensions: map[string]*dimensionLoader{},
		streams:    namespace{},
		tables:     namespace{},
	}
	l.load()
	if err := r.err(); err != nil {
		return nil, err
	}
	return l.pipeline, nil
}

func defaultName(file string) string {
	name := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	if folder := filepath.Dir(file); name == "pipeline" && folder != filepath.Dir(folder) {
		return filepath.Base(folder)
	}
	return name
}

// loader builds the model from the decoded file. It goes on past mistakes, to find them all; the model is then dropped.
type loader struct {
	*report
	catalog    Catalog
	file       fileSettings
	pipeline   *Pipeline
	redisBlock settings.Values
	dimensions map[string]*dimensionLoader

	streams, tables namespace
}

var (
	dimensionsPath = path{"dimensions"}
	factsPath      = path{"facts"}
	aggregatesPath = path{"aggregates"}
	checksPath     = path{"checks"}
	notifyPath     = path{"notify"}
)

func (l *loader) load() {
	if name := l.file.Name; strings.ContainsAny(name, `/\`) || hasControl(name) {
		l.fail(path{"name"}, "also names files, so it cannot hold a slash or a control character")
	}
	if len(l.file.Dimensions)+len(l.file.Facts) == 0 && l.sound(dimensionsPath) && l.sound(factsPath) {
		l.note(nil, "has no dimensions and no facts, so there is nothing to load")
	}
	l.pipeline.Warehouse, _ = l.block(path{"warehouse"}, sdk.KindWarehouse, l.file.Warehouse, "duckdb")
	l.redisBlock = l.redis()

	names := l.names(dimensionsPath)
	for _, name := range names {
		l.dimensions[name] = l.dimension(name)
	}
	for _, name := range names {
		l.dimensions[name].link(nil)
	}
	for _, name := range l.names(factsPath) {
		l.pipeline.Facts = append(l.pipeline.Facts, l.fact(name))
	}
	for _, name := range l.names(aggregatesPath) {
		l.aggregate(name)
	}
	for _, name := range l.names(checksPath) {
		l.pipeline.Checks = append(l.pipeline.Checks, l.userCheck(name))
	}
	for i, given := range l.file.Notify {
		sink, _ := l.block(l.item(notifyPath, i), sdk.KindSink, given, "")
		l.pipeline.Notify = append(l.pipeline.Notify, sink)
	}
}

// StreamNames returns the names of a file's dimensions and facts, even if it has mistakes, and starts no plugin.
func StreamNames(file string) []string {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil
	}
	r, err := read(file, data, nil)
	if err != nil {
		return nil
	}
	return slices.Concat(r.names(dimensionsPath), r.names(factsPath))
}
