package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/starload/starload/core/host"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
)

// app is what the commands share.
type app struct {
	plugins []sdk.Plugin
	console *console

	inProcess bool // built-in plugins run here, whatever the pipeline says
}

// withPipeline makes command read the pipeline file that its first argument names, and then do its work.
func (a *app) withPipeline(command *cobra.Command, work func(*cobra.Command, *pipeline.Pipeline, []string) error) *cobra.Command {
	overrides := command.Flags().StringArray("set", nil, "override a setting, as in warehouse.path=test.duckdb; repeatable")
	command.RunE = func(cmd *cobra.Command, args []string) (err error) {
		catalog := host.NewCatalog(a.plugins, a.console.logger())
		defer func() { err = cmp.Or(err, catalog.Close()) }()
		options := pipeline.Options{Catalog: catalog, Overrides: *overrides}
		if a.inProcess {
			options.Catalog = unisolated{catalog}
		}
		p, err := pipeline.Load(args[0], options)
		if err != nil {
			return usageError{err}
		}
		a.console.hide(p.Secrets())
		return work(cmd, p, args[1:])
	}
	return command
}

// withWarehouse opens a pipeline's warehouse, or joins the process that holds it, for the length of some work.
func (a *app) withWarehouse(ctx context.Context, p *pipeline.Pipeline, work func(sdk.Warehouse) error) error {
	return openWarehouse(ctx, p, p.Env("", a.console.logger()), work)
}

// readWarehouse is withWarehouse for work that commits nothing. It does not create the warehouse.
func (a *app) readWarehouse(ctx context.Context, p *pipeline.Pipeline, work func(sdk.Warehouse) error) error {
	env := p.Env("", a.console.logger())
	env.DryRun = true
	return openWarehouse(ctx, p, env, work)
}

func openWarehouse(ctx context.Context, p *pipeline.Pipeline, env sdk.Env, work func(sdk.Warehouse) error) error {
	warehouse, err := host.Join(ctx, p.Warehouse, env)
	if err != nil {
		return err
	}
	err = work(warehouse)
	return cmp.Or(err, sdk.Close(warehouse))
}

// unisolated is a catalog that runs no built-in as a child.
type unisolated struct{ pipeline.Catalog }

func (c unisolated) Find(ref pipeline.Ref) (sdk.Plugin, error) {
	ref.Isolated = false
	return c.Catalog.Find(ref)
}
