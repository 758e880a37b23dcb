// Package cli is the starload command. A team that wants its plugins compiled in writes a main of one line:
//
//	func main() { cli.Main(orders.Plugin()) }
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/starload/starload/core/host"
	"github.com/starload/starload/core/pipeline"
	"github.com/starload/starload/sdk"
)

// The exit statuses.
const (
	exitDone     = 0
	exitFailed   = 1
	exitUsage    = 2
	exitRejected = 3
)

// usageError is a mistake in the command line.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// errRejected ends a run that is done, but set rows aside.
var errRejected = errors.New("rows were rejected")

// Main runs the command with the built-in plugins and the extra ones, and exits. The first Ctrl-C or SIGTERM lets
// the command finish what it has read; the second ends it at once, which is as safe as any crash.
func Main(extra ...sdk.Plugin) {
	plugins := slices.Concat(extra, Builtins())
	host.ServeIfChild(plugins)
	ctx, drain := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		drain()
		<-signals
		fmt.Fprintln(os.Stderr, "starload: stopped at once; what was committed stays")
		os.Exit(exitFailed)
	}()
	os.Exit(Run(ctx, os.Args[1:], os.Stdout, os.Stderr, plugins))
}

// Run runs the command that args give, and returns its exit status. Ending ctx drains it.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer, plugins []sdk.Plugin) int {
	a := &app{plugins: plugins, console: newConsole(stderr)}
	started := false
	root := &cobra.Command{
		Use:           "starload",
		Short:         "Load Kimball star schemas from files, databases and Kafka",
		Example:       "  starload init exports        # draft pipeline.yaml from a folder\n  starload run pipeline.yaml   # load it",
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRun: func(*cobra.Command, []string) { started = true },
	}
	root.PersistentFlags().BoolVarP(&a.console.verbose, "verbose", "v", false, "log details too")
	root.PersistentFlags().Var(&a.console.format, "log-format", "write logs and errors as text or json")
	root.AddCommand(
		a.initCommand(),
		a.planCommand(),
		a.runCommand(),
		a.validateCommand(),
		a.statusCommand(),
		a.rejectsCommand(),
		a.queryCommand(),
		a.checkCommand(),
		a.undoCommand(),
		a.eraseCommand(),
		a.adoptCommand(),
		a.pluginsCommand(),
		a.schemaCommand(),
		versionCommand(),
	)
	a.addCompletions(root)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errRejected):
		return exitRejected
	case errors.As(err, new(pipeline.Problems)):
		a.console.fail("", err)
		return exitUsage
	case !started:
		fmt.Fprintf(a.console, "starload: %v\nSee `%s --help`.\n", err, command.CommandPath())
		return exitUsage
	}
	a.console.fail("starload: ", err)
	if errors.As(err, new(usageError)) {
		return exitUsage
	}
	return exitFailed
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Example: "  starload version", Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			version := "(devel)"
			if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
				version = info.Main.Version
			}
			fmt.Fprintln(cmd.OutOrStdout(), "starload", version, runtime.Version(), runtime.GOOS+"/"+runtime.GOARCH)
		},
	}
}
