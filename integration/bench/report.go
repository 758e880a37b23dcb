package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"
)

// report prints Markdown.
type report struct {
	out      io.Writer
	versions map[string]string // of the programs that took part
}

func (r *report) table(title string, header []string, rows [][]string) {
	fmt.Fprintf(r.out, "### %s\n\n| %s |\n|---|%s\n", title, strings.Join(header, " | "), strings.Repeat("--:|", len(header)-1))
	for _, row := range rows {
		fmt.Fprintf(r.out, "| %s |\n", strings.Join(row, " | "))
	}
	fmt.Fprintln(r.out)
}

func (r *report) contest(title, warehouse string, results []result) {
	var rows [][]string
	for _, next := range results {
		seconds, memory := next.seconds(), sorted(next.runs, func(u usage) int64 { return u.memory })
		rows = append(rows, []string{
			strings.TrimSpace(next.label + " " + next.remark),
			fmt.Sprintf("%.2f", median(seconds)),
			fmt.Sprintf("%.2f×", median(seconds)/median(results[0].seconds())),
			fmt.Sprintf("%.2f–%.2f (%d)", seconds[0], seconds[len(seconds)-1], len(seconds)),
			fmt.Sprintf("%.2f", median(sorted(next.runs, func(u usage) float64 { return u.cpu.Seconds() }))),
			fmt.Sprintf("%.2f", median(sorted(next.runs, func(u usage) float64 { return u.machineCPU.Seconds() }))),
			megabytes(slices.Max(memory)),
		})
	}
	r.table(title+", into "+warehouse, []string{"", "seconds", "÷ first row", "range (runs)", "CPU s", "with servers", "peak MB"}, rows)
}

// machine closes the report with what it was measured on.
func (r *report) machine() {
	fmt.Fprintf(r.out, "### Machine and versions\n\n- %s, %d cores, %d GiB, %s/%s\n", proc("cpuinfo").field("model name"), runtime.NumCPU(),
		(proc("meminfo").size("MemTotal")+1<<29)>>30, runtime.GOOS, runtime.GOARCH)
	for _, name := range slices.Sorted(maps.Keys(r.versions)) {
		fmt.Fprintf(r.out, "- %s %s\n", name, r.versions[name])
	}
}

func sorted[T any, V cmp.Ordered](items []T, value func(T) V) []V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	slices.Sort(values)
	return values
}

func median(sorted []float64) float64 { return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2 }

func megabytes(size int64) string { return fmt.Sprintf("%.0f", float64(size)/1e6) }

// count writes a number with commas between its thousands.
func count(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}
