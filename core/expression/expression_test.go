package expression_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/starload/starload/core/expression"
	"github.com/starload/starload/sdk/column"
)

var update = flag.Bool("update", false, "rewrite the expected results in testdata")

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line can still choose another
	m.Run()
}

// sample has three rows of each name; the last is null. A name without a type is an undeclared field.
var sample = map[string]struct{ typ, first, second string }{
	"n":       {"int", "7", "0"},
	"huge":    {"bigint", "9223372036854775807", "-9223372036854775808"},
	"price":   {"decimal(9,2)", "1.10", "-2.55"},
	"wide":    {"decimal(38,10)", "1234567890123456789012345678.0000000001", "-0.5"},
	"weight":  {"double", "0.1", "-2.5"},
	"name":    {"text", " Café Noir ", "a-b-12"},
	"gift":    {"boolean", "true", "false"},
	"ordered": {"date", "2026-03-07", "2026-01-31"},
	"shipped": {"date", "2026-03-10", "2026-01-31"},
	"sold":    {"timestamp", "2026-03-08T03:30:00Z", "2026-01-31T05:00:00Z"},
	"id":      {"uuid", "00000000-0000-0000-0000-00000000000a", "00000000-0000-0000-0000-00000000000b"},

	"a":          {"", "10", "0.25"},
	"b":          {"", "9", "2"},
	"flag":       {"", "yes", "no"},
	"start":      {"", "2026-03-07 12:00", "2026-01-31"},
	"end":        {"", "2026-03-08 12:00", "2026-01-31 00:45"},
	"order.code": {"", "A", "12"},
	"Order No":   {"", "31.01.2026", "x"},
}

func types(name string) (column.Type, bool) {
	t, err := column.ParseType(sample[name].typ)
	return t, err == nil
}

func newYork(t testing.TB) *time.Location {
	zone, err := time.LoadLocation("America/New_York")
	require.NoError(t, err)
	return zone
}

func sampleInputs(program *expression.Program, zone *time.Location) (inputs []arrow.Array, unreadable []column.Fault) {
	for _, f := range program.Inputs() {
		input, faults := column.Cast(column.Texts(sample[f.Name].first, sample[f.Name].second, ""), f.Type, column.Dialect{Zone: zone})
		inputs, unreadable = append(inputs, input), append(unreadable, faults...)
	}
	return inputs, unreadable
}

// outcome shows an expression's value in each row of the sample, or its mistake.
func outcome(t *testing.T, typeName, source string) string {
	result, err := column.ParseType(typeName)
	require.NoError(t, err)
	zone := newYork(t)
	program, err := expression.Compile(source, result, zone, types)
	if err != nil {
		return "mistake: " + err.Error()
	}
	inputs, unreadable := sampleInputs(program, zone)
	require.Empty(t, unreadable, source)
	values, faults := program.Eval(inputs, 3)
	require.True(t, arrow.TypeEqual(result.Arrow(), values.DataType()), source)
	shown := []string{"∅", "∅", "∅"}
	for row := range shown {
		if values.IsValid(row) {
			shown[row] = string(column.View(values).Format(nil, row))
		}
	}
	for _, f := range faults {
		assert.Equal(t, "∅", shown[f.Row], source)
		shown[f.Row] = "fault: " + f.Reason
	}
	return strings.Join(shown, " | ")
}

// TestCases runs each line in testdata of the form "type: expression  =>  outcome".
func TestCases(t *testing.T) {
	const arrowSign = "  =>  "
	files, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		lines := strings.Split(string(data), "\n")
		for i, line := range lines {
			if line == "" || line[0] == '#' {
				continue
			}
			given, want, _ := strings.Cut(line, arrowSign)
			typeName, source, _ := strings.Cut(given, ": ")
			got := outcome(t, typeName, source)
			if lines[i] = given + arrowSign + got; !*update {
				assert.Equal(t, want, got, "%s:%d: %s", file, i+1, given)
			}
		}
		if *update {
			require.NoError(t, os.WriteFile(file, []byte(strings.Join(lines, "\n")), 0o600))
		}
	}
}

