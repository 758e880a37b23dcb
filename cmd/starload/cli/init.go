package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/starload/starload/cmd/starload/draft"
)

func (a *app) initCommand() *cobra.Command {
	options, output := draft.Options{Plugins: a.plugins}, ""
	command := &cobra.Command{
		Use:   "init PATH...",
		Short: "Draft a pipeline from files, folders or a database",
		Long: "Read the data, and draft a commented pipeline that loads it: types, keys, dimensions, facts, lookups and a calendar.\n" +
			"A PATH is a file, a folder, an SQLite or DuckDB file, or a postgres:// or mysql:// URL. Guesses are marked.\n" +
			"No file is overwritten, and no password is written.",
		Example: "  starload init exports\n  starload init customers.xlsx sales/ -o shop.yaml\n  starload init \"$SOURCE_URL\"",
		Args:    cobra.MinimumNArgs(1),
	}
	flags := command.Flags()
	flags.StringVarP(&output, "output", "o", "pipeline.yaml", "the `FILE` to write, or - for standard output")
	flags.StringVar(&options.Timezone, "timezone", "", "the `ZONE` of times that carry no offset (default this machine's)")
	flags.StringVar(&options.Encoding, "encoding", "windows-1252", "the `NAME` of the encoding of text files that are not UTF-8")
	command.RunE = func(cmd *cobra.Command, args []string) (err error) {
		a.console.hide(draft.Secrets(args))
		options.Inputs, options.Log, options.Timezone = args, a.console.logger(), cmp.Or(options.Timezone, localZone())
		if !isZone(options.Timezone) {
			return usageError{fmt.Errorf("--timezone: %q is not a time zone; write one such as UTC or Europe/Berlin", options.Timezone)}
		}
		if _, err := os.Lstat(output); err == nil && output != "-" {
			return errExists(output)
		}
		if options.Dir, err = filepath.Abs(filepath.Dir(output)); err != nil {
			return err
		}
		d, err := draft.New(cmd.Context(), options)
		if err != nil {
			return err
		}
		if output == "-" {
			_, err = io.WriteString(cmd.OutOrStdout(), d.Text)
			return err
		}
		if err := createFile(output, d.Text); err != nil {
			return err
		}
		_, err = io.WriteString(cmd.OutOrStdout(), a.console.redact(describeDraft(d, output)))
		return err
	}
	return command
}

func errExists(path string) error {
	return usageError{fmt.Errorf("%s exists, and is never overwritten; delete it, or choose another with --output", path)}
}

func createFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return errExists(path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func isZone(name string) bool {
	_, err := time.LoadLocation(name)
	return err == nil && name != "" && name != "Local"
}

// localZone returns the name of this machine's zone, which package time does not tell.
func localZone() string {
	link, _ := os.Readlink("/etc/localtime")
	name := cmp.Or(strings.TrimPrefix(os.Getenv("TZ"), ":"), link)
	if _, rest, isPath := strings.Cut(name, "zoneinfo/"); isPath {
		name = rest
	}
	if !isZone(name) || name == "Etc/UTC" {
		return "UTC"
	}
	return name
}

func describeDraft(d *draft.Draft, path string) string {
	streams := newTable("name", "kind", "rows#", "key", "looks up")
	for _, s := range d.Streams {
		rows := grouped(int64(s.Rows))
		if s.Kind == "calendar" {
			rows = ""
		}
		streams.add(s.Name, s.Kind, rows, strings.Join(s.Key, ", "), strings.Join(s.Uses, ", "))
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Drafted %s:\n\n%s\n", path, streams)
	if len(d.Doubts) > 0 {
		text.WriteString("Check these, which are marked CHECK in the file:\n")
		for _, doubt := range d.Doubts {
			fmt.Fprintf(&text, "  %s\n", printable(doubt))
		}
		text.WriteString("\n")
	}
	for _, name := range d.Variables {
		fmt.Fprintf(&text, "The file holds no password. Set the environment variable %s to the database's URL.\n", name)
	}
	fmt.Fprintf(&text, "Read the guesses in the file, and then load it with: starload run %s\n", path)
	return text.String()
}
