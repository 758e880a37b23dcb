package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/core/run"
)

func (a *app) planCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "plan PIPELINE",
		Short: "Show what a run would change, and change nothing",
		Long: "Show the order of a run, the statements that would create or alter tables, and what it would add, version, overwrite\n" +
			"and delete. It reads the sources, in a transaction that it rolls back; other runs on the warehouse wait meanwhile.",
		Example: "  starload plan pipeline.yaml\n  starload plan pipeline.yaml --reload customer",
		Args:    cobra.ExactArgs(1),
	}
	flags := addRunFlags(command)
	return a.withPipeline(command, func(cmd *cobra.Command, p *pipeline.Pipeline, _ []string) error {
		r, err := flags.newRun(p, a.console.logger())
		if err != nil {
			return err
		}
		began, stopShowing := time.Now(), a.console.showProgress(r.Progress)
		plan, err := r.Rehearse(cmd.Context())
		stopShowing()
		s := summarize(p.Name, r.Progress(), time.Since(began))
		if err != nil {
			s.Error = a.console.redact(err.Error())
		}
		if flags.asJSON {
			return errors.Join(err, printJSON(cmd.OutOrStdout(), struct {
				*summary
				run.Plan
			}{s, plan}))
		}
		return errors.Join(err, printPlan(cmd.OutOrStdout(), plan, s))
	})
}

func printPlan(out io.Writer, plan run.Plan, s *summary) error {
	fmt.Fprintln(out, "Order:")
	for i, stage := range plan.Stages {
		fmt.Fprintf(out, "  %d. %s\n", i+1, strings.Join(stage, ", "))
	}
	if len(plan.Statements) > 0 {
		fmt.Fprintf(out, "\nTables:\n  %s;\n", strings.Join(plan.Statements, ";\n  "))
	}
	if len(plan.Unread) > 0 {
		fmt.Fprintf(out, "\nNot read, since that would take partitions from their workers: %s\n", strings.Join(plan.Unread, ", "))
	}
	if s.Error != "" {
		return nil
	}
	_, err := fmt.Fprintf(out, "\nRows:\n%s\nNothing was written.\n", s.table())
	return err
}
