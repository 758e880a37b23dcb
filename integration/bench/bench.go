package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/starload/starload/integration/harness"
)

// options are the flags, and the servers' addresses.
type options struct {
	scale                         float64
	rounds                        int
	enough, lasting               time.Duration
	binary                        string
	warehouses, contenders, sizes []string
	prepareOnly, show, reuse      bool
	postgresURL, brokers          string
	home                          string // holds all that is generated
}

// bench is one run of the program.
type bench struct {
	options
	dir    string // holds this scale's data and sites
	peers  string // holds the installed peers
	log    *log.Logger
	report *report
	small  bool // see atEachSize

	binaryDigest, scriptsDigest string
}

func inCheckout(path ...string) string {
	return filepath.Join(harness.Root(), filepath.Join(path...))
}

func (*bench) script(name string) string { return inCheckout("integration/bench/workloads", name) }
func (*bench) peer(name string) string   { return inCheckout("integration/bench/peers", name) }
func (b *bench) cache() string           { return filepath.Join(b.dir, "data") }

// scaled returns a stated size at this run's scale.
func (b *bench) scaled(size int) int { return max(1, int(math.Round(float64(size)*b.scale))) }

func (b *bench) chosen(label string) bool {
	return len(b.contenders) == 0 || slices.Contains(b.contenders, label)
}

// run runs each workload on each warehouse. One that fails does not stop the others.
func (b *bench) run(ctx context.Context, workloads []workload) error {
	b.dir, b.peers = filepath.Join(b.home, fmt.Sprint("scale-", b.scale)), inCheckout(".bench", "peers")
	if err := os.MkdirAll(b.dir, 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(b.dir, "lock"))
	if free, err := lock.TryLock(); !free {
		return errors.Join(err, fmt.Errorf("another benchmark is using %s", b.dir))
	}
	defer lock.Close()
	if err := b.identify(ctx); err != nil {
		return err
	}
	warehouses, err := b.open(ctx)
	if err != nil {
		return err
	}
	var failures []error
	for _, w := range workloads {
		for _, target := range warehouses {
			if w.needs != "" && w.needs != target.name() || ctx.Err() != nil {
				continue
			}
			for _, sized := range b.atEachSize(w) {
				if err := w.run(ctx, &arena{sized, target}); err != nil {
					b.log.Printf("%s on %s failed: %v", w.name, target.name(), err)
					failures = append(failures, fmt.Errorf("%s on %s: %w", w.name, target.name(), err))
				}
			}
		}
	}
	if !b.prepareOnly {
		b.report.machine()
	}
	return errors.Join(failures...)
}

// smallSize is the number of rows in the small run of a cell.
const smallSize = 1000

// atEachSize returns this run as it is, and first, for a cell of the matrix, scaled to the small size.
func (b *bench) atEachSize(w workload) (runs []*bench) {
	if w.size > 0 && slices.Contains(b.sizes, "small") {
		small := *b
		small.scale, small.small, small.dir = smallSize/float64(w.size), true, filepath.Join(b.dir, "small")
		runs = append(runs, &small)
	}
	if slices.Contains(b.sizes, "large") {
		runs = append(runs, b)
	}
	return runs
}

// identify finds the binary, and notes what the prepared states depend on.
func (b *bench) identify(ctx context.Context) (err error) {
	if b.binary == "" {
		if b.binary, err = harness.Build(); err != nil {
			return err
		}
	}
	if b.binary, err = filepath.Abs(b.binary); err != nil {
		return err
	}
	version, err := output(exec.CommandContext(ctx, b.binary, "version"))
	if err != nil {
		return err
	}
	b.report.versions["Starload"] = strings.TrimPrefix(version, "starload ")
	if b.binaryDigest, err = digestOf(b.binary); err != nil {
		return err
	}
	b.scriptsDigest, err = digestOf(b.script(""))
	return err
}

// digestOf identifies the content of a file, or of all files in a folder.
func digestOf(root string) (sum string, err error) {
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		sum = digest(append(content, sum...))
		return err
	})
	return sum, err
}

func (b *bench) open(ctx context.Context) (warehouses []warehouse, err error) {
	for _, name := range b.warehouses {
		switch name {
		case "duckdb":
			warehouses = append(warehouses, duckDB{})
		case "postgres":
			server, err := newPostgres(b.postgresURL, b.home)
			if err != nil {
				return nil, err
			}
			if b.report.versions["PostgreSQL"], err = server.describe(ctx); err != nil {
				return nil, err
			}
			warehouses = append(warehouses, server)
		default:
			return nil, fmt.Errorf("-warehouse: %q is not duckdb or postgres", name)
		}
	}
	return warehouses, nil
}

// clean deletes the data, the topics and the prepared states of every scale, and keeps the peers.
func (b *bench) clean(ctx context.Context) error {
	scales, err := filepath.Glob(filepath.Join(b.home, "scale-*"))
	for _, dir := range scales {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	if b.brokers != "" {
		err = errors.Join(err, b.deleteTopics(ctx, b.topicPrefix()))
	}
	if err != nil || b.postgresURL == "" {
		return err
	}
	server, err := newPostgres(b.postgresURL, b.home)
	if err != nil {
		return err
	}
	return server.dropAll(ctx, server.prefix)
}
