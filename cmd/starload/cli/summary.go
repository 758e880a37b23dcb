package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/starload/starload/core/run"
	"github.com/starload/starload/core/stream"
)

// summary is what a run did.
type summary struct {
	Pipeline   string                   `json:"pipeline"`
	Seconds    float64                  `json:"seconds"`
	Dimensions map[string]stream.Counts `json:"dimensions"`
	Facts      map[string]stream.Counts `json:"facts"`
	Error      string                   `json:"error,omitempty"`

	streams []run.Progress
	total   stream.Counts
}

func summarize(name string, streams []run.Progress, took time.Duration) *summary {
	s := &summary{
		Pipeline: name, Seconds: took.Round(time.Millisecond).Seconds(), streams: streams,
		Dimensions: map[string]stream.Counts{}, Facts: map[string]stream.Counts{},
	}
	for _, p := range streams {
		if s.total.Add(p.Counts); p.Kind == run.Fact {
			s.Facts[p.Name] = p.Counts
		} else {
			s.Dimensions[p.Name] = p.Counts
		}
	}
	return s
}

// summaryColumns are the counts of the table. A rare one is left out when it is zero throughout.
var summaryColumns = []struct {
	name string
	rare bool
	of   func(stream.Counts) int64
}{
	{"read", false, func(c stream.Counts) int64 { return c.Read }},
	{"new", false, func(c stream.Counts) int64 { return c.New }},
	{"versioned", false, func(c stream.Counts) int64 { return c.Versioned }},
	{"overwritten", false, func(c stream.Counts) int64 { return c.Overwritten }},
	{"deleted", true, func(c stream.Counts) int64 { return c.Deleted }},
	{"placeholders", false, func(c stream.Counts) int64 { return c.Placeholders }},
	{"re-keyed", true, func(c stream.Counts) int64 { return c.Rekeyed }},
	{"skipped", true, func(c stream.Counts) int64 { return c.Skipped }},
	{"nulled", true, func(c stream.Counts) int64 { return c.Nulled }},
	{"waiting", true, func(c stream.Counts) int64 { return c.Waiting }},
	{"rejected", false, func(c stream.Counts) int64 { return c.Rejected }},
}

func (s *summary) print(out io.Writer, asJSON bool) error {
	if asJSON {
		return printJSON(out, s)
	}
	if s.Error != "" && s.total == (stream.Counts{}) {
		return nil
	}
	_, err := fmt.Fprintf(out, "%s\n%s read in %.2f s\n", s.table(), plural(s.total.Read, "row"), s.Seconds)
	return err
}

func (s *summary) table() *table {
	t := newTable("stream", "kind")
	for _, p := range s.streams {
		t.add(p.Name, p.Kind)
	}
	for _, c := range summaryColumns {
		if c.rare && c.of(s.total) == 0 {
			continue
		}
		t.header, t.numeric = append(t.header, c.name), append(t.numeric, true)
		for i, p := range s.streams {
			t.rows[i] = append(t.rows[i], grouped(c.of(p.Counts)))
		}
	}
	return t
}
