package scaffold

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// A project with other versions would be built on code that the SDK was not tested with.
func TestPinsAreThisModulesVersions(t *testing.T) {
	ours, err := os.ReadFile("../../../go.mod")
	require.NoError(t, err)
	for _, name := range []string{"pins/sdk.mod", "pins/warehouse.mod"} {
		pins, err := files.ReadFile(name)
		require.NoError(t, err)
		pinned := regexp.MustCompile(`(?m)^\t\S+ v\S+`).FindAllString(string(pins), -1)
		require.NotEmpty(t, pinned)
		for _, pin := range pinned {
			if !regexp.MustCompile(regexp.QuoteMeta(pin) + `\s`).Match(ours) {
				t.Errorf("%s has%s, and go.mod does not; run go generate ./cmd/starload/scaffold", name, pin)
			}
		}
	}
}
