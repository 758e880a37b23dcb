package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"
)

// standing is a cell's latest result on one warehouse.
type standing struct {
	Cell, Warehouse string
	Small, Large    outcome
}

// outcome holds the median seconds of one contest. A peer or limit that it lacks has no label.
type outcome struct {
	Starload    float64
	Peer, Limit rival
	Goal        float64 // the wanted ratio to the peer
}

type rival struct {
	Label   string
	Seconds float64
}

func (o outcome) ratio(r rival) float64 { return r.Seconds / o.Starload }

// Met reports whether Starload is as far ahead of the fastest peer as wanted, or within a fifth of the limit's speed.
func (o outcome) Met() bool { return o.ratio(o.Peer) >= o.Goal || o.ratio(o.Limit) >= 0.8 }

// Ratio is that to the peer, or to the limit where there is none.
func (o outcome) Ratio() float64 { return o.ratio(cmp.Or(o.Peer, o.Limit)) }

func (b *bench) standingsPath() string { return filepath.Join(b.home, "matrix.json") }

func (b *bench) standings() (all []standing, err error) {
	text, err := os.ReadFile(b.standingsPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &all)
	return all, err
}

// record keeps the result of a cell, if all its contenders ran, at a stated size.
func (a *arena) record(c contest, results []result) error {
	if c.cell == "" || len(a.contenders) > 0 || a.scale != 1 && !a.small {
		return nil
	}
	o := outcome{Starload: median(results[0].seconds()), Goal: cmp.Or(c.goal, 2)}
	for _, r := range results {
		next := rival{r.label, median(r.seconds())}
		if r.label == c.limit {
			o.Limit = next
		} else if slices.Contains(c.peers, r.label) && (o.Peer.Label == "" || next.Seconds < o.Peer.Seconds) {
			o.Peer = next
		}
	}
	all, err := a.standings()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(all, func(s standing) bool { return s.Cell == c.cell && s.Warehouse == a.warehouse.name() })
	if i < 0 {
		i, all = len(all), append(all, standing{Cell: c.cell, Warehouse: a.warehouse.name()})
	}
	if a.small {
		all[i].Small = o
	} else {
		all[i].Large = o
	}
	text, err := json.MarshalIndent(all, "", " ")
	return errors.Join(err, os.WriteFile(a.standingsPath(), text, 0o644))
}

var matrixTable = regexp.MustCompile(`(?m)^\| cell \|.*\n(\|.*\n)*`)

// document replaces the table of cells in the docs, and its chart.
func (b *bench) document() error {
	all, err := b.standings()
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(s standing) bool { return s.Large.Starload == 0 })
	slices.SortStableFunc(all, func(x, y standing) int { return cmp.Compare(x.place(), y.place()) })
	page := inCheckout("docs/benchmarks.md")
	text, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	var chart bytes.Buffer
	if err := chartTemplate.Execute(&chart, all); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(page, matrixTable.ReplaceAllLiteral(text, tabulate(all)), 0o644),
		os.WriteFile(inCheckout("docs/benchmarks.svg"), chart.Bytes(), 0o644))
}

func (s standing) place() int {
	name, _, _ := strings.Cut(s.Cell, ",")
	return slices.IndexFunc(matrix, func(w workload) bool { return w.name == name })
}

// Name says which warehouse, unless that is DuckDB or goes without saying.
func (s standing) Name() string {
	if s.Warehouse == "postgres" && !strings.Contains(s.Cell, "postgres") {
		return s.Cell + " (PostgreSQL)"
	}
	return s.Cell
}

func tabulate(all []standing) []byte {
	table := []byte("| cell | Starload | fastest peer | ratio | limit | ratio | goal | small: Starload | ratio |\n|---|--:|--:|--:|--:|--:|---|--:|--:|\n")
	for _, s := range all {
		beside := func(r rival) string {
			if r.Label == "" {
				return " |"
			}
			return fmt.Sprintf("%s %.2f | %.2f×", r.Label, r.Seconds, s.Large.ratio(r))
		}
		goal, small := "**missed**", " |"
		if s.Large.Met() {
			goal = "met"
		}
		if s.Small.Starload > 0 {
			small = fmt.Sprintf("%.2f | %.2f×", s.Small.Starload, s.Small.Ratio())
		}
		table = fmt.Appendf(table, "| %s | %.2f | %s | %s | %s | %s |\n", s.Name(), s.Large.Starload, beside(s.Large.Peer), beside(s.Large.Limit), goal, small)
	}
	return table
}

//go:embed chart.svg.tmpl
var chartText string

var chartTemplate = template.Must(template.New("chart").Funcs(template.FuncMap{
	"x":     func(ratio float64) int { return 430 + int(math.Round(80*math.Log2(min(max(ratio, 0.15), 20)))) },
	"y":     func(row int) int { return 60 + 16*row },
	"ticks": func() []float64 { return []float64{0.25, 0.5, 1, 2, 4, 8, 16} },
}).Parse(chartText))
