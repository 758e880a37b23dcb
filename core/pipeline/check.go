package pipeline

import "math/big"

// Check is one of the user's own checks: an assertion, whose query must give no rows, or a control total.
type Check struct {
	Name, SQL string
	// A control total's query gives one number, which must be Within of Total, or of what TotalSQL gives.
	Total    *big.Rat
	TotalSQL string
	Within   *big.Rat
}

// IsTotal tells a control total from an assertion.
func (c Check) IsTotal() bool { return c.Total != nil || c.TotalSQL != "" }

type checkSettings struct {
	SQL    string `setting:",required,short" help:"a query that must give no rows, or with equals, one number"`
	Equals string `help:"the number that the query must give, or another query that gives it"`
	Within string `default:"0" help:"by how much the two numbers may differ"`
}

func (l *loader) userCheck(name string) Check {
	at, given := checksPath.to(name), l.file.Checks[name]
	c := Check{Name: name, SQL: given.SQL}
	var isNumber bool
	if c.Total, isNumber = new(big.Rat).SetString(given.Equals); !isNumber {
		c.TotalSQL = given.Equals
	}
	if c.Within, isNumber = new(big.Rat).SetString(given.Within); !isNumber || c.Within.Sign() < 0 {
		l.failIfSound(at.to("within"), "must be a number, 0 or more")
	}
	if !c.IsTotal() && l.has(at.to("equals")) { // an empty variable must not turn a total into an assertion
		l.failIfSound(at.to("equals"), "needs a number or a query")
	} else if !c.IsTotal() {
		l.refuse(at, "needs equals", "within")
	}
	return c
}