var (
	leaves = strings.Fields(`n huge price wide weight name gift ordered sold id a b start nil true 0 2 -1 0.5 "" "x" "1h" "2026-01-31"`)
	forms  = strings.Split(`@ + @;@ - @;@ * @;@ / @;@ % @;@ ** @;-@;not @;@ and @;@ ?? @;@ == @;@ < @;@ ? @ : @;@ in [@, @];@ in [];`+
		`@ in @;@ in @..@;@ contains @;@ matches @;@[@];@[@:@];{"x": @}[@];min(@, @);abs(@);round(@, @);int(@);float(@);decimal(@);`+
		`string(@);date(@);date(@, @);duration(@);len(@);split(@, @);join(@, @);repeat(@, @);@.Hours();@.Year();@.Date();@.Format(@)`, ";")
)

func drawExpression(t *rapid.T, depth int) string {
	if depth == 0 || rapid.IntRange(0, 3).Draw(t, "leaf") == 3 {
		return rapid.SampledFrom(leaves).Draw(t, "value")
	}
	source := rapid.SampledFrom(forms).Draw(t, "form")
	for strings.Contains(source, "@") {
		source = strings.Replace(source, "@", "("+drawExpression(t, depth-1)+")", 1)
	}
	return source
}

func TestAnyExpressionGivesItsTypeOrAMistake(t *testing.T) {
	results := strings.Fields("text boolean int double decimal(9,2) date timestamp uuid json")
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			source := drawExpression(t, rapid.IntRange(1, 3).Draw(t, "depth"))
			result, err := column.ParseType(rapid.SampledFrom(results).Draw(t, "result"))
			require.NoError(t, err)
			program, err := expression.Compile(source, result, time.UTC, types)
			if err != nil {
				require.ErrorAs(t, err, new(*expression.Error))
				continue
			}
			inputs, _ := sampleInputs(program, time.UTC)
			values, faults := program.Eval(inputs, 3)
			require.Equal(t, 3, values.Len(), source)
			require.True(t, arrow.TypeEqual(result.Arrow(), values.DataType()), source)
			for _, f := range faults {
				require.True(t, values.IsNull(f.Row), source)
			}
		}
	})
}

const batchRows = 8192

// workloads are typical expressions, by their result's type.
var workloads = [][2]string{
	{"decimal(12,2)", `n * price * (1 - 0.15)`},
	{"decimal(12,2)", `a * b / 3`},
	{"boolean", `name != "void" and n > 0`},
	{"text", `upper(trim(name)) + "-" + string(n)`},
	{"text", `split(name, "-")[0]`},
	{"int", `shipped - ordered`},
}

func prepare(t testing.TB, workload [2]string) (*expression.Program, []arrow.Array) {
	result, err := column.ParseType(workload[0])
	require.NoError(t, err)
	program, err := expression.Compile(workload[1], result, time.UTC, types)
	require.NoError(t, err)
	rows := make([]int32, batchRows)
	for i := range rows {
		rows[i] = int32(i % 2)
	}
	inputs, _ := sampleInputs(program, time.UTC)
	return program, column.TakeAll(inputs, rows)
}

func TestRowsAllocateNothing(t *testing.T) {
	for _, workload := range workloads {
		program, inputs := prepare(t, workload)
		assert.Less(t, testing.AllocsPerRun(1, func() { program.Eval(inputs, batchRows) }), batchRows/20.0, workload[1])
	}
}

func BenchmarkEval(b *testing.B) {
	for _, workload := range workloads {
		b.Run(workload[1], func(b *testing.B) {
			program, inputs := prepare(b, workload)
			for b.Loop() {
				program.Eval(inputs, batchRows)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*batchRows), "ns/row")
		})
	}
}
