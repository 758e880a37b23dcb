package cli

import (
	"bufio"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/stream"
	filesource "github.com/starload/starload/plugins/source/file"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/settings"
)

// textMark, at the start of a cell, keeps a spreadsheet from taking the rest for a formula, a number or a date.
const textMark = "'"

// asCell marks any text but one that starts as only words and JSON do. Reading it back takes one mark off.
func asCell(text string) string {
	if first, _ := utf8.DecodeRuneInString(text); text == "" || unicode.IsLetter(first) || first == '{' {
		return text
	}
	return textMark + text
}

// exportRejects writes a new file, since an old one may hold a user's edits. Only its owner can read it.
func exportRejects(path string, rejects []ledger.Reject) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; delete it, or export to another name", path)
	} else if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file)
	fmt.Fprint(buffer, "\uFEFF") // by which Excel knows UTF-8
	rows := [][]string{{"id", "stream", "position", "reason", "header", "record"}}
	for _, r := range rejects {
		rows = append(rows, []string{asCell(r.ID), asCell(r.Stream), asCell(r.Position), asCell(r.Reason), asCell(stream.Header(r)), asCell(r.Record)})
	}
	return errors.Join(csv.NewWriter(buffer).WriteAll(rows), buffer.Flush(), file.Close())
}

// importRejects returns the records of an exported file by id. The file source reads it, so a spreadsheet may have
// saved it with another delimiter, or as a workbook.
func importRejects(ctx context.Context, path string, log *slog.Logger) (map[string]string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	source, err := filesource.Plugin().Open(ctx, sdk.Env{Dir: dir, Log: log}, settings.Values{"path": path, "totals": "load"})
	if err != nil {
		return nil, err
	}
	out := mendedRecords{}
	fields := []sdk.Field{{Name: "id", Type: column.Text.Type()}, {Name: "record", Type: column.Text.Type()}}
	return out, source.(sdk.Source).Read(ctx, sdk.Request{Fields: fields, Mode: sdk.Merge, Once: true}, sdk.OutputFunc(out.add))
}

// mendedRecords gathers a file's records. A row whose record is empty is left out.
type mendedRecords map[string]string

func (m mendedRecords) add(batch *sdk.Batch) error {
	if len(batch.Faults) > 0 {
		return fmt.Errorf("%s: %s", batch.Position(batch.Faults[0].Row), batch.Faults[0].Reason)
	}
	v := column.Views(batch.Rows.Columns())
	for row := range v[0].Len() {
		id, record := strings.TrimPrefix(string(v[0].Bytes(row)), textMark), strings.TrimPrefix(string(v[1].Bytes(row)), textMark)
		switch {
		case id == "":
			return fmt.Errorf("%s: the row has no id; new rows belong in a source", batch.Position(row))
		case m[id] != "":
			return fmt.Errorf("%s: the id %s comes twice; keep one of the rows", batch.Position(row), column.Quote([]byte(id)))
		case record != "":
			m[id] = record
		}
	}
	return nil
}
