package database

import (
	"encoding/csv"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/starload/starload/sdk/settings"
)

// Settings are those that all database sources have.
type Settings struct {
	Table   string        `help:"the table or view to read, as name or schema.name"`
	Query   string        `help:"a SELECT to read instead of a table"`
	Cursor  string        `help:"a number, date or time column that rises as rows arrive; only new rows are then read"`
	Overlap Overlap       `help:"how far behind the cursor's highest value a row may still appear, as 5m, 2d or, for a number, 1000"`
	Poll    time.Duration `help:"keep running, and read again after this long"`
}

// Validate implements the method that package settings describes.
func (s Settings) Validate() (problems []settings.Problem) {
	add := func(message string, path ...string) {
		problems = append(problems, settings.Problem{Path: path, Message: message})
	}
	switch {
	case s.Table == "" && s.query() == "":
		add("needs a table or a query")
	case s.Table != "" && s.Query != "":
		add("cannot be used with table; keep one of them", "query")
	case s.Table != "" && s.tableParts() == nil:
		add("must be name or schema.name, with double quotes around a part that has a dot or a quote", "table")
	}
	if s.Overlap.amount > 0 && s.Cursor == "" {
		add("needs a cursor", "overlap")
	}
	return problems
}

var terminator = regexp.MustCompile(`;(\s|;|--[^\n']*)*$`)

// query returns the query in a form that can be a subquery.
func (s Settings) query() string { return strings.TrimSpace(terminator.ReplaceAllString(s.Query, "")) }

// tableParts returns nil if the name is malformed.
func (s Settings) tableParts() []string {
	reader := csv.NewReader(strings.NewReader(s.Table))
	reader.Comma = '.'
	if lines, err := reader.ReadAll(); err == nil && len(lines) == 1 {
		return lines[0]
	}
	return nil
}

// Overlap is a distance between two values of a cursor.
type Overlap struct {
	amount int64 // in microseconds, if it is a time
	isTime bool
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (o *Overlap) UnmarshalText(text []byte) error {
	number, inDays := strings.CutSuffix(string(text), "d")
	if n, err := strconv.ParseUint(number, 10, 62); err == nil && !inDays {
		*o = Overlap{amount: int64(n)}
		return nil
	}
	scale := int64(1)
	if inDays {
		number, scale = number+"h", 24
	}
	d, err := time.ParseDuration(number)
	if err != nil || d < 0 {
		return errors.New("must be a time, such as 30s, 5m, 2h or 3d, or a whole number for a cursor that is a number")
	}
	*o = Overlap{amount: d.Microseconds() * scale, isTime: true}
	return nil
}
