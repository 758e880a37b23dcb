package cli

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

// console is standard error. It keeps secrets out of all that is written, and on a terminal keeps some lines of
// status below it.
type console struct {
	out      io.Writer
	terminal *os.File // nil for a pipe
	verbose  bool

	mu      sync.Mutex
	secrets *strings.Replacer
	status  []string
}

func newConsole(out io.Writer) *console {
	c := &console{out: out, secrets: strings.NewReplacer()}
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
			pairs = append(pairs, secret, "***")
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.secrets = strings.NewReplacer(pairs...)
}

func (c *console) redact(text string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.secrets.Replace(text)
}

// Write takes whole lines.
func (c *console) Write(lines []byte) (int, error) {
	text := c.redact(string(lines))
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(lines), c.draw(text, c.status)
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
	if c.terminal != nil {
		options.Level = slog.LevelWarn
	}
	if c.verbose {
		options.Level = slog.LevelDebug
	}
	options.ReplaceAttr = func(_ []string, a slog.Attr) slog.Attr {
		switch kind := a.Value.Kind(); {
		case a.Key == slog.TimeKey && c.terminal != nil:
			return slog.Attr{}
		case kind == slog.KindString || kind == slog.KindAny: // before quoting can disguise a secret
			return slog.String(a.Key, c.redact(a.Value.String()))
		}
		return a
	}
	return slog.New(slog.NewTextHandler(c, options))
}
