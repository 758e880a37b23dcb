package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/starload/starload/core/host"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
	"github.com/starload/starload/sdk/conformance"
	"github.com/starload/starload/sdk/settings"
)

func (a *app) testPluginCommand() *cobra.Command {
	choice := pluginChoice{builtins: a.plugins}
	var assignments, fields []string
	var mode string
	command := &cobra.Command{
		Use:   "test NAME|EXECUTABLE [-- ARGUMENTS]",
		Short: "Check a plugin against the contract of its kind",
		Long: `Check a plugin against the contract of its kind, in child processes.

The plugin is really used. Point a source at a small input that holds still, and a sink or a
warehouse at a place that may be filled with made-up rows. Those two get an empty temporary
folder as the pipeline's.`,
		Example: "  starload plugins test plugins/starload-plugin-shop --set url=http://localhost:8080 --field id:bigint",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			subject, err := parseSubject(assignments, fields, sdk.Mode(mode))
			if err != nil {
				return usageError{err}
			}
			catalog := host.NewCatalog(a.plugins, a.console.logger())
			defer catalog.Close()
			plugins, _, err := choice.find(catalog, args)
			if err != nil {
				return err
			}
			if len(plugins) > 1 {
				return errSeveralPlugins
			}
			subject.Plugin = plugins[0]
			if _, problems := subject.Plugin.Inspect(subject.Settings); len(problems) > 0 {
				return usageError{fmt.Errorf("%w\nGive settings with --set NAME=VALUE", settings.Problems(problems))}
			}
			return runChecks(cmd, subject)
		},
	}
	choice.addFlags(command)
	command.Flags().StringArrayVar(&assignments, "set", nil, "a setting, as NAME=VALUE or a.b=VALUE; repeat a name for a list")
	command.Flags().StringArrayVar(&fields, "field", nil, "NAME:TYPE, to ask a source for, or to give a sink or SCD policy; repeatable")
	command.Flags().StringVar(&mode, "mode", string(sdk.Append), "how to read a source: append, merge (rows may repeat) or snapshot")
	return command
}

func parseSubject(assignments, fields []string, mode sdk.Mode) (conformance.Subject, error) {
	subject := conformance.Subject{Settings: settings.Values{}, Mode: mode}
	if !slices.Contains([]sdk.Mode{sdk.Append, sdk.Merge, sdk.Snapshot}, mode) {
		return subject, fmt.Errorf("--mode must be append, merge or snapshot, not %q", mode)
	}
	for _, assignment := range assignments {
		name, value, ok := strings.Cut(assignment, "=")
		if !ok {
			return subject, errors.New("--set takes NAME=VALUE")
		}
		assignSetting(subject.Settings, name, value)
	}
	for _, field := range fields {
		name, typeName, typed := strings.Cut(field, ":")
		if !typed {
			typeName = column.Text.Type().String()
		}
		t, err := column.ParseType(typeName)
		if err != nil {
			return subject, fmt.Errorf("--field %s: %w", field, err)
		}
		subject.Fields = append(subject.Fields, column.Field{Name: name, Type: t})
	}
	return subject, nil
}

func assignSetting(block settings.Values, path, value string) {
	name, rest, nested := strings.Cut(path, ".")
	if nested {
		inner, ok := block[name].(settings.Values)
		if !ok {
			inner = settings.Values{}
			block[name] = inner
		}
		assignSetting(inner, rest, value)
		return
	}
	switch before := block[name].(type) {
	case string:
		block[name] = []any{before, value}
	case []any:
		block[name] = append(before, value)
	default:
		block[name] = value
	}
}

func runChecks(cmd *cobra.Command, subject conformance.Subject) (err error) {
	if subject.Dir, err = os.Getwd(); err != nil {
		return err
	}
	if kind := subject.Plugin.Kind; kind == sdk.KindSink || kind == sdk.KindWarehouse {
		if subject.Dir, err = os.MkdirTemp("", "starload-test-"); err != nil {
			return err
		}
		defer os.RemoveAll(subject.Dir)
	} else if kind == sdk.KindSource && len(subject.Fields) == 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), "Without --field, rows are only counted.")
	}
	out, checks, failed := cmd.OutOrStdout(), subject.Checks(), 0
	for _, check := range checks {
		switch err := conformance.Run(cmd.Context(), check); {
		case cmd.Context().Err() != nil:
			return cmd.Context().Err()
		case err != nil:
			failed++
			fmt.Fprintf(out, "FAIL  %s\n      %s\n", check.Name, strings.ReplaceAll(err.Error(), "\n", "\n      "))
		default:
			fmt.Fprintf(out, "ok    %s\n", check.Name)
		}
	}
	if failed > 0 {
		return fmt.Errorf("the %s plugin %q failed %d of %d checks", subject.Plugin.Kind, subject.Plugin.Name, failed, len(checks))
	}
	return nil
}
