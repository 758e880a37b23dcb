package services

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// Server is a private instance.
type Server struct {
	Address  string // as its STARLOAD_TEST_ variable gives it
	Port     int
	Dir      string // holds its data and its log
	Programs string // the folder of its executables

	service *service
}

// Stop shuts the server down and keeps its data.
func (s *Server) Stop() error { return s.service.stop(s) }

// Start starts a stopped server at the same address.
func (s *Server) Start() error { return s.service.start(s) }

// launch creates and starts an instance. Its data lies outside the checkout, which its account may not reach.
func (s *service) launch() (*Server, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "starload-"+s.name+"-")
	if err != nil {
		return nil, err
	}
	server := &Server{Port: port, Dir: dir, service: s}
	if err = handOver(dir); err == nil {
		err = s.create(server)
	}
	if err == nil {
		err = s.start(server)
	}
	if err != nil {
		return nil, errors.Join(err, server.remove())
	}
	return server, nil
}

func (s *Server) remove() error {
	if s.service.running(s) {
		if err := s.Stop(); err != nil {
			return err
		}
	}
	return os.RemoveAll(s.Dir)
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}

// account returns whom servers run as: nil for the caller, unless that is root, which they refuse.
func account() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

// handOver gives a file to the servers' account.
func handOver(path string) error {
	owner, err := account()
	if owner == nil || err != nil {
		return err
	}
	return os.Chown(path, int(owner.Uid), int(owner.Gid))
}

// run runs one of the server's programs to its end, in its folder and under its account.
func (s *Server) run(program string, args ...string) error {
	owner, err := account()
	if err != nil {
		return err
	}
	cmd := exec.Command(s.Programs+"/"+program, args...)
	cmd.Dir = s.Dir
	cmd.Env = append(os.Environ(), "LC_ALL=C")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: owner}
	return finish(cmd)
}

// finish runs a command, and shows its output only if it fails.
func finish(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}

// eventually waits for a condition, for as long as a busy machine may need to start Java.
func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}

// FreePort returns a port of 127.0.0.1 on which nothing listens.
func FreePort(t testing.TB) int {
	t.Helper()
	port, err := freePort()
	if err != nil {
		t.Fatal(err)
	}
	return port
}
