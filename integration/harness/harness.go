// Package harness runs the built starload binary on projects in temporary folders, against real warehouses.
package harness

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"

	"github.com/starload/starload/integration/services"
)

// Root returns the checkout's folder.
var Root = sync.OnceValue(func() string {
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		panic(fmt.Sprint("find the module: ", err))
	}
	return strings.TrimSpace(string(out))
})

// Build returns the binary that STARLOAD_TEST_BINARY names, or else brings bin/starload up to date.
// Test packages take turns at that, so it is linked once.
var Build = sync.OnceValues(func() (string, error) {
	if binary := os.Getenv("STARLOAD_TEST_BINARY"); binary != "" {
		return binary, nil
	}
	binary := filepath.Join(Root(), "bin", "starload")
	if err := os.MkdirAll(filepath.Dir(binary), 0o755); err != nil {
		return "", err
	}
	turn := flock.New(binary + ".lock")
	if err := turn.Lock(); err != nil {
		return "", err
	}
	defer turn.Close()
	if out, err := exec.Command("go", "build", "-C", Root(), "-o", binary, "./cmd/starload").CombinedOutput(); err != nil {
		return "", fmt.Errorf("build starload: %w\n%s", err, out)
	}
	return binary, nil
})

// Binary is [Build] for a test.
func Binary(t testing.TB) string {
	t.Helper()
	binary, err := Build()
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

// Project is a folder with a pipeline file, and a warehouse of its own.
type Project struct {
	T   testing.TB
	Dir string
	// Warehouse is the block that [Project.Pipeline] adds to the file.
	Warehouse string
	// URL and Schema are set on PostgreSQL.
	URL, Schema string
	// Env is added to the environment of each command.
	Env []string
}

// DuckDB returns a project on DuckDB.
func DuckDB(t testing.TB) *Project {
	return &Project{T: t, Dir: t.TempDir(), Warehouse: "{plugin: duckdb, path: test.duckdb}"}
}

// Postgres returns a project in a new schema of the shared PostgreSQL server.
func Postgres(t testing.TB) *Project { return PostgresAt(t, services.Postgres(t)) }

// PostgresAt returns a project in a new schema of the given server.
func PostgresAt(t testing.TB, url string) *Project {
	schema := "test_" + strings.ToLower(rand.Text()[:12])
	t.Cleanup(func() { DropSchema(url, schema) })
	return &Project{
		T: t, Dir: t.TempDir(), URL: url, Schema: schema,
		Warehouse: fmt.Sprintf("{plugin: postgres, url: %q, schema: %s}", url, schema),
	}
}

// DropSchema tidies up, if the server is still there.
func DropSchema(url, schema string) {
	ctx := context.Background()
	if conn, err := pgx.Connect(ctx, url); err == nil {
		_, _ = conn.Exec(ctx, "drop schema if exists "+pgx.Identifier{schema}.Sanitize()+" cascade")
		_ = conn.Close(ctx)
	}
}

// Each runs a test on both warehouses, side by side.
func Each(t *testing.T, test func(t *testing.T, p *Project)) {
	t.Run("duckdb", func(t *testing.T) { t.Parallel(); test(t, DuckDB(t)) })
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(t, Postgres(t)) })
}

// Pipeline writes pipeline.yaml: the text, then the name "test" and the project's warehouse.
func (p *Project) Pipeline(text string) {
	p.T.Helper()
	p.Write("pipeline.yaml", text+"\nname: test\nwarehouse: "+p.Warehouse+"\n")
}

// Read returns a file of the project, or one whose path is absolute.
func (p *Project) Read(name string) string {
	p.T.Helper()
	if !filepath.IsAbs(name) {
		name = filepath.Join(p.Dir, name)
	}
	content, err := os.ReadFile(name)
	p.must(err)
	return string(content)
}

// Write creates or replaces a file.
func (p *Project) Write(name, content string) {
	p.T.Helper()
	p.write(name, content, os.O_TRUNC)
}

// Append adds to a file.
func (p *Project) Append(name, content string) {
	p.T.Helper()
	p.write(name, content, os.O_APPEND)
}

func (p *Project) write(name, content string, flag int) {
	p.T.Helper()
	path := filepath.Join(p.Dir, name)
	p.must(os.MkdirAll(filepath.Dir(path), 0o755))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, 0o644)
	p.must(err)
	_, err = file.WriteString(content)
	p.must(err)
	p.must(file.Close())
}

func (p *Project) must(err error) {
	p.T.Helper()
	if err != nil {
		p.T.Fatal(err)
	}
}

// CopyExample copies a folder of pipelines/ to a folder of the project. It leaves out what the patterns match:
// what someone who has tried the example in this checkout has left there.
func (p *Project) CopyExample(name, to string, leftovers ...string) {
	p.T.Helper()
	to = filepath.Join(p.Dir, to)
	p.must(os.CopyFS(to, os.DirFS(filepath.Join(Root(), "pipelines", name))))
	for _, pattern := range leftovers {
		left, err := filepath.Glob(filepath.Join(to, pattern))
		p.must(err)
		for _, path := range left {
			p.must(os.RemoveAll(path))
		}
	}
}
