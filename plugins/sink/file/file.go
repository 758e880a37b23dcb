// Package file is the sink that writes facts to a folder of Parquet, CSV or JSON Lines files, each row exactly once.
//
// Rows go to a hidden file. Flush syncs it and names it in a receipt, the engine commits the receipt with the rows'
// positions, and Publish renames the file. So a file that can be seen is whole and committed.
package file

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/plugins/format/parquet"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// Settings are the sink's settings.
type Settings struct {
	Path   string `setting:"path,required" help:"the folder that the files go in"`
	Format string `default:"parquet" oneof:"parquet csv jsonl" help:"the files' format"`
}

// Plugin describes the sink.
func Plugin() sdk.Plugin {
	return sdk.NewSink("file", "writes facts to Parquet, CSV or JSON Lines files", open)
}

// writer encodes one file. Close finishes it.
type writer interface {
	Write(arrow.RecordBatch) error
	Close() error
}

var writers = map[string]func(io.Writer, []column.Field) writer{
	"parquet": func(out io.Writer, fields []column.Field) writer { return parquet.NewWriter(out, fields) },
	"csv":     newCSVWriter,
	"jsonl":   newJSONWriter,
}

var deleted = column.Field{Name: "_deleted", Type: column.Boolean.Type()}

type sink struct {
	Settings
	env    sdk.Env
	folder string
	// suffix ends the names of the hidden files that Discard may remove. It takes in the format, since a fact may have
	// a sink for each in one folder.
	suffix string

	deletes bool     // rows have come with deletes, so files have the column for them
	pending []string // the names of the files written since the last Flush
	file    *os.File // the last of them, while it is open
	writer  writer
}

// receipt holds all that Publish needs, so that it outlives a change of the settings.
type receipt struct {
	Path   string   `json:"path"`
	Suffix string   `json:"suffix"`
	Files  []string `json:"files"`
}

func open(_ context.Context, env sdk.Env, s Settings) (sdk.Sink, error) {
	owner := sha256.Sum256(fmt.Appendf(nil, "%q %q %s", env.Pipeline, env.Stream, s.Format))
	return &sink{Settings: s, env: env, folder: env.Path(s.Path), suffix: fmt.Sprintf(".%x.tmp", owner[:8])}, nil
}

func hidden(folder, name, suffix string) string { return filepath.Join(folder, "."+name+suffix) }

func (s *sink) Write(_ context.Context, rows sdk.SinkRows) error {
	batch := rows.Rows
	if batch.NumRows() == 0 {
		return nil
	}
	fields, err := column.Fields(batch.Schema())
	if err != nil {
		return err
	}
	if rows.Deletes != nil && len(rows.Key) > 0 && !s.deletes {
		s.deletes = true
		if err := s.finish(); err != nil { // a file cannot gain a column
			return err
		}
	}
	if s.deletes {
		if slices.ContainsFunc(fields, func(f column.Field) bool { return strings.EqualFold(f.Name, deleted.Name) }) {
			return fmt.Errorf("the file sink adds a column %s to a fact that has deletes; rename the fact's own", deleted.Name)
		}
		fields = append(fields, deleted)
		batch = column.Record(fields, append(slices.Clip(batch.Columns()), deleteFlags(rows))...)
	}
	if s.file == nil {
		if err := s.create(fields); err != nil {
			return fmt.Errorf("the file sink cannot write in %s: %w", s.Path, err)
		}
	}
	return s.writer.Write(batch)
}

// deleteFlags returns the rows' deletes, with false for those that are not given.
func deleteFlags(rows sdk.SinkRows) arrow.Array {
	count := int(rows.Rows.NumRows())
	var given *column.Vector
	if rows.Deletes != nil {
		given = column.View(rows.Deletes)
	}
	b := column.NewBuilder(deleted.Type, count)
	for i := range count {
		b.AppendBool(given != nil && given.True(i))
	}
	return b.Finish()
}

// awkward matches what has no place in a file's name, and the first characters that would make tools pass it over.
var awkward = regexp.MustCompile(`^[_.-]+|[^\pL\pN_-]+`)

func (s *sink) create(fields []column.Field) (err error) {
	if err := makeFolder(s.folder); err != nil {
		return err
	}
	name := fmt.Sprintf("%.40s-%s-%s.%s", awkward.ReplaceAllString(s.env.Stream, ""),
		time.Now().UTC().Format("20060102T150405.000000Z"), strings.ToLower(rand.Text()[:12]), s.Format)
	if s.file, err = os.OpenFile(hidden(s.folder, name, s.suffix), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
		return err
	}
	s.pending, s.writer = append(s.pending, name), writers[s.Format](s.file, fields)
	return nil
}

// finish completes the open file, if there is one, and makes its contents durable.
func (s *sink) finish() error {
	if s.file == nil {
		return nil
	}
	err := errors.Join(s.writer.Close(), s.file.Sync(), s.file.Close())
	s.file, s.writer = nil, nil
	return err
}

func (s *sink) Flush(context.Context) (string, error) {
	if len(s.pending) == 0 {
		return "", nil
	}
	if err := s.finish(); err != nil {
		return "", err
	}
	for _, name := range s.pending {
		// Publish takes a missing file for one that was published, so the rows of this one would be lost.
		if _, err := os.Stat(hidden(s.folder, name, s.suffix)); err != nil {
			return "", fmt.Errorf("a file of the sink was removed while it was being written: %w", err)
		}
	}
	if err := syncFolder(s.folder); err != nil {
		return "", err
	}
	text, err := json.Marshal(receipt{s.Path, s.suffix, s.pending})
	s.pending = nil
	return string(text), err
}

func (s *sink) Publish(_ context.Context, text string) error {
	if text == "" {
		return nil
	}
	var r receipt
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		return fmt.Errorf("%q is not a receipt of the file sink: %w", text, err)
	}
	folder := s.env.Path(r.Path)
	for _, name := range r.Files {
		if err := unlessGone(os.Rename(hidden(folder, name, r.Suffix), filepath.Join(folder, name))); err != nil {
			return err
		}
	}
	return unlessGone(syncFolder(folder))
}

func (s *sink) Discard(context.Context) error {
	entries, err := os.ReadDir(s.folder)
	err = unlessGone(err)
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), ".") && strings.HasSuffix(e.Name(), s.suffix) {
			err = errors.Join(err, unlessGone(os.Remove(filepath.Join(s.folder, e.Name()))))
		}
	}
	return err
}

// Close drops the rows that were not flushed.
func (s *sink) Close() (err error) {
	if s.file != nil {
		err = s.file.Close()
	}
	for _, name := range s.pending {
		err = errors.Join(err, unlessGone(os.Remove(hidden(s.folder, name, s.suffix))))
	}
	s.pending, s.file, s.writer = nil, nil, nil
	return err
}
