package star

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/starload/starload/integration/harness"
)

// The commands of the retail example's README print what it says they do.
func TestRetailExample(t *testing.T) {
	t.Parallel()
	top, bin := t.TempDir(), t.TempDir()
	example := filepath.Join(top, "pipelines", "retail")
	if err := os.CopyFS(example, os.DirFS(filepath.Join(harness.Root(), "pipelines", "retail"))); err != nil {
		t.Fatal(err)
	}
	// Whoever has tried the example in this checkout has left its warehouse and later days there.
	for _, pattern := range []string{"*.duckdb*", "data/*/2026-03-0[34].csv"} {
		left, _ := filepath.Glob(filepath.Join(example, pattern))
		for _, path := range left {
			_ = os.RemoveAll(path)
		}
	}
	if err := os.Symlink(harness.Binary(t), filepath.Join(bin, "starload")); err != nil {
		t.Fatal(err)
	}
	readme, err := os.ReadFile(filepath.Join(example, "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	var printed []byte
	checked := 0
	for _, block := range regexp.MustCompile("(?s)```(sh|text)\n(.*?)```").FindAllStringSubmatch(string(readme), -1) {
		if block[1] == "text" {
			if checked++; !strings.HasSuffix(string(printed), block[2]) {
				t.Fatalf("printed:\n%s\nwant:\n%s", printed, block[2])
			}
			continue
		}
		shell := exec.Command("sh", "-ec", block[2])
		shell.Dir, shell.Env = top, append(os.Environ(), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
		if printed, err = shell.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", block[2], err, printed)
		}
	}
	if checked != 2 {
		t.Fatalf("checked %d outputs, want 2", checked)
	}
}
