package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/starload/starload/core/adopt"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
)

func (a *app) adoptCommand() *cobra.Command {
	var options adopt.Options
	var openFrom string
	command := &cobra.Command{
		Use:   "adopt PIPELINE NAME",
		Short: "Take over a dimension or fact table that another tool built",
		Long: "Copy a table that another tool built into the dimension or fact NAME, keeping its keys. The old table stays as it is;\n" +
			"if it has the name that NAME needs, it is renamed to end in " + adopt.Suffix + ". Every problem is reported before\n" +
			"anything is written. Adopt dimensions before the facts and dimensions that use them.",
		Example: "  starload adopt pipeline.yaml customer --from customers --ends day \\\n" +
			"    --column customer_key=id,valid_from=start_date,valid_to=end_date",
		Args: cobra.ExactArgs(2),
	}
	flags := command.Flags()
	flags.StringVar(&options.From, "from", "", "the old `TABLE`, if it is not the one that NAME loads")
	flags.StringToStringVar(&options.Columns, "column", nil, "`OURS=THEIRS`: a column's name in the old table, or nothing if it has none")
	flags.StringVar(&options.Ends, "ends", "", "exclusive, or the `UNIT` that inclusive ends include: day, second, millisecond, microsecond")
	flags.StringVar(&openFrom, "open-from", "2099-01-01", "a last version that ends at or after this `TIME`, or never, is open")
	flags.BoolVar(&options.DryRun, "dry-run", false, "only report problems")
	return a.withPipeline(command, func(cmd *cobra.Command, p *pipeline.Pipeline, args []string) (err error) {
		if options.OpenFrom, err = parseTime("--open-from", openFrom, p.Timezone); err != nil {
			return err
		}
		options.Log = a.console.logger()
		adoption, err := adopt.New(p, args[0], options)
		if err != nil {
			return usageError{err}
		}
		return a.withWarehouse(cmd.Context(), p, func(w sdk.Warehouse) error {
			rows, err := adoption.Execute(cmd.Context(), w)
			if err != nil {
				return err
			}
			verb := "adopted"
			if options.DryRun {
				verb = "would adopt"
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: %s %s of %s\n", args[0], verb, plural(rows, "row"), adoption.From)
			return err
		})
	})
}
