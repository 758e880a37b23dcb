package column_test

import (
	"slices"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/sdk/column"
)

func printed(a arrow.Array) (texts []string) {
	v := column.View(a)
	for i := range v.Len() {
		if texts = append(texts, ""); !v.IsNull(i) {
			texts[i] = string(v.Format(nil, i))
		}
	}
	return texts
}

func TestTakeAndConcatKeepValuesAndNullsOfSlices(t *testing.T) {
	for kind, values := range map[column.Kind][]string{
		column.Text:     {"a", "", "ccc", "dd"},
		column.Boolean:  {"true", "", "false", "true"},
		column.SmallInt: {"-1", "", "3", "4"},
		column.BigInt:   {"-1", "", "3000000000", "4"},
		column.UUID:     {"0123abcd-0000-4000-8000-00000000000f", "", "ffffffff-0000-4000-8000-000000000001", "00000000-0000-0000-0000-000000000000"},
		column.Date:     {"1969-12-31", "", "2026-01-01", "9999-12-31"},
	} {
		converter := column.NewConverter(kind.Type(), column.Dialect{}, 12)
		for _, value := range slices.Repeat(values, 3) {
			if err := converter.Parse([]byte(value)); err != nil {
				t.Fatal(err)
			}
		}
		slice := column.Take(converter.Finish(), []int32{7, 8, 9, 10})
		joined := column.Concat(kind.Type(), column.Take(slice, []int32{3, -1, 0}), column.Take(slice, nil), slice)
		want := []string{values[2], "", values[3], values[3], values[0], "", values[2]}
		if got := printed(joined); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", kind.Type(), got, want)
		}
	}
}

func TestMidnightIsTheFirstInstantOfItsDay(t *testing.T) {
	for _, name := range []string{"UTC", "Europe/Berlin", "America/Sao_Paulo", "America/Havana", "Asia/Beirut"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for day := int64(-400); day < 21_000; day++ {
			midnight := column.Midnight(day, zone)
			if column.DayOf(midnight, zone) != day || column.DayOf(midnight-1, zone) != day-1 {
				t.Fatalf("%s: day %d starts at %s", name, day, time.UnixMicro(midnight).In(zone))
			}
		}
	}
}

func TestHolds(t *testing.T) {
	for _, c := range []struct {
		wide, narrow string
		holds        bool
	}{
		{"bigint", "smallint", true}, {"int", "bigint", false},
		{"decimal(12,3)", "decimal(11,2)", true}, {"decimal(12,3)", "decimal(12,2)", false}, {"decimal(20,1)", "decimal(9,2)", false},
		{"decimal(10)", "int", true}, {"decimal(20,2)", "bigint", false},
		{"double", "int", true}, {"double", "bigint", false}, {"text", "int", false}, {"timestamp", "date", false},
	} {
		wide, _ := column.ParseType(c.wide)
		narrow, _ := column.ParseType(c.narrow)
		if wide.Holds(narrow) != c.holds {
			t.Errorf("%s holds %s: want %v", c.wide, c.narrow, c.holds)
		}
	}
}
