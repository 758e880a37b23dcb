// Package services gives tests the real servers that they need. A server is the one that its STARLOAD_TEST_ variable
// names, or else a private instance on 127.0.0.1 that `go tool task services:up` started for this checkout.
package services

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"
)

// service is a kind of server. Each has a file of its own, and an entry in all.
type service struct {
	name     string
	variable string
	// create installs what is missing, and prepares an instance in its empty Dir.
	create func(*Server) error
	// start returns once the instance answers, and stop once it has gone.
	start, stop func(*Server) error
	running     func(*Server) bool
}

var all = []*service{&postgres, &kafka, &mysql, &redis}

// Up starts the private instances that are needed and not running, and prints every server's export line.
func Up(out io.Writer) error {
	return forEach(func(s *service, record string) error {
		address := os.Getenv(s.variable)
		if address != "" {
			// The address may hold a real password, which does not belong in a CI log.
			fmt.Fprintf(out, "# %s is set already\n", s.variable)
			return nil
		}
		server, err := s.up(record)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "export %s='%s'\n", s.variable, server.Address)
		return nil
	})
}

// Down stops the private instances and deletes their data.
func Down() error { return forEach((*service).down) }

// forEach calls do with each service and the file that records its private instance, one process at a time.
func forEach(do func(s *service, record string) error) error {
	dir, err := stateDir()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	var errs []error
	for _, s := range all {
		if err := do(s, s.record(dir)); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", s.name, err))
		}
	}
	return errors.Join(errs...)
}

// stateDir returns the folder .services of the checkout that holds the working directory.
func stateDir() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return filepath.Join(dir, ".services"), nil
		}
	}
	return "", errors.New("run this inside a checkout of Starload")
}

func (s *service) record(stateDir string) string { return filepath.Join(stateDir, s.name+".json") }

func (s *service) load(record string) (*Server, error) {
	text, err := os.ReadFile(record)
	if err != nil {
		return nil, err
	}
	server := &Server{service: s}
	return server, json.Unmarshal(text, server)
}

func (s *service) up(record string) (*Server, error) {
	if server, err := s.load(record); err == nil && s.running(server) {
		return server, nil
	}
	if err := s.down(record); err != nil {
		return nil, err
	}
	server, err := s.launch()
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(server)
	if err == nil {
		err = os.WriteFile(record, text, 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, server.remove())
	}
	return server, nil
}

func (s *service) down(record string) error {
	server, err := s.load(record)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := server.remove(); err != nil {
		return err
	}
	return os.Remove(record)
}

// address returns where the shared server is, or fails the test.
func (s *service) address(t testing.TB) string {
	t.Helper()
	if address := os.Getenv(s.variable); address != "" {
		return address
	}
	dir, err := stateDir()
	if err != nil {
		t.Fatal(err)
	}
	server, err := s.load(s.record(dir))
	if err != nil || !s.running(server) {
		t.Fatalf("this test needs %s: run `go tool task services:up`, or set %s", s.name, s.variable)
	}
	return server.Address
}

// throwaway starts an instance that ends with the test.
func (s *service) throwaway(t testing.TB) *Server {
	t.Helper()
	server, err := s.launch()
	if err != nil {
		t.Fatalf("starting %s: %v", s.name, err)
	}
	t.Cleanup(func() {
		if err := server.remove(); err != nil {
			t.Errorf("stopping %s: %v", s.name, err)
		}
	})
	return server
}
