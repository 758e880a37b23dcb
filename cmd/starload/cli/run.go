package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/run"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/wire"
)

// runFlags are those that run and plan share.
type runFlags struct {
	run.Options
	asOf   string
	asJSON bool
}

func addRunFlags(command *cobra.Command) *runFlags {
	f, flags := &runFlags{}, command.Flags()
	flags.StringVar(&f.asOf, "as-of", "", "the `TIME` of changes and snapshots that have none of their own")
	flags.StringArrayVar(&f.Only, "only", nil, "load only the dimension or fact of this `NAME`; repeatable")
	flags.StringArrayVar(&f.Reload, "reload", nil, "rebuild the history of the dimension of this `NAME` from its source, keeping keys")
	flags.BoolVar(&f.asJSON, "json", false, "print the summary as JSON")
	return f
}

func (f *runFlags) newRun(p *pipeline.Pipeline, log *slog.Logger) (r *run.Run, err error) {
	if f.AsOf, err = parseTime("--as-of", f.asOf, p.Timezone); err != nil {
		return nil, err
	}
	f.Log = log
	if r, err = run.New(p, f.Options); err != nil {
		return nil, usageError{err}
	}
	return r, nil
}

func (a *app) runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run PIPELINE",
		Short: "Load the dimensions and facts",
		Long: "Load the dimensions and then the facts, for as long as a source goes on. It is safe to run again, also after a crash.\n\n" +
			"Exit status: 0 done; 1 failed or input refused; 2 wrong pipeline file or usage; 3 done, but rows were rejected.",
		Example: "  starload run pipeline.yaml\n  starload run pipeline.yaml --only customer --as-of 2026-03-01",
		Args:    cobra.ExactArgs(1),
	}
	options := addRunFlags(command)
	command.Flags().BoolVar(&options.Once, "once", false, "stop at the streams' present ends")
	command.Flags().StringArrayVar(&options.Republish, "republish", nil, "publish all of the dimension of this `NAME` again, for its replicas")
	address := command.Flags().String("listen", "", "serve a page, metrics and probes at this `ADDRESS`; :8080 is on loopback")
	return a.withPipeline(command, func(cmd *cobra.Command, p *pipeline.Pipeline, _ []string) error {
		r, err := options.newRun(p, a.console.logger())
		if err != nil {
			return err
		}
		if *address != "" {
			server, err := a.listen(cmd.Context(), *address, p, r)
			if err != nil {
				return err
			}
			defer server.Close()
		}
		return a.execute(cmd, p, r, options.asJSON)
	})
}

// execute carries out a run, and shows its progress and its summary.
func (a *app) execute(cmd *cobra.Command, p *pipeline.Pipeline, r *run.Run, asJSON bool) error {
	wire.AddBallast()
	began, drain := time.Now(), cmd.Context()
	defer context.AfterFunc(drain, func() { r.Log.Warn("finishing what has been read; signal again to stop at once") })()
	stopShowing := a.console.showProgress(r.Progress)
	err := r.Execute(context.WithoutCancel(drain), drain)
	stopShowing()
	s := summarize(p.Name, r.Progress(), time.Since(began))
	if err != nil {
		s.Error = a.console.redact(err.Error())
	}
	if err = errors.Join(err, s.print(cmd.OutOrStdout(), asJSON)); err == nil && s.total.Rejected > 0 {
		return errRejected
	}
	return err
}

// parseTime reads a flag as a timestamp column would. Empty text gives the zero time.
func parseTime(flag, text string, zone *time.Location) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	converter := column.NewConverter(column.Timestamp.Type(), column.Dialect{Zone: zone}, 1)
	if converter.Parse([]byte(text)) == nil {
		if v := column.View(converter.Finish()); !v.IsNull(0) && v.Int(0) < sdk.Forever {
			return time.UnixMicro(v.Int(0)), nil
		}
	}
	return time.Time{}, usageError{fmt.Errorf("%s: %q is not a time; write it as 2026-03-01 or 2026-03-01T08:30:00Z", flag, text)}
}
