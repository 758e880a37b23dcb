//go:build cgo

package duckclient

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"

	duck "github.com/duckdb/duckdb-go-bindings"
)

// ErrLocked says that a file cannot be opened until another process lets go of it.
var ErrLocked = errors.New("is in use by another process, and DuckDB allows only one")

// Options are DuckDB's settings, by name.
type Options map[string]string

// Database is an open database.
type Database struct {
	handle duck.Database
	path   string
	users  int
}

// files holds the files that this process has open. DuckDB's lock only keeps other processes out, and closing a
// second copy of a file would release the first one's lock.
var files = struct {
	sync.Mutex
	open map[string]*Database
}{open: map[string]*Database{}}

// Open opens or creates a file for writing. Its path must be absolute, and free of links.
func Open(path string, options Options) (*Database, error) {
	files.Lock()
	defer files.Unlock()
	if files.open[path] != nil {
		return nil, fmt.Errorf("%s is open already in this process", path)
	}
	return openFile(path, options)
}

// Share is [Open] for reading. If this process has the file open, it joins in, and the options do not apply.
func Share(path string, options Options) (*Database, error) {
	files.Lock()
	defer files.Unlock()
	if d := files.open[path]; d != nil {
		d.users++
		return d, nil
	}
	options = maps.Clone(options)
	options["access_mode"] = "read_only"
	return openFile(path, options)
}

// InMemory returns a new, empty database.
func InMemory(options Options) (*Database, error) {
	d := &Database{users: 1}
	return d, d.open(":memory:", options)
}

func openFile(path string, options Options) (*Database, error) {
	d := &Database{path: path, users: 1}
	// Without the prefix, a path such as sales.csv opens a database in memory, and a load is lost.
	if err := d.open("duckdb:"+path, options); err != nil {
		return nil, err
	}
	files.open[path] = d
	return d, nil
}

func (d *Database) open(name string, options Options) error {
	var config duck.Config
	duck.CreateConfig(&config)
	defer duck.DestroyConfig(&config)
	all := Options{"autoinstall_known_extensions": "false"}
	maps.Copy(all, options)
	for option, value := range all {
		if duck.SetConfig(config, option, value) != duck.StateSuccess {
			return fmt.Errorf("DuckDB does not take %q for %s", value, option)
		}
	}
	var message string
	switch {
	case duck.OpenExt(name, &d.handle, config, &message) == duck.StateSuccess:
		return nil
	case strings.Contains(message, "Could not set lock") || strings.Contains(message, "used by another process"):
		return fmt.Errorf("%s %w (%s)", d.path, ErrLocked, message)
	}
	return fmt.Errorf("opening %s: %s", strings.TrimPrefix(name, "duckdb:"), message)
}

// Close ends one use, whose connections must be closed. The last frees the file.
func (d *Database) Close() {
	files.Lock()
	defer files.Unlock()
	if d.users--; d.users == 0 {
		duck.Close(&d.handle)
		delete(files.open, d.path)
	}
}
