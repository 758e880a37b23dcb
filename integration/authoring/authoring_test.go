// Package authoring_test tries what a user meets first: installing, drafting a pipeline, editing it, and the manual.
package authoring_test

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
)

var drafts = flag.Int("drafts", 12, "the number of random folders to draft pipelines for")

// execute runs a program in the project's folder, and requires its exit status.
func execute(p *harness.Project, status int, program string, args ...string) harness.Result {
	p.T.Helper()
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(p.T.Context(), program, args...)
	command.Dir, command.Stdout, command.Stderr = p.Dir, &stdout, &stderr
	command.Env = append(append(os.Environ(), "TZ=UTC"), p.Env...)
	if err := command.Run(); !errors.As(err, new(*exec.ExitError)) {
		require.NoError(p.T, err)
	}
	require.Equal(p.T, status, command.ProcessState.ExitCode(), "%s %q\n%s%s", program, args, &stdout, &stderr)
	return harness.Result{Status: status, Stdout: stdout.String(), Stderr: stderr.String()}
}

func starload(p *harness.Project, status int, args ...string) harness.Result {
	p.T.Helper()
	return execute(p, status, harness.Binary(p.T), args...)
}

func readFile(t testing.TB, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(data)
}
