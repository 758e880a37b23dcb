package main

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/klauspost/compress/zstd"
)

// file is generated input. A row depends on its number alone, so rows can be made in any order and on all cores.
type file struct {
	name   string // as a step finds it under data/; .zst compresses it
	header string
	rows   int
	row    func(line []byte, i int) []byte // appends a row, without its line end
	// convert, if set, makes the file or folder from the rows as text.
	convert func(from, to string) error
}

func csvFile(name, header string, rows int, row func(line []byte, i int) []byte) file {
	return file{name: name, header: header, rows: rows, row: row}
}

// as returns the same rows in another form.
func (f file) as(name string, convert func(from, to string) error) file {
	f.name, f.convert = name, convert
	return f
}

// path is where the file is cached. It is named after a sample of its rows, so a changed generator gets a new one.
func (f file) path(cache string) string {
	sample := fmt.Append(nil, f.header, f.rows)
	for i := 0; i < f.rows; i += f.rows/1000 + 1 {
		sample = f.row(sample, i)
	}
	return filepath.Join(cache, digest(sample)+"-"+f.name)
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:6])
}

// ensure returns the file's path once it exists and is in the page cache, so that no contender waits for the disk.
func (f file) ensure(cache string) (string, error) {
	path := f.path(cache)
	if _, err := os.Stat(path); err == nil {
		return path, filepath.WalkDir(path, readThrough)
	}
	part := path + ".part"
	if err := errors.Join(os.MkdirAll(cache, 0o755), os.RemoveAll(part)); err != nil {
		return "", err
	}
	if err := f.create(cache, part); err != nil {
		return "", err
	}
	syscall.Sync() // or a contender would share the disk with this
	return path, os.Rename(part, path)
}

func readThrough(path string, entry fs.DirEntry, err error) error {
	if err != nil || entry.IsDir() {
		return err
	}
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	_, err = io.Copy(io.Discard, in)
	return err
}

func (f file) create(cache, path string) error {
	if f.convert != nil {
		text, err := f.as("trips.csv", nil).ensure(cache)
		if err != nil {
			return err
		}
		return f.convert(text, path)
	}
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(f.write(out), out.Close())
}

func (f file) write(out io.Writer) error {
	const chunkRows = 50_000
	compressor, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		return err
	}
	chunk := func(text []byte, first int) []byte {
		if first == 0 && f.header != "" {
			text = append(text, f.header+"\n"...)
		}
		for i := first; i < min(first+chunkRows, f.rows); i++ {
			text = append(f.row(text, i), '\n')
		}
		if strings.HasSuffix(f.name, ".zst") {
			return append(text[:0], compressor.EncodeAll(text, nil)...)
		}
		return text
	}
	chunks := make([][]byte, runtime.NumCPU())
	for first := 0; first < f.rows; first += len(chunks) * chunkRows {
		var workers sync.WaitGroup
		for c := range chunks {
			workers.Go(func() { chunks[c] = chunk(chunks[c][:0], first+c*chunkRows) })
		}
		workers.Wait()
		for _, text := range chunks {
			if _, err := out.Write(text); err != nil {
				return err
			}
		}
	}
	return nil
}

// dice is the SplitMix64 generator.
type dice uint64

// diceFor returns the random numbers of one row. The seed tells files apart.
func diceFor(seed, row int) dice {
	d := dice(seed<<48 + row)
	return dice(d.next())
}

func (d *dice) next() uint64 {
	*d += 0x9e3779b97f4a7c15
	z := uint64(*d)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// roll returns a number from 0 to n-1.
func (d *dice) roll(n int) int { return int(d.next() % uint64(n)) }

// The facts lie in one year. Times are seconds from its start.
const (
	yearStart = 1735689600 // 2025-01-01
	year      = 365 * 24 * 60 * 60
)

func appendTime(line []byte, second int) []byte {
	return time.Unix(yearStart+int64(second), 0).UTC().AppendFormat(line, time.RFC3339)
}

// appendDigits appends n's last digits in a base of up to 16, with leading zeros.
func appendDigits(line []byte, n, base uint64, width int) []byte {
	line = append(line, make([]byte, width)...)
	for i := range width {
		line[len(line)-1-i] = "0123456789abcdef"[n%base]
		n /= base
	}
	return line
}
