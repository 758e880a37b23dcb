// Package authoring_test tries what a user meets first: installing, drafting a pipeline, editing it, and the manual.
package authoring_test

import (
	"flag"
	"os"
	"testing"

	"github.com/starload/starload/integration/harness"
)

var drafts = flag.Int("drafts", 12, "the number of random folders to draft pipelines for")

func starload(p *harness.Project, status int, args ...string) harness.Result {
	p.T.Helper()
	return p.Exec(status, harness.Binary(p.T), args...)
}

func TestMain(m *testing.M) {
	if err := os.Setenv("TZ", "UTC"); err != nil { // init takes the machine's zone
		panic(err)
	}
	m.Run()
}
