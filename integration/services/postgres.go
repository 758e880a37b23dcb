package services

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// Postgres returns the URL of the shared PostgreSQL server. Tests keep to schemas or databases of their own.
func Postgres(t testing.TB) string {
	t.Helper()
	return postgres.address(t)
}

// OwnPostgres starts a PostgreSQL server for one test, which may stop and start it.
func OwnPostgres(t testing.TB) *Server {
	t.Helper()
	return postgres.throwaway(t)
}

var postgres = service{
	name:     "postgres",
	variable: "STARLOAD_TEST_POSTGRES",
	create:   createPostgres,
	start:    startPostgres,
	stop:     func(s *Server) error { return s.run("pg_ctl", "stop", "--pgdata=data", "--mode=fast") },
	running:  func(s *Server) bool { return s.run("pg_ctl", "status", "--pgdata=data") == nil },
}

func createPostgres(s *Server) (err error) {
	s.Programs, err = software{
		program: "initdb", folders: "/usr/lib/postgresql/*/bin", debian: "postgresql", conda: "postgresql",
	}.programs()
	if err != nil {
		return err
	}
	password, file := rand.Text(), filepath.Join(s.Dir, "password")
	if err := os.WriteFile(file, []byte(password), 0o600); err != nil {
		return err
	}
	if err := handOver(file); err != nil {
		return err
	}
	s.Address = fmt.Sprintf("postgres://postgres:%s@127.0.0.1:%d/postgres?sslmode=disable", password, s.Port)
	return s.run("initdb", "--pgdata=data", "--username=postgres", "--pwfile=password", "--auth=scram-sha-256",
		"--encoding=UTF8", "--locale=C", "--no-sync")
}

// startPostgres leaves durability and memory at their defaults, so that benchmarks meet the server that users have.
func startPostgres(s *Server) error {
	options := fmt.Sprintf("-p %d -h 127.0.0.1 -c unix_socket_directories= -c max_connections=300", s.Port)
	if err := s.run("pg_ctl", "start", "--pgdata=data", "--log=log", "--options="+options); err != nil {
		log, _ := os.ReadFile(filepath.Join(s.Dir, "log")) // there may be none
		return fmt.Errorf("%w%s", err, log)
	}
	return nil
}
