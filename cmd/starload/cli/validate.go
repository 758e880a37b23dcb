package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/run"
	"github.com/starload/starload/sdk"
)

func (a *app) validateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "validate PIPELINE",
		Short:   "Check a pipeline file, and report every mistake in it",
		Example: "  starload validate pipeline.yaml\n  starload validate pipeline.yaml --connect\n  starload validate pipeline.yaml --print",
		Args:    cobra.ExactArgs(1),
	}
	show := command.Flags().Bool("print", false, "print the file with variables, anchors and --set resolved, and secrets masked")
	// A child process cannot be probed, so for that the built-ins stay in this one.
	command.Flags().BoolVar(&a.inProcess, "connect", false, "also test the way to each file and server; nothing is loaded or created")
	return a.withPipeline(command, func(cmd *cobra.Command, p *pipeline.Pipeline, _ []string) error {
		out := cmd.OutOrStdout()
		if *show {
			overrides, _ := cmd.Flags().GetStringArray("set")
			text, err := p.Resolved(cmd.Flags().Arg(0), overrides)
			if err != nil {
				return err
			}
			fmt.Fprint(out, string(text))
			out = a.console
		}
		fmt.Fprintf(out, "%s is valid: %s, %s\n", p.Name, plural(len(p.Dimensions), "dimension"), plural(len(p.Facts), "fact"))
		if !a.inProcess {
			return nil
		}
		return a.connect(cmd.Context(), p, out)
	})
}

// connection is a block of the pipeline that reaches outside.
type connection struct {
	stream string
	pipeline.Block
	proven bool // else it was only opened
	err    error
}

func connectionsOf(p *pipeline.Pipeline) []*connection {
	all := []*connection{{Block: p.Warehouse}}
	add := func(s *pipeline.Stream, others ...pipeline.Block) {
		for _, source := range s.Sources {
			all = append(all, &connection{stream: s.Name, Block: source.Block})
		}
		for _, b := range others {
			all = append(all, &connection{stream: s.Name, Block: b})
		}
	}
	for _, d := range p.Dimensions {
		if len(d.KeyMap.Settings) > 0 {
			add(&d.Stream, d.KeyMap)
		} else {
			add(&d.Stream)
		}
	}
	for _, f := range p.Facts {
		add(&f.Stream, f.Sinks...)
	}
	return all
}

// connectTimeout is how long a server may take to answer.
const connectTimeout = 30 * time.Second

// connect tests all connections side by side, so that several servers which do not answer cost one wait.
func (a *app) connect(ctx context.Context, p *pipeline.Pipeline, out io.Writer) error {
	ctx, cancel := context.WithTimeoutCause(ctx, connectTimeout, fmt.Errorf("no answer within %s", connectTimeout))
	defer cancel()
	all := connectionsOf(p)
	var probing sync.WaitGroup
	for _, c := range all {
		env := run.Env(p, c.stream, a.console.logger())
		env.DryRun = true
		probing.Go(func() {
			if c.err = c.probe(ctx, env); errors.Is(c.err, context.DeadlineExceeded) {
				c.err = errors.Join(context.Cause(ctx), c.err)
			}
		})
	}
	probing.Wait()
	results, failures := table{header: []string{"for", "kind", "plugin", "result"}, numeric: make([]bool, 4)}, 0
	for _, c := range all {
		result := "opened"
		if c.err != nil {
			result, failures = "FAILED: "+a.console.redact(c.err.Error()), failures+1
		} else if c.proven {
			result = "ok"
		}
		results.rows = append(results.rows, []string{c.stream, string(c.Plugin.Kind), c.Plugin.Name, result})
	}
	fmt.Fprint(out, "\n", results)
	if failures > 0 {
		return fmt.Errorf("%d of %s failed", failures, plural(len(all), "connection"))
	}
	return nil
}

func (c *connection) probe(ctx context.Context, env sdk.Env) error {
	instance, err := pipeline.Open[any](ctx, c.Block, env)
	if err != nil {
		return err
	}
	prober, ok := instance.(sdk.Prober)
	if c.proven = ok || c.Plugin.Kind == sdk.KindWarehouse; ok {
		err = prober.Probe(ctx)
	}
	return errors.Join(err, sdk.Close(instance))
}

// unisolated is a catalog that runs no built-in as a child.
type unisolated struct{ pipeline.Catalog }

func (c unisolated) Find(ref pipeline.Ref) (sdk.Plugin, error) {
	ref.Isolated = false
	return c.Catalog.Find(ref)
}
