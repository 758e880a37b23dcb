package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/run"
)

func (a *app) undoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "undo PIPELINE LOAD",
		Short: "Take a load's facts back out",
		Long: "Take out the facts and bad rows of LOAD: a load_id, or a file's path as `status` lists it. The file stays out until\n" +
			"it is rewritten, and then loads whole.",
		Example: "  starload undo pipeline.yaml sales/2026-03-02.csv\n  starload undo pipeline.yaml 17 --again",
		Args:    cobra.ExactArgs(2),
	}
	only := command.Flags().StringArray("only", nil, "undo it only in the fact of this `NAME`; repeatable")
	again := command.Flags().Bool("again", false, "have the next run load the file as it is, as after mending the pipeline")
	return a.withPipeline(command, func(cmd *cobra.Command, p *pipeline.Pipeline, args []string) error {
		r, err := run.New(p, run.Options{Only: *only, Log: a.console.logger()})
		if err != nil {
			return usageError{err}
		}
		undone, err := r.Undo(cmd.Context(), filepath.ToSlash(filepath.Clean(args[0])), *again)
		for _, u := range undone {
			fmt.Fprintf(cmd.OutOrStdout(), "%s: took out %s\n", u.Fact.Name, plural(u.Rows, "row"))
			for _, sink := range u.Fact.Sinks {
				fmt.Fprintf(cmd.OutOrStdout(), "%s: the copies in %s stay; tell them apart by load_id\n", u.Fact.Name, sink.Describe())
			}
		}
		return err
	})
}
