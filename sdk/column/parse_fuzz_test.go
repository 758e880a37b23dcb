package column

import (
	"encoding/hex"
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/width"
)

var programNumber = regexp.MustCompile(`^-?\d+(\.\d+)?(e-?\d{1,2})?$`)

// FuzzParse holds the bulk path to Parse, Parse to Format, and numbers and times to the standard library.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"", "-12.50", "999999999999999999", "1,234.5e-2", "0.1234567890123456", "2026-01-13", "2026-11-01T01:30:00.5+01:00",
		"13 Jan 2026 9:30 pm", `{"a":[1e2,"\n"]}`, "yes", "0123abcd00004000800000000000000f",
		"123456789", "1234.56789", "1.234567891", "1.23456.789", "12345678.12345678", "1.12345678", "7", "12345678", "1234567.", ".1234567", "1.2.3", "-0,5", "1é", "12:", "TRUE", "0123ABCD-ef00-4000-8000-00000000009F",
		"0123abcg00004000800000000000000f", "0123abc:-0000-4000-8000-00000000000f", "\x10123abcd0004000800000000000000f",
	} {
		f.Add(seed)
	}
	types := []Type{DecimalType(4, 2), DecimalType(18, 18), DecimalType(38, 6)}
	for kind := range Bytes {
		if kind != Decimal {
			types = append(types, kind.Type())
		}
	}
	dialects := []Dialect{{}, {DecimalComma: true, DateOrder: "mdy", Zone: zoneNamed(f, "America/New_York")}}
	f.Fuzz(func(t *testing.T, text string) {
		for _, typ := range types {
			for _, d := range dialects {
				one := NewConverter(typ, d, 1)
				err := one.parseSpelled([]byte(text))
				value := one.Finish()
				if IsText([]byte(text)) {
					bulk := NewConverter(typ, d, 1)
					faults := bulk.ParseCells([]byte(text+"12345678"), []Span{{0, uint32(len(text))}})
					require.Equal(t, err != nil, len(faults) == 1, typ)
					require.Equal(t, printed(value), printed(bulk.Finish()), typ)
				}
				if v := View(value); !v.IsNull(0) {
					again := NewConverter(typ, Dialect{}, 2)
					require.NoError(t, again.Parse(v.Format(nil, 0)))
					require.NoError(t, again.Value(v.Any(0)))
					w := View(again.Finish())
					require.True(t, v.Equal(0, w, 0) && v.Equal(0, w, 1), typ)
					if d == (Dialect{}) {
						compareWithLibrary(t, text, v)
					}
				}
			}
		}
	})
}

func compareWithLibrary(t *testing.T, text string, v *Vector) {
	if at, err := time.Parse(time.RFC3339Nano, text); err == nil && v.Type.Kind == Timestamp {
		require.Equal(t, at.UnixMicro(), v.Int(0))
	}
	if v.Type.Kind == UUID {
		want, err := hex.DecodeString(strings.NewReplacer("-", "", "{", "", "}", "").Replace(strings.TrimSpace(width.Fold.String(text))))
		require.NoError(t, err)
		require.Equal(t, want, v.Bytes(0))
	}
	if !programNumber.MatchString(text) {
		return
	}
	if v.Type.Kind == Double {
		want, _ := strconv.ParseFloat(text, 64)
		require.Zero(t, math.Abs(want-v.Float(0)))
	} else if v.Type.Kind == Decimal || v.Type.Kind.IsInteger() {
		exact, _ := new(big.Rat).SetString(text)
		want, _ := new(big.Rat).SetString(exact.FloatString(int(v.Type.Scale)))
		got, _ := new(big.Rat).SetString(string(v.Format(nil, 0)))
		require.Zero(t, want.Cmp(got))
	}
}

func TestWallTimesAgreeWithTheClock(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"UTC", "Europe/Berlin", "Australia/Lord_Howe", "Pacific/Apia", "America/St_Johns"} {
		zone := zoneNamed(t, name)
		c := NewConverter(Timestamp.Type(), Dialect{Zone: zone}, 0)
		var instants []time.Time
		for at := time.Date(2011, 1, 1, 0, 0, 0, 0, zone); at.Year() < 2013; at = at.Add(47 * time.Minute) {
			instants = append(instants, at, time.Unix((firstDay+2+random.Int64N(lastDay-firstDay-4))*secondsPerDay, 0).In(zone))
		}
		for _, at := range instants {
			require.NoError(t, c.Parse([]byte(at.Format(time.DateTime))))
		}
		v := View(c.Finish())
		for i, at := range instants {
			if got := time.UnixMicro(v.Int(i)).In(zone); got.Format(time.DateTime) != at.Format(time.DateTime) || got.After(at) {
				t.Fatalf("%v was read as %v", at, got)
			}
		}
	}
}
