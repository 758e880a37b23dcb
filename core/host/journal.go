package host

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/starload/starload/sdk/settings"
)

const (
	tailLines    = 12
	tailLineSize = 400
	maxLineSize  = 64 << 10
)

// journal passes what a child prints to the engine's log, without secrets, and keeps the end of it for errors.
type journal struct {
	mu      sync.Mutex
	log     *slog.Logger
	secrets []string // longest first
	last    []string
	dying   bool // the Go runtime is printing stacks, of which the first lines matter and not the last
}

func (j *journal) sendTo(log *slog.Logger) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.log = log
}

// hide adds secrets, as a line could show them: whole, a line at a time, or quoted.
func (j *journal) hide(secrets []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, secret := range secrets {
		quoted := fmt.Sprintf("%q", secret)
		j.secrets = append(j.secrets, secret, quoted[1:len(quoted)-1])
		j.secrets = slices.AppendSeq(j.secrets, strings.FieldsFuncSeq(secret, func(c rune) bool { return c == '\n' || c == '\r' }))
	}
	slices.SortFunc(j.secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	j.secrets = slices.Compact(j.secrets)
}

func (j *journal) redact(text string) string {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, secret := range j.secrets {
		text = strings.ReplaceAll(text, secret, settings.Masked)
	}
	return text
}

func (j *journal) add(line string) {
	if line = strings.TrimRightFunc(line, unicode.IsSpace); line == "" {
		return
	}
	level, message, fields := parseLine(line)
	message = j.redact(message)
	shown := message
	var attrs []slog.Attr
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		attr := slog.String(name, j.redact(fmt.Sprint(fields[name])))
		attrs, shown = append(attrs, attr), shown+" "+attr.String()
	}

	j.mu.Lock()
	if !j.dying && (strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")) {
		j.dying, j.last = true, j.last[max(len(j.last)-3, 0):]
	}
	if j.dying {
		level = slog.LevelDebug
	}
	if !j.dying || len(j.last) < tailLines {
		j.last = append(j.last[max(len(j.last)-tailLines+1, 0):], fmt.Sprintf("%.*s", tailLineSize, shown))
	}
	log := j.log
	j.mu.Unlock()
	log.LogAttrs(context.Background(), level, message, attrs...)
}

// parseLine reads a line of slog's JSON. Any other line is a message at the level Info.
func parseLine(line string) (level slog.Level, message string, fields map[string]any) {
	decoder := json.NewDecoder(strings.NewReader(line))
	decoder.UseNumber()
	if line[0] != '{' || decoder.Decode(&fields) != nil {
		return slog.LevelInfo, line, nil
	}
	message, ok := fields[slog.MessageKey].(string)
	if name, _ := fields[slog.LevelKey].(string); !ok || level.UnmarshalText([]byte(name)) != nil {
		return slog.LevelInfo, line, nil
	}
	for _, key := range []string{slog.MessageKey, slog.LevelKey, slog.TimeKey} {
		delete(fields, key)
	}
	return level, message, fields
}

// tail returns the last lines as the end of an error.
func (j *journal) tail() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.last) == 0 {
		return ""
	}
	return "; its last log lines:\n    " + strings.Join(j.last, "\n    ")
}

// lines cuts what is written to it into lines, and drops the rest of one that is too long.
type lines struct {
	each    func(string)
	partial []byte
}

func (l *lines) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		l.partial = append(l.partial, part[:min(len(part), maxLineSize-len(l.partial))]...)
		if part[len(part)-1] == '\n' {
			l.flush()
		}
	}
	return len(data), nil
}

func (l *lines) flush() {
	l.each(strings.TrimRight(string(l.partial), "\r\n"))
	l.partial = l.partial[:0]
}
