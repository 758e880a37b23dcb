package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/status"
	"github.com/starload/starload/sdk"
)

// fewRows is how many of a stream's loads and inputs the status lists unless it is asked for all.
const fewRows = 5

func (a *app) statusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "status PIPELINE",
		Short:   "Show positions, lag, releases, loads and what is outstanding",
		Long:    "Show what has been committed, and how far each source is behind. It changes nothing, and waits for no run.",
		Example: "  starload status pipeline.yaml\n  starload status pipeline.yaml --all --json",
		Args:    cobra.ExactArgs(1),
	}
	asJSON := command.Flags().Bool("json", false, "print the status as JSON")
	all := command.Flags().Bool("all", false, "list every load and input, instead of the latest few")
	return a.withPipeline(command, func(cmd *cobra.Command, p *pipeline.Pipeline, _ []string) error {
		most := fewRows
		if *all {
			most = math.MaxInt
		}
		var s *status.Status
		err := a.readWarehouse(cmd.Context(), p, func(w sdk.Warehouse) (err error) {
			reader := &status.Reader{Pipeline: p, Warehouse: w, Log: a.console.logger(), Loads: most, Redact: a.console.redact}
			s, err = reader.Read(cmd.Context())
			return errors.Join(err, reader.Close())
		})
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), s)
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), statusText(s, most, p.Timezone))
		return err
	})
}

func statusText(s *status.Status, most int, zone *time.Location) string {
	var parts, notes []string
	loads := newTable("load#", "fact", "input", "at", "read#", "loaded#", "skipped#", "rejected#", "waiting#", "")
	facts := newTable("fact", "rows#", "loads#", "waiting#", "pending re-keys#", "rejects#")
	for _, f := range s.Facts {
		facts.add(f.Name, f.Rows, f.LoadCount, f.Waiting, f.PendingRekeys, f.Rejects)
		for _, l := range f.Loads {
			var remarks []string
			if l.Resumes != 0 {
				remarks = append(remarks, fmt.Sprint("rows of load ", l.Resumes))
			}
			if l.Undone {
				remarks = append(remarks, "undone")
			}
			loads.add(strconv.FormatInt(l.ID, 10), f.Name, l.Input, l.At.In(zone).Format(time.DateTime),
				l.Read, l.Loaded, l.Skipped, l.Rejected, l.Waiting, strings.Join(remarks, ", "))
		}
		if hidden := f.LoadCount - int64(len(f.Loads)); hidden > 0 {
			notes = append(notes, fmt.Sprintf("%s: --all lists %s too.", f.Name, plural(hidden, "earlier load")))
		}
	}
	for _, t := range []*table{dimensionsTable(s), facts, sourcesTable(s, most), sharingTable(s), aggregatesTable(s), loads} {
		if len(t.rows) > 0 {
			parts = append(parts, t.String())
		}
	}
	var absent []string
	for _, stream := range s.Streams() {
		if !stream.Created {
			absent = append(absent, stream.Name)
		}
	}
	if absent != nil {
		notes = append(notes, "Not loaded yet: "+strings.Join(absent, ", ")+".")
	}
	if s.UnsentNotifications > 0 {
		notes = append(notes, "Still to be sent: "+plural(s.UnsentNotifications, "notification")+".")
	}
	if notes != nil {
		parts = append(parts, strings.Join(notes, "\n")+"\n")
	}
	return strings.Join(parts, "\n")
}

func dimensionsTable(s *status.Status) *table {
	t := newTable("dimension", "members#", "rows#", "placeholders#", "release#", "keys left#", "pending re-keys#", "rejects#")
	for _, d := range s.Dimensions {
		var members, rows, placeholders, release, keysLeft any = "?", "?", "?", "", ""
		if d.Census != nil {
			members, rows, placeholders = d.Members, d.Rows, d.Placeholders
		}
		if d.Release > 0 {
			release = d.Release
		}
		if d.KeysLeft != nil {
			keysLeft = *d.KeysLeft
		}
		t.add(d.Name, members, rows, placeholders, release, keysLeft, d.PendingRekeys, d.Rejects)
	}
	return t
}

// sourcesTable lists each source's inputs that are furthest behind, or else its last ones, and sums up the others.
func sourcesTable(s *status.Status, most int) *table {
	t := newTable("stream", "source", "input", "position", "behind")
	for _, stream := range s.Streams() {
		for _, source := range stream.Sources {
			behind := func(amount int64) string {
				if source.Unit == "" {
					return ""
				}
				return grouped(amount) + " " + source.Unit
			}
			inputs := slices.Clone(source.Inputs)
			if others := len(inputs) - most; others > 1 {
				slices.SortStableFunc(inputs, func(a, b sdk.InputLag) int { return cmp.Compare(a.Behind, b.Behind) })
				var sum int64
				for _, in := range inputs[:others] {
					sum += in.Behind
				}
				inputs = inputs[others:]
				t.add(stream.Name, source.Name, plural(others, "other input"), "", behind(sum))
			}
			for _, in := range inputs {
				t.add(stream.Name, source.Name, in.Name, cmp.Or(in.Position, "not read"), behind(in.Behind))
			}
			if source.Error != "" {
				t.add(stream.Name, source.Name, "", "", "unknown: "+source.Error)
			} else if len(inputs) == 0 {
				t.add(stream.Name, source.Name, "", "not read", behind(0))
			}
		}
	}
	return t
}

func sharingTable(s *status.Status) *table {
	t := newTable("dimension", "copy", "received release#", "shown release#", "")
	for _, d := range s.Dimensions {
		if r := d.Replica; r != nil && r.Incomplete {
			t.add(d.Name, "here, from "+d.Manager, r.Received, r.Shown, "a later publication is incomplete")
		} else if r != nil {
			t.add(d.Name, "here, from "+d.Manager, r.Received, r.Shown, "")
		}
		if d.Publication == nil {
			continue
		}
		t.add(d.Name, "the manager's", "", d.Release, plural(d.Publication.Unpublished, "unpublished change"))
		for _, p := range d.Publication.Providers {
			t.add(d.Name, p.Name, p.Received, p.Shown, "")
		}
	}
	return t
}

func aggregatesTable(s *status.Status) *table {
	t := newTable("aggregate", "fact", "reflects")
	for _, a := range s.Aggregates {
		var releases []string
		for _, r := range a.Reflects {
			release := fmt.Sprintf("%s release %d", r.Dimension, r.Release)
			if r.Latest > r.Release {
				release += fmt.Sprintf(" of %d", r.Latest)
			}
			releases = append(releases, release)
		}
		if !a.Built {
			releases = []string{"not built yet"}
		}
		t.add(a.Name, a.Fact, strings.Join(releases, ", "))
	}
	return t
}
