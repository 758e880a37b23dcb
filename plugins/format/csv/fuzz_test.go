package csv

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/sdk/column"
)

// FuzzAgainstStandardLibrary holds the reader to encoding/csv, wherever the two mean the same by a file.
func FuzzAgainstStandardLibrary(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	fields := []string{"", "x", " ", "é", `""`, `"a,b"`, "\"a\nb\"", `""""`, `"a""b"`, `5"`, `a"b"`, strings.Repeat("y", 61)}
	for range 300 {
		var text strings.Builder
		for range random.IntN(60) {
			text.WriteString(fields[random.IntN(len(fields))] + []string{",", ",", "\n", "\r\n"}[random.IntN(4)])
		}
		f.Add(text.String())
	}
	f.Add("\"a\"b,c\n\"")
	f.Fuzz(func(t *testing.T, body string) {
		text := "a,b\n" + body
		got, err := read(t, Format{}, request("a", "b"), text)
		_, described := Format{}.Describe(t.Context(), format.Input{Reader: strings.NewReader(body)}, "a.csv")
		require.NoError(t, described)
		// Here a lone CR ends a line.
		if !column.IsText([]byte(text)) || strings.Count(text, "\r") != strings.Count(text, "\r\n") {
			return
		}
		if want, ok := standard(text); ok {
			require.NoError(t, err)
			for i := range got {
				got[i] = strings.ReplaceAll(got[i], "\r\n", "\n")
				if before, _, bad := strings.Cut(got[i], " ~|~ !-1 the row has"); bad {
					got[i] = before + " bad"
				}
			}
			require.Equal(t, want, got)
		}
	})
}

// standard reads with encoding/csv. Its lazy mode is needed for 5" nail, but also forgives faults in quoted fields,
// so those make the file incomparable.
func standard(text string) (rows []string, ok bool) {
	lines := strings.SplitAfter(text, "\n")
	r := csv.NewReader(strings.NewReader(text))
	r.FieldsPerRecord, r.LazyQuotes = -1, true
	for {
		record, err := r.Read()
		if err != nil {
			return rows, errors.Is(err, io.EOF)
		}
		blank := true
		for i, field := range record {
			line, col := r.FieldPos(i)
			written := strings.ReplaceAll(strings.Join(lines[line-1:], "")[col-1:], "\r\n", "\n")
			quoted := strings.HasPrefix(written, `"`)
			if quoted && !strings.HasPrefix(written, `"`+strings.ReplaceAll(field, `"`, `""`)+`"`) ||
				!quoted && strings.HasPrefix(strings.TrimSpace(field), `"`) {
				return nil, false
			}
			if blank = blank && (field == "" || !quoted && strings.TrimSpace(field) == ""); field == "" {
				record[i] = "~"
			}
		}
		switch line, _ := r.FieldPos(0); {
		case line == 1 || blank:
		case len(record) != 2:
			rows = append(rows, fmt.Sprint(line, " bad"))
		default:
			rows = append(rows, fmt.Sprint(line, " ", strings.Join(record, "|")))
		}
	}
}

func TestClassifiersAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	data := make([]byte, 1000*blockSize)
	for i := range data {
		data[i] = byte(random.IntN(256))
	}
	want := make([]block, len(data)/blockSize)
	for i, char := range data {
		switch b, bit := &want[i/blockSize], uint64(1)<<(i%blockSize); char {
		case ';':
			b.delimiters |= bit
		case '\r', '\n':
			b.lineEnds |= bit
		case noQuote:
			b.quotes |= bit
		}
	}
	for _, classifier := range []func([]block, []byte, byte, byte){classify, classifyWords} {
		got := make([]block, len(want))
		classifier(got, data, ';', noQuote)
		require.True(t, slices.Equal(want, got))
	}
}
