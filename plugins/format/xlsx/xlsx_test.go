package xlsx

import (
	"archive/zip"
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/plugins/format/formattest"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

func addSheet(t *testing.T, book *excelize.File, sheet string, rows ...[]any) {
	_, err := book.NewSheet(sheet)
	require.NoError(t, err)
	for i, row := range rows {
		cell, _ := excelize.CoordinatesToCellName(1, i+1)
		require.NoError(t, book.SetSheetRow(sheet, cell, &row))
	}
}

func saved(t *testing.T, book *excelize.File) []byte {
	buffer, err := book.WriteToBuffer()
	require.NoError(t, err)
	return buffer.Bytes()
}

func input(data []byte) format.Input {
	return format.Input{At: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))}
}

func read(t *testing.T, f Format, data []byte, fields ...string) (lines []string, err error) {
	req := format.Request{Origin: "a.xlsx", Fields: formattest.Fields(fields...), Dialect: column.Dialect{DecimalComma: true}}
	req.Totals = format.RejectTotals
	err = f.Decode(t.Context(), input(data), req, func(b *sdk.Batch) error {
		lines = append(lines, formattest.Lines(b)...)
		return nil
	})
	return lines, err
}

func TestFindsTheTable(t *testing.T) {
	book := excelize.NewFile()
	empty, err := read(t, Format{}, saved(t, book), "item_id")
	require.NoError(t, err)
	assert.Empty(t, empty)

	addSheet(t, book, "Notes", []any{"Read me"})
	addSheet(t, book, "North", []any{"Items"}, nil, []any{nil, "N", "Item ID"}, []any{nil, 1, "A"}, []any{" "}, []any{nil, 2})
	got, err := read(t, Format{}, saved(t, book), "item_id", "n:int", "other?")
	require.NoError(t, err)
	assert.Equal(t, []string{"4 A|1|~", "6 ~|2|~"}, got)

	_, err = read(t, Format{}, saved(t, book), "item_id", "colour")
	assert.ErrorContains(t, err, `a.xlsx:3: sheet "North": there is no column colour`)

	addSheet(t, book, "South", []any{"item_id"}, []any{"B"})
	_, err = read(t, Format{}, saved(t, book), "item_id")
	assert.ErrorContains(t, err, "set sheet")
	got, err = read(t, Format{Sheet: "south"}, saved(t, book), "item_id")
	require.NoError(t, err)
	assert.Equal(t, []string{"2 B"}, got)

	_, err = read(t, Format{Sheet: "West"}, saved(t, book), "item_id")
	assert.ErrorContains(t, err, `no sheet "West"`)
	_, err = read(t, Format{}, []byte("item_id\n"), "item_id")
	assert.ErrorContains(t, err, "must be an xlsx workbook")
}

func TestCellsMeanWhatTheyShow(t *testing.T) {
	for _, test := range []struct {
		value             any
		look, field, want string
		from1904          bool
	}{
		{value: 1.234, field: "v:decimal(7,3)", want: "1.234"},
		{value: "1.234", field: "v:decimal(7,3)", want: "1234.000"},
		{value: 0.30000000000000004, field: "v", want: "0.3"},
		{value: 123456789012, field: "v", want: "123456789012"},
		{value: 501, look: "00000", field: "v", want: "00501"},
		{value: 501, look: `0.00 "days"`, field: "v", want: "501"},
		{value: true, field: "v", want: "true"},
		{value: true, field: "v:boolean", want: "true"},
		{value: 46035, look: "dd/mm/yy", field: "v", want: "2026-01-13"},
		{value: 44573, look: "dd/mm/yy", field: "v:date", want: "2026-01-13", from1904: true},
		{value: 1, look: "dd/mm/yy", field: "v:date", want: "1900-01-01"},
		{value: 0.395833333333333, look: "h:mm", field: "v", want: "09:30:00"},
		{value: time.Date(2026, 1, 13, 9, 30, 0, 25e7, time.UTC), field: "v:timestamp", want: "2026-01-13T09:30:00.25Z"},
		{value: 20260113, field: "v:date", want: "2026-01-13"},
		{value: 46035, field: "v:date", want: `~ !0 "46035" is not a date`},
	} {
		book := excelize.NewFile()
		require.NoError(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &test.from1904}))
		addSheet(t, book, "Sheet1", []any{"v"}, []any{test.value})
		if test.look != "" {
			style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &test.look})
			require.NoError(t, err)
			require.NoError(t, book.SetCellStyle("Sheet1", "A2", "A2", style))
		}
		got, err := read(t, Format{}, saved(t, book), test.field)
		require.NoError(t, err)
		require.Len(t, got, 1)
		if len(got[0]) > 40 {
			assert.Contains(t, got[0], test.want)
		} else {
			assert.Equal(t, "2 "+test.want, got[0])
		}
	}
}

