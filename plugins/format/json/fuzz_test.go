package json

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/plugins/format"
	"github.com/starload/starload/plugins/format/formattest"
)

var seeds = []string{
	`{"0":1,"1":{"2":"x\u00e9\ud83d\ude00\ud800\n"},"3":[true,false,null,-0.5e+7]}`, ` { "0" : "0123456789é" , "0":{} } `,
	`{"0":01}`, `{"0":1.}`, `{"0":"\x"}`, "{\"0\":\"01234567\x1f\"}", `{"1":null}`, `{"0":tru}`, `{"0":[1,]}`, `{"\u0030":-}`, `[{"0":1},2]`,
}

func FuzzScannerAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	s := NewScanner("0", "1") // one for all inputs, since what it has learnt must change no result
	f.Fuzz(func(t *testing.T, record []byte) {
		values, err := s.Scan(record)
		if errors.Is(err, errTooDeep) {
			return
		}
		var object map[string]json.RawMessage
		valid := json.Unmarshal(bytes.TrimPrefix(record, []byte(byteOrderMark)), &object) == nil && object != nil && utf8.Valid(record)
		if valid && err != nil {
			require.ErrorContains(t, err, "both match")
			return
		}
		require.Equal(t, valid, err == nil)
		for i, v := range values {
			raw, exact := object[s.paths[i]]
			if !exact {
				continue
			}
			require.Equal(t, string(raw), string(v.Raw(record)))
			if text := ""; v.Kind == String {
				require.NoError(t, json.Unmarshal(raw, &text))
				require.Equal(t, text, string(v.AppendText(nil, record)))
			}
		}
	})
}

func FuzzDocumentAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range seeds {
		f.Add([]byte(seed + "," + seed))
	}
	f.Fuzz(func(t *testing.T, items []byte) {
		document := append(append([]byte("["), items...), ']')
		lines, err := formattest.Read(t.Context(), Document, document)
		_, described := Describe(t.Context(), format.Input{Reader: bytes.NewReader(document)}, "in")
		require.Equal(t, err, described)
		var want []json.RawMessage
		if json.Unmarshal(document, &want) == nil && utf8.Valid(document) {
			require.NoError(t, err)
			require.Len(t, lines, len(want))
		}
	})
}
