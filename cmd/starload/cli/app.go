package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/starload/starload/core/host"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/run"
	"github.com/starload/starload/sdk"
)

// app is what the commands share.
type app struct {
	plugins []sdk.Plugin
	console *console
}

// withPipeline makes command read the pipeline file that its first argument names, and then do its work.
func (a *app) withPipeline(command *cobra.Command, work func(*cobra.Command, *pipeline.Pipeline, []string) error) *cobra.Command {
	overrides := command.Flags().StringArray("set", nil, "override a setting, as in warehouse.path=test.duckdb; repeatable")
	command.RunE = func(cmd *cobra.Command, args []string) (err error) {
		catalog := host.NewCatalog(a.plugins, a.console.logger())
		defer func() { err = cmp.Or(err, catalog.Close()) }()
		p, err := pipeline.Load(args[0], pipeline.Options{Catalog: catalog, Overrides: *overrides})
		if err != nil {
			return usageError{err}
		}
		a.console.hide(p.Secrets())
		return work(cmd, p, args[1:])
	}
	return command
}

// withWarehouse opens a pipeline's warehouse for the length of some work.
func (a *app) withWarehouse(ctx context.Context, p *pipeline.Pipeline, work func(sdk.Warehouse) error) error {
	warehouse, err := pipeline.Open[sdk.Warehouse](ctx, p.Warehouse, run.Env(p, "", a.console.logger()))
	if err != nil {
		return err
	}
	err = work(warehouse)
	return cmp.Or(err, sdk.Close(warehouse))
}

func (a *app) validateCommand() *cobra.Command {
	return a.withPipeline(&cobra.Command{
		Use:     "validate PIPELINE",
		Short:   "Check a pipeline file, and report every mistake in it",
		Example: "  starload validate pipeline.yaml",
		Args:    cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, p *pipeline.Pipeline, _ []string) error {
		fmt.Fprintf(cmd.OutOrStdout(), "%s is valid: %s, %s\n", p.Name, plural(len(p.Dimensions), "dimension"), plural(len(p.Facts), "fact"))
		return nil
	})
}
