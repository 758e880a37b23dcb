package authoring_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/starload/starload/integration/harness"
)

const module = "github.com/starload/starload"

// loadStar drafts and loads a star with some binary, in a folder of its own.
func loadStar(t *testing.T, binary string) {
	p := harness.DuckDB(t)
	p.Write("stores.csv", "store_id,name\n7,Quay\n")
	p.Write("sales.csv", "sold_on,store_id,amount\n2026-01-02,7,1.25\n")
	p.Exec(0, binary, "init", ".")
	p.Exec(0, binary, "run", "pipeline.yaml")
	result := p.Exec(0, binary, "query", "pipeline.yaml", "--csv", "select name, amount from fact_sales join dim_store using (store_key)")
	assert.Equal(t, []string{"Quay|1.25"}, harness.Rows(result.Stdout))
}

func TestTheArchiveLoadsAStar(t *testing.T) {
	t.Parallel()
	p := harness.DuckDB(t)
	p.Env = []string{"GZIP=-1"}
	harness.Binary(t) // which the task then has no need to link
	p.Exec(0, "go", "-C", harness.Root(), "tool", "task", "package", "DIST="+p.Dir)
	p.Exec(0, "sh", "-c", "tar -xzf starload_*.tar.gz && mv starload_*/ unpacked")
	binary := filepath.Join(p.Dir, "unpacked", "starload")
	loadStar(t, binary)
	assert.FileExists(t, filepath.Join(p.Dir, "unpacked", "docs", "tutorial.md"))
	p.Exec(0, binary, "run", "unpacked/pipelines/retail/pipeline.yaml")
}

// The ordinary module cache is used, since packages from any other would be compiled again.
func TestGoInstallLoadsAStar(t *testing.T) {
	t.Parallel()
	p, version := harness.DuckDB(t), fmt.Sprintf("v0.0.%d", time.Now().UnixMicro())
	repository := filepath.Join(p.Dir, "repository")
	p.Env = []string{
		"GOBIN=" + p.Dir, "GOPRIVATE=" + module, "GOSUMDB=off", "GIT_CONFIG_GLOBAL=" + filepath.Join(p.Dir, "gitconfig"),
	}
	p.Write("gitconfig", fmt.Sprintf("[user]\nname = test\nemail = test@localhost\n[url \"file://%s\"]\ninsteadOf = https://%s\n", repository, module))
	p.Exec(0, "git", "init", "--quiet", "--bare", repository)
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--quiet", "--message=Release"}, {"tag", version}} {
		p.Exec(0, "git", append([]string{"-C", harness.Root(), "--git-dir", repository, "--work-tree", "."}, args...)...)
	}
	cache := strings.TrimSpace(p.Exec(0, "go", "env", "GOMODCACHE").Stdout)
	t.Cleanup(func() { forget(p, cache, version) })

	// These flags save time, and leave the other modules' packages as they are cached.
	p.Exec(0, "go", "install", "-ldflags=-s", "-gcflags="+module+"/...=-N -l -dwarf=false", module+"/cmd/starload@"+version)
	binary := filepath.Join(p.Dir, "starload")
	assert.Contains(t, p.Exec(0, binary, "version").Stdout, version)
	loadStar(t, binary)
}

// forget takes a version of this module, and the clone that it came from, out of the module cache.
func forget(p *harness.Project, cache, version string) {
	paths, _ := filepath.Glob(filepath.Join(cache, "cache", "download", module, "@v", version+".*"))
	clones, _ := filepath.Glob(filepath.Join(cache, "cache", "vcs", "*.info"))
	for _, info := range clones {
		if strings.HasSuffix(p.Read(info), "https://"+module) {
			paths = append(paths, info, strings.TrimSuffix(info, ".info"))
		}
	}
	for _, path := range append(paths, filepath.Join(cache, module+"@"+version)) {
		_ = filepath.WalkDir(path, func(path string, _ fs.DirEntry, _ error) error { return os.Chmod(path, 0o700) }) // the cache is read-only
		require.NoError(p.T, os.RemoveAll(path))
	}
}
