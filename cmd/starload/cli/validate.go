package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/starload/starload/core/pipeline"
)

func (a *app) validateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "validate PIPELINE",
		Short:   "Check a pipeline file, and report every mistake in it",
		Example: "  starload validate pipeline.yaml\n  starload validate pipeline.yaml --connect\n  starload validate pipeline.yaml --print",
		Args:    cobra.ExactArgs(1),
	}
	show := command.Flags().Bool("print", false, "print the file with variables, anchors and --set resolved, and secrets masked")
	connect := command.Flags().Bool("connect", false, "also test the way to each file and server; nothing is loaded or created")
	command.PreRun = func(*cobra.Command, []string) { a.inProcess = *connect } // a child cannot be probed
	return a.withPipeline(command, func(cmd *cobra.Command, p *pipeline.Pipeline, _ []string) error {
		out := cmd.OutOrStdout()
		if *show {
			text, err := p.Resolved()
			if err != nil {
				return err
			}
			fmt.Fprint(out, string(text))
			out = a.console
		}
		fmt.Fprintf(out, "%s is valid: %s, %s\n", p.Name, plural(len(p.Dimensions), "dimension"), plural(len(p.Facts), "fact"))
		if !*connect {
			return nil
		}
		return a.connect(cmd.Context(), p, out)
	})
}
