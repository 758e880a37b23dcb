package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
)

// addCompletions teaches the shell the arguments of a command and those under it, by what their usage calls them:
// PIPELINE is a YAML file, and a NAME after it, or in a flag, is one of that file's dimensions and facts.
func (a *app) addCompletions(command *cobra.Command) {
	for _, sub := range command.Commands() {
		a.addCompletions(sub)
	}
	operands := strings.Fields(strings.NewReplacer("[", "", "]", "", "...", "").Replace(command.Use))[1:]
	if len(operands) == 0 {
		command.ValidArgsFunction = cobra.NoFileCompletions
		return
	}
	command.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		switch operand := operands[min(len(args), len(operands)-1)]; {
		case operand == "PIPELINE" && len(args) == 0:
			return []string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt
		case operands[0] != "PIPELINE" && strings.HasPrefix(operand, "NAME|"):
			return pluginNames(a.plugins), cobra.ShellCompDirectiveDefault
		case operands[0] != "PIPELINE":
			return nil, cobra.ShellCompDirectiveDefault
		case isStream(operand) && len(args) < len(operands):
			return completeStreams(cmd, args, typed)
		}
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if value, _ := pflag.UnquoteUsage(flag); isStream(value) && operands[0] == "PIPELINE" {
			_ = command.RegisterFlagCompletionFunc(flag.Name, completeStreams) // one that has its own keeps it
		}
	})
}

func isStream(word string) bool { return slices.Contains([]string{"NAME", "DIMENSION", "FACT"}, word) }

func completeStreams(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		names = pipeline.StreamNames(args[0])
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func pluginNames(plugins []sdk.Plugin) (names []string) {
	for _, p := range plugins {
		names = append(names, p.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
