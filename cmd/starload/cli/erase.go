package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/starload/starload/core/dimension"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/run"
)

func (a *app) eraseCommand() *cobra.Command {
	return a.withPipeline(&cobra.Command{
		Use:   "erase PIPELINE DIMENSION KEY...",
		Short: "Scrub a member's values everywhere, and keep its keys",
		Long: "Scrub all the values of one member, for good: from its versions, the private history, bad rows, key maps, aggregates\n" +
			"and replicas. KEY is its natural key, an argument for each column; an empty one is null.",
		Example: "  starload erase pipeline.yaml customer C1042",
		Args:    cobra.MinimumNArgs(3),
	}, func(cmd *cobra.Command, p *pipeline.Pipeline, args []string) error {
		d, key, err := p.Member(args[0], args[1:])
		if err == nil && d.Manager != "" {
			err = fmt.Errorf("the pipeline %q manages %s; erase the member there", d.Manager, d.Name)
		}
		if err != nil {
			return usageError{err}
		}
		r, err := run.New(p, run.Options{Log: a.console.logger()})
		if err != nil {
			return err
		}
		erased, err := r.Erase(cmd.Context(), d, key)
		if erased != (dimension.Erased{}) {
			fmt.Fprintf(cmd.OutOrStdout(), "%s: erased %s and %s\n\nOut of reach:\n  %s\n", d.Name,
				plural(erased.Rows, "row"), plural(erased.Rejects, "bad row"), strings.Join(run.Copies(p, d), "\n  "))
		}
		return err
	})
}
