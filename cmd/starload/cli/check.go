package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/starload/starload/core/audit"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk"
)

func (a *app) checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check PIPELINE",
		Short: "Audit the warehouse",
		Long: "Check the keys, the histories, the counts of rows, the aggregates and the replicas, and run the pipeline's own checks.\n\n" +
			"Exit status: 0 all pass; 1 some fail.",
		Example: "  starload check pipeline.yaml\n  starload check pipeline.yaml --set checks.revenue.equals=10432.50",
		Args:    cobra.ExactArgs(1),
	}
	asJSON := command.Flags().Bool("json", false, "print the results as JSON")
	return a.withPipeline(command, func(cmd *cobra.Command, p *pipeline.Pipeline, _ []string) error {
		var results []audit.Result
		err := a.readWarehouse(cmd.Context(), p, func(w sdk.Warehouse) error {
			star, err := schema.Inspect(cmd.Context(), w, p, a.console.logger())
			if err == nil {
				results, err = audit.Run(cmd.Context(), w, p, star)
			}
			return err
		})
		if err != nil {
			return err
		}
		return printResults(cmd.OutOrStdout(), results, *asJSON)
	})
}

func printResults(out io.Writer, results []audit.Result, asJSON bool) (err error) {
	t, failed := newTable("of", "check", "result"), 0
	for _, r := range results {
		if r.Problem != "" {
			r.Problem, failed = "FAILED: "+r.Problem, failed+1
		}
		t.add(r.Subject, r.Check, cmp.Or(r.Problem, "ok"))
	}
	if asJSON {
		err = printJSON(out, results)
	} else {
		_, err = fmt.Fprint(out, t)
	}
	if err == nil && failed > 0 {
		return fmt.Errorf("%d of %s failed", failed, plural(len(results), "check"))
	}
	return err
}
