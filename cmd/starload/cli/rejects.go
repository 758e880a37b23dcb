package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/spf13/cobra"

	"github.com/starload/starload/core/ledger"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/run"
	"github.com/starload/starload/core/status"
	"github.com/starload/starload/core/stream"
	"github.com/starload/starload/plugins/format/json"
	"github.com/starload/starload/sdk"
)

// listedRejects is how many of a stream's bad rows are listed unless all are asked for.
const listedRejects = 20

func (a *app) rejectsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "rejects PIPELINE",
		Short: "List, export and replay bad rows",
		Long: "List the rows that were set aside, or load them after mending the pipeline or the rows. Each loads once, and one\n" +
			"that is still bad stays, with its new reason.\n\nExit status of a replay: 0 all are gone; 1 failed; 3 some stay.",
		Example: "  starload rejects pipeline.yaml\n" +
			"  starload rejects pipeline.yaml --replay                  # after mending the pipeline\n" +
			"  starload rejects pipeline.yaml --export bad.csv          # mend its column record, and then\n" +
			"  starload rejects pipeline.yaml --replay --from bad.csv",
		Args:   cobra.ExactArgs(1),
		PreRun: func(*cobra.Command, []string) { a.inProcess = true }, // a child cannot reread its records
	}
	flags := command.Flags()
	only := flags.StringArray("only", nil, "only the dimension or fact of this `NAME`; repeatable")
	all := flags.Bool("all", false, "list every row whole, instead of the latest few")
	asJSON := flags.Bool("json", false, "print all the rows, or a replay's summary, as JSON")
	export := flags.String("export", "", "write all the rows to a new CSV `FILE`, for a spreadsheet")
	replay := flags.Bool("replay", false, "load the rows again")
	from := flags.String("from", "", "replay only the rows in this exported `FILE`, as they are there")
	return a.withPipeline(command, func(cmd *cobra.Command, p *pipeline.Pipeline, _ []string) error {
		if *from != "" && !*replay || *export != "" && *replay {
			return usageError{errors.New("--from goes with --replay, and --export does not")}
		}
		if _, err := run.New(p, run.Options{Only: *only}); err != nil {
			return usageError{err}
		}
		most, out := math.MaxInt, cmd.OutOrStdout()
		if !*all && !*asJSON && !*replay && *export == "" {
			most = listedRejects
		}
		count, rejects, err := a.readRejects(cmd.Context(), p, *only, most)
		switch {
		case err != nil:
			return err
		case *replay:
			return a.replay(cmd, p, rejects, *from, *asJSON)
		case *export != "":
			if err = exportRejects(*export, rejects); err == nil {
				fmt.Fprintf(out, "wrote %s to %s\n", plural(len(rejects), "bad row"), *export)
			}
			return err
		case *asJSON:
			return printJSON(out, status.Show(rejects))
		}
		return listRejects(out, count, rejects, *all, p.Timezone)
	})
}

// readRejects counts the bad rows of some streams, and returns the latest of each.
func (a *app) readRejects(ctx context.Context, p *pipeline.Pipeline, only []string, most int) (count int64, rejects []ledger.Reject, err error) {
	err = a.readWarehouse(ctx, p, func(w sdk.Warehouse) error {
		return ledger.Transact(ctx, w, func(tx sdk.Tx) error {
			for _, s := range p.Streams() {
				if len(s.Sources) == 0 || len(only) > 0 && !slices.Contains(only, s.Name) {
					continue
				}
				own, latest, err := ledger.LatestRejects(ctx, tx, s.Table, most)
				if err != nil {
					return err
				}
				for i := range latest {
					latest[i].Stream = s.Name // it may have been renamed
				}
				count, rejects = count+own, append(rejects, latest...)
			}
			return nil
		})
	})
	return count, rejects, err
}

func listRejects(out io.Writer, count int64, rejects []ledger.Reject, whole bool, zone *time.Location) error {
	const recordWidth = 60
	t, total := newTable("stream", "at", "position", "reason", "record"), plural(count, "bad row")
	for _, r := range rejects {
		if !whole {
			r.Record = runewidth.Truncate(r.Record, recordWidth, "…")
		}
		t.add(r.Stream, r.RejectedAt.In(zone).Format(time.DateTime), r.Position, r.Reason, r.Record)
	}
	if count > int64(len(rejects)) {
		total += "; --all lists the earlier ones too"
	}
	if count > 0 {
		total = t.String() + "\n" + total
	}
	_, err := fmt.Fprintln(out, total)
	return err
}

// replay loads the bad rows that can be, and says why the others cannot.
func (a *app) replay(cmd *cobra.Command, p *pipeline.Pipeline, rejects []ledger.Reject, from string, asJSON bool) (err error) {
	log := a.console.logger()
	options := run.Options{Once: true, Log: log, Replay: &stream.Replay{Plain: json.Rereader{}}}
	if from != "" {
		if options.Replay.Mended, err = importRejects(cmd.Context(), from, log); err != nil {
			return err
		}
		rejects = slices.DeleteFunc(rejects, func(r ledger.Reject) bool { return options.Replay.Mended[r.ID] == "" })
		if gone := len(options.Replay.Mended) - len(rejects); gone > 0 {
			log.Warn("left out rows of the file that are not among the bad rows, as those that have been replayed are not", "rows", gone)
		}
	}
	staying := map[string]int{}
	for _, r := range rejects {
		if why := whyNotReplayed(p, r); why != "" {
			staying[r.Stream+": "+why]++
		} else if !slices.Contains(options.Only, r.Stream) {
			options.Only = append(options.Only, r.Stream)
		}
	}
	for _, why := range slices.Sorted(maps.Keys(staying)) {
		log.Warn("some bad rows cannot be replayed", "rows", staying[why], "reason", why)
	}
	switch {
	case options.Only != nil:
		var r *run.Run
		if r, err = run.New(p, options); err == nil {
			err = a.execute(cmd, p, r, asJSON)
		}
	case asJSON:
		err = printJSON(cmd.OutOrStdout(), summarize(p.Name, nil, 0))
	default:
		fmt.Fprintln(cmd.OutOrStdout(), "there is nothing to replay")
	}
	if err == nil && len(staying) > 0 {
		return errRejected
	}
	return err
}

func whyNotReplayed(p *pipeline.Pipeline, r ledger.Reject) string {
	for _, d := range p.Dimensions {
		if d.Name == r.Stream && d.IsReplica() {
			return "a replica takes its rows from its manager; run that with --republish"
		} else if d.Name == r.Stream && d.Mode != sdk.Merge {
			return "a snapshot counts only as a whole; mend its source and run again, or run with --reload"
		}
	}
	if r.Context == "" {
		return "they were erased, or were refused after their lookups and have no natural keys; load them again from a source"
	}
	return ""
}
