package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/starload/starload/sdk/settings"
)

// console is standard error. It keeps secrets out of all that is written, and on a terminal keeps some lines of
// status below it.
type console struct {
	out      io.Writer
	terminal *os.File // nil for a pipe
	verbose  bool
	format   logFormat

	mu      sync.Mutex
	secrets *strings.Replacer
	status  []string
}

// logFormat is the value of --log-format.
type logFormat string

const textLogs, jsonLogs logFormat = "text", "json"

func (f *logFormat) Type() string   { return "FORMAT" }
func (f *logFormat) String() string { return string(*f) }

func (f *logFormat) Set(name string) error {
	if *f = logFormat(name); *f != textLogs && *f != jsonLogs {
		return errors.New("must be text or json")
	}
	return nil
}

// interactive reports whether a person watches, who is shown progress instead of a log.
func (c *console) interactive() bool { return c.terminal != nil && c.format == textLogs }

// fail reports the error that ends a command.
func (c *console) fail(prefix string, err error) {
	if c.format == jsonLogs {
		c.logger().Error("failed", "error", err)
	} else {
		fmt.Fprintf(c, "%s%v\n", prefix, err)
	}
}

func newConsole(out io.Writer) *console {
	c := &console{out: out, format: textLogs, secrets: strings.NewReplacer()}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		c.terminal = file
	}
	return c
}

// shortestSecret is the length below which a secret would also blot out ordinary words and numbers. The built-in
// plugins print none of any length: hiding is a second line of defence.
const shortestSecret = 6

// hide replaces the secrets in everything written from now on.
func (c *console) hide(secrets []string) {
	var pairs []string
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		if len(secret) >= shortestSecret {
			quoted := strconv.Quote(secret)
			pairs = append(pairs, secret, "***", quoted[1:len(quoted)-1], "***", url.QueryEscape(secret), "***")
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.secrets = strings.NewReplacer(pairs...)
}

func (c *console) redact(text string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	const example = ":password@" // in advice on how to write a URL
	parts := strings.Split(c.secrets.Replace(text), example)
	for i, part := range parts {
		parts[i] = settings.MaskPasswords(part)
	}
	return strings.Join(parts, example)
}

// Write takes whole lines.
func (c *console) Write(lines []byte) (int, error) {
	_, err := redacted{c}.Write([]byte(c.redact(string(lines))))
	return len(lines), err
}

// redacted takes lines whose values have been redacted one by one. Doing it again could break their syntax.
type redacted struct{ *console }

func (r redacted) Write(lines []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(lines), r.draw(string(lines), r.status)
}

func (c *console) setStatus(lines []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.draw("", lines) // progress that cannot be shown is no reason to stop
}

// draw writes text in place of the old status, and the new status below it.
func (c *console) draw(text string, status []string) error {
	if len(c.status) > 0 {
		text = fmt.Sprintf("\x1b[%dF\x1b[J", len(c.status)) + text
	}
	for _, line := range status {
		if width, _, err := term.GetSize(int(c.terminal.Fd())); err == nil && width > 1 {
			line = runewidth.Truncate(line, width-1, "…")
		}
		text += line + "\n"
	}
	c.status = status
	_, err := io.WriteString(c.out, text)
	return err
}

// logger writes structured lines. A terminal, which shows progress, gets only warnings, without their times.
func (c *console) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: slog.LevelInfo}
	if c.interactive() {
		options.Level = slog.LevelWarn
	}
	if c.verbose {
		options.Level = slog.LevelDebug
	}
	options.ReplaceAttr = func(_ []string, a slog.Attr) slog.Attr {
		switch kind := a.Value.Kind(); {
		case a.Key == slog.TimeKey && c.interactive():
			return slog.Attr{}
		case kind == slog.KindString || kind == slog.KindAny: // before quoting can disguise a secret
			return slog.String(a.Key, c.redact(a.Value.String()))
		}
		return a
	}
	if c.format == jsonLogs {
		return slog.New(slog.NewJSONHandler(redacted{c}, options))
	}
	return slog.New(slog.NewTextHandler(redacted{c}, options))
}
