package file

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/plugins/format/avro"
	"github.com/starload/starload/plugins/format/csv"
	"github.com/starload/starload/plugins/format/json"
	"github.com/starload/starload/plugins/format/parquet"
	"github.com/starload/starload/plugins/format/xlsx"
)

// shape is what a format needs of a file.
type shape int

const (
	lines    shape = iota // text that can be read while it is written
	document              // text that means nothing until it is finished
	stream                // bytes, from front to back
	random                // bytes, in any order
)

// kind is a row of the table of formats.
type kind struct {
	name       string
	extensions []string
	shape      shape
	format     format.Format
	describe   format.Describe // or nil
}

func (s Settings) kinds() []kind {
	delimiter, _ := s.delimiter()
	commas := csv.Format{Delimiter: delimiter, NoQuotes: !s.Quotes}
	tabs := csv.Format{Delimiter: delimiter, NoQuotes: !s.Quotes, Usual: '\t'}
	workbook := xlsx.Format{Sheet: s.Sheet}
	return []kind{
		{"csv", []string{".csv", ".txt"}, lines, commas, commas.Describe},
		{"tsv", []string{".tsv", ".tab"}, lines, tabs, tabs.Describe},
		{"jsonl", []string{".jsonl", ".ndjson"}, lines, format.Func(json.Lines), json.Describe},
		{"json", []string{".json"}, document, format.Func(json.Document), json.Describe},
		{"parquet", []string{".parquet"}, random, format.Func(parquet.Decode), parquet.Describe},
		{"avro", []string{".avro"}, stream, format.Func(avro.Decode), avro.Describe},
		{"xlsx", []string{".xlsx", ".xlsm"}, random, workbook, workbook.Describe},
		{"debezium", nil, lines, s.Connector, nil},
	}
}

type unpacker func(io.Reader) (io.ReadCloser, error)

var unpackers = map[string]unpacker{
	".gz": func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
	".zst": func(r io.Reader) (io.ReadCloser, error) {
		d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(format.MaxUnpacked))
		if err != nil {
			return nil, err
		}
		return d.IOReadCloser(), nil
	},
}

// kindOf says how to read a file. The unpacker is nil unless it is compressed.
func (s Settings) kindOf(name string) (kind, unpacker, error) {
	rest := strings.ToLower(name)
	unpack := unpackers[path.Ext(rest)]
	if unpack != nil {
		rest = strings.TrimSuffix(rest, path.Ext(rest))
	}
	var names []string
	for _, k := range s.kinds() {
		if k.name == s.Format || s.Format == "" && slices.Contains(k.extensions, path.Ext(rest)) {
			return k, unpack, nil
		}
		names = append(names, k.name)
	}
	return kind{}, nil, fmt.Errorf("%s: its extension names no format; set format to one of %s, or narrow path to leave it out",
		name, strings.Join(names, ", "))
}
