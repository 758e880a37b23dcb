package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/klauspost/compress/gzip"
)

// The cells here differ in where the trips come from.

func runQuoted(ctx context.Context, c *cell) error {
	c.trips = asQuotedCSV.file("trips.csv", c.Rows, c.Fields())
	return c.hold(ctx)
}

func runGzip(ctx context.Context, c *cell) error {
	c.trips = c.plain().as("trips.csv.gz", func(from, to string) error {
		in, err := os.Open(from)
		if err != nil {
			return err
		}
		defer in.Close()
		out, err := os.Create(to)
		if err != nil {
			return err
		}
		compressor := gzip.NewWriter(out)
		_, err = io.Copy(compressor, in)
		return errors.Join(err, compressor.Close(), out.Close())
	})
	return c.hold(ctx)
}

func runJSON(ctx context.Context, c *cell) error {
	c.Input, c.trips = "jsonl", asJSON.file("trips.jsonl", c.Rows, c.Fields())
	return c.hold(ctx)
}

// runDebezium loads inserts, and as every tenth event an update of a recent trip.
func runDebezium(ctx context.Context, c *cell) error {
	c.Input, c.Keyed, c.Source = "debezium", true, "{plugin: file, path: data/trips.jsonl, format: debezium}"
	fields := c.Fields()
	number := fields[0].value
	fields[0].value = func(text []byte, i int) []byte { return number(text, i-i%10/9*5) }
	images := asJSON.file("trips.jsonl", c.Rows, fields)
	c.trips, c.right, c.peers = images, c.Rows-c.Rows/10, []entry{sqlPeer}
	c.trips.row = func(line []byte, i int) []byte {
		return fmt.Appendf(images.row(append(line, `{"before":null,"after":`...), i),
			`,"source":{"connector":"postgresql","db":"taxi","table":"trips","ts_ms":%d,"lsn":%d},"op":"%c"}`, 1000*yearStart+i, 8*i, "cu"[i%10/9])
	}
	return c.hold(ctx)
}

// converted is the cell of a file that another tool writes: see peers/convert.py.
func converted(format string, peers ...entry) func(context.Context, *cell) error {
	return func(ctx context.Context, c *cell) error {
		c.Input, c.peers = format, peers
		if format == "sqlite" || format == "duckdb" {
			c.Source = fmt.Sprintf("{plugin: %s, path: data/trips.%[1]s, table: trips}", format)
		}
		c.trips = c.plain().as("trips."+format, func(from, to string) error { return c.convert(ctx, format, from, to) })
		return c.hold(ctx)
	}
}

func (c *cell) convert(ctx context.Context, format, from, to string) error {
	programs, err := c.python(ctx, "frames")
	if err == nil {
		_, err = output(exec.CommandContext(ctx, filepath.Join(programs, "python"), c.peer("convert.py"), format, from, to))
	}
	return err
}

// served is the cell of a table on one of the tests' servers, which is there only while the cell is held.
func served(plugin, variable string) func(context.Context, *cell) error {
	return func(ctx context.Context, c *cell) (err error) {
		c.Input, c.URL, c.peers = plugin, os.Getenv(variable), []entry{polarsPeer}
		if c.URL == "" {
			return fmt.Errorf("set %s, or use `go tool task bench`", variable)
		}
		c.Source = fmt.Sprintf("{plugin: %s, url: %q, table: starload_bench_trips}", plugin, c.URL)
		rows, err := c.plain().ensure(c.cache())
		if err != nil {
			return err
		}
		if !c.show {
			defer func() { err = errors.Join(err, c.convert(context.WithoutCancel(ctx), plugin, "", c.URL)) }()
		}
		if err := c.convert(ctx, plugin, rows, c.URL); err != nil {
			return err
		}
		return c.hold(ctx)
	}
}

// runGoPlugin reads the CSV file through a plugin that hands over a row at a time. The limit is the plugin's own reading.
func runGoPlugin(ctx context.Context, c *cell) error {
	plugin, err := c.goProgram(ctx, "tripsource")
	if err != nil {
		return err
	}
	c.Source, c.peers = fmt.Sprintf("{plugin: trips, command: %q}", plugin), nil
	c.limits = []entry{{"its-reading", command(plugin, "alone")}}
	k := c.contest()
	k.contenders[1].rows = 0
	return c.arena.hold(ctx, k)
}

// pythonPlugin reads the CSV file through a generator, which yields "dicts" or "tables". Polars takes the same generator.
func pythonPlugin(yields string) func(context.Context, *cell) error {
	return func(ctx context.Context, c *cell) error {
		programs, err := c.python(ctx, "frames")
		if err != nil {
			return err
		}
		c.Input, c.peers = yields, []entry{polarsPeer}
		c.Source = fmt.Sprintf("{plugin: trips, command: [%q, %q], yields: %s}", filepath.Join(programs, "python"), c.peer("trip_source.py"), yields)
		c.around = withVariable("PYTHONPATH=" + inCheckout("sdk/python/src"))
		return c.hold(ctx)
	}
}

// runTinyFiles cuts the trips into files of a hundred rows.
func runTinyFiles(ctx context.Context, c *cell) error {
	c.Source = "{plugin: file, path: data/trips/*.csv}"
	c.Input, c.trips = "files", c.plain().as("trips", func(from, to string) error {
		text, err := os.ReadFile(from)
		if err = errors.Join(err, os.MkdirAll(to, 0o755)); err != nil {
			return err
		}
		lines, n := slices.Collect(bytes.Lines(text)), 0
		for rows := range slices.Chunk(lines[1:], 100) {
			n++
			if err := os.WriteFile(filepath.Join(to, fmt.Sprintf("%06d.csv", n)), slices.Concat(lines[0], slices.Concat(rows...)), 0o644); err != nil {
				return err
			}
		}
		return nil
	})
	return c.hold(ctx)
}