// edited returns a workbook after a change to its sheet's XML.
func edited(t *testing.T, from, to string) []byte {
	book := excelize.NewFile()
	addSheet(t, book, "Sheet1", []any{"v", "w"}, []any{7, 8}, []any{9, 10})
	book, err := excelize.OpenReader(bytes.NewReader(saved(t, book)))
	require.NoError(t, err)
	const part = "xl/worksheets/sheet1.xml"
	sheet, _ := book.Pkg.Load(part)
	require.Contains(t, string(sheet.([]byte)), from)
	book.Pkg.Store(part, bytes.Replace(sheet.([]byte), []byte(from), []byte(to), 1))
	return saved(t, book)
}

func TestNothingIsDroppedSilently(t *testing.T) {
	for want, cell := range map[string]string{"spreadsheet error": ` t="e"><v>#N/A</v>`, "no stored result": `><f>1+1</f>`} {
		got, err := read(t, Format{}, edited(t, "><v>7</v>", cell), "v")
		require.NoError(t, err)
		assert.Contains(t, got[0], want)
	}
	_, err := read(t, Format{}, edited(t, `<row r="3"`, `<<row r="3"`), "v")
	assert.ErrorContains(t, err, "XML")
	_, err = read(t, Format{}, edited(t, "><v>7</v>", ` t="s"><v>7</v>`), "v")
	assert.ErrorContains(t, err, "row 2: a cell refers to a text that the workbook lacks")
	got, err := read(t, Format{}, edited(t, "</sheetData>", `<row><c><f>A3</f></c></row></sheetData>`), "v")
	require.NoError(t, err)
	assert.Contains(t, got[2], "no stored result")
}

func TestTextsAreReadWhole(t *testing.T) {
	for want, cell := range map[string]string{
		"2 one two":      ` t="inlineStr"><is><r><rPr><b/></rPr><t>one</t></r> <r><t> two</t></r><rPh><t>wun</t></rPh></is>`,
		"2 a\tb😀_x0041_": ` t="inlineStr"><is><t>a_x0009_b_xD83D__xDE00__x005F_x0041_</t></is>`,
		"2 w":            ` t="s"><v> 1 </v>`,
	} {
		got, err := read(t, Format{}, edited(t, "><v>7</v>", cell), "v")
		require.NoError(t, err)
		assert.Equal(t, want, got[0])
	}
}

func TestLongTextsTakeBoundedMemory(t *testing.T) {
	_, err := read(t, Format{}, edited(t, "<v>7</v>", "<v>"+strings.Repeat("7", format.MaxRecord+1<<16)+"</v>"), "v")
	require.ErrorIs(t, err, format.ErrTooLong)
	assert.ErrorContains(t, err, `a.xlsx: sheet "Sheet1", row 2`)

	long := strings.Repeat("x", excelize.TotalCellChars)
	book := excelize.NewFile()
	addSheet(t, book, "Tall", append([][]any{{"v"}}, slices.Repeat([][]any{{long}}, 2*batchBytes/len(long))...)...)
	addSheet(t, book, "Wide", []any{"v"}, slices.Repeat([]any{long}, format.MaxRecord/len(long)+1))
	data, batches := saved(t, book), 0
	_, err = read(t, Format{Sheet: "Wide"}, data, "v")
	require.ErrorIs(t, err, format.ErrTooLong)
	require.NoError(t, Format{Sheet: "Tall"}.Decode(t.Context(), input(data), format.Request{Fields: formattest.Fields("v")}, func(*sdk.Batch) error {
		batches++
		return nil
	}))
	assert.Equal(t, 2, batches)
}

func TestOnlyTheLastRowCanBeTotals(t *testing.T) {
	book := excelize.NewFile()
	addSheet(t, book, "Sheet1", []any{"name", "n"}, []any{"Total", 1}, nil, []any{"b", 2}, []any{"Total", 3})
	got, err := read(t, Format{}, saved(t, book), "name", "n:int")
	require.NoError(t, err)
	assert.Equal(t, []string{"2 Total|1", "4 b|2", "5 ~|~ !-1 " + format.ErrTotals.Error()}, got)
}

// The sheet's XML is fuzzed, since the zip around it would stop all damage.
func FuzzDamagedSheetIsAnError(f *testing.F) {
	f.Add([]byte(`<worksheet><sheetData><row r="1"><c r="A1" t="inlineStr"><is><t>n</t></is></c></row>` +
		`<row r="2"><c r="A2" s="0"><f>1+1</f><v>2</v></c><c t="b"><v>1</v></c></row></sheetData></worksheet>`))
	blank, err := excelize.NewFile().WriteToBuffer()
	require.NoError(f, err)
	parts, err := zip.NewReader(bytes.NewReader(blank.Bytes()), int64(blank.Len()))
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, sheet []byte) {
		var data bytes.Buffer
		book := zip.NewWriter(&data)
		for _, part := range parts.File {
			if part.Name != "xl/worksheets/sheet1.xml" {
				require.NoError(t, book.Copy(part))
				continue
			}
			w, err := book.CreateHeader(&zip.FileHeader{Name: part.Name})
			require.NoError(t, err)
			_, _ = w.Write(sheet)
		}
		require.NoError(t, book.Close())
		if _, err := read(t, Format{}, data.Bytes(), "n:date"); err != nil {
			assert.ErrorContains(t, err, "a.xlsx")
		}
	})
}
