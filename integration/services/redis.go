package services

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Redis returns the URL of the shared Redis server. Tests that flush, fill or stop a server start their own.
func Redis(t testing.TB) string {
	t.Helper()
	return redis.address(t)
}

// OwnRedis starts a Redis server for one test, with more lines for its configuration file. It saves its data only when
// it is told to, so a restart takes it back to the last SAVE. Lines that begin with "sentinel" make it a Sentinel.
func OwnRedis(t testing.TB, config ...string) *Server {
	t.Helper()
	own := redis
	own.create = func(s *Server) error { return createRedis(s, config...) }
	return own.throwaway(t)
}

var redis = service{
	name:     "redis",
	variable: "STARLOAD_TEST_REDIS",
	create:   func(s *Server) error { return createRedis(s) },
	start:    startRedis,
	stop:     stopRedis,
	running:  redisListens,
}

func createRedis(s *Server, more ...string) (err error) {
	s.Programs, err = software{program: "redis-server", debian: "redis-server", conda: "redis-server"}.programs()
	if err != nil {
		return err
	}
	password, file := rand.Text(), filepath.Join(s.Dir, "redis.conf")
	s.Address = fmt.Sprintf("redis://:%s@127.0.0.1:%d", password, s.Port)
	config := append([]string{
		"bind 127.0.0.1", fmt.Sprint("port ", s.Port), "requirepass " + password,
		"daemonize yes", "pidfile " + filepath.Join(s.Dir, "pid"), "logfile log", `save ""`,
	}, more...)
	return errors.Join(os.WriteFile(file, []byte(strings.Join(config, "\n")+"\n"), 0o600), handOver(file))
}

func startRedis(s *Server) error {
	config, err := os.ReadFile(filepath.Join(s.Dir, "redis.conf"))
	if err != nil {
		return err
	}
	args := []string{"redis.conf"}
	if strings.Contains(string(config), "\nsentinel ") {
		args = append(args, "--sentinel")
	}
	if err := s.run("redis-server", args...); err != nil {
		return err
	}
	if !eventually(func() bool { return redisListens(s) }) {
		log, _ := os.ReadFile(filepath.Join(s.Dir, "log")) // there may be none
		return fmt.Errorf("redis-server did not start:\n%s", log)
	}
	return nil
}

func stopRedis(s *Server) error {
	if err := s.Signal(syscall.SIGKILL); err != nil {
		return err
	}
	if !eventually(func() bool { return !redisAccepts(s) }) {
		return errors.New("redis-server did not stop")
	}
	return os.Remove(filepath.Join(s.Dir, "pid"))
}

// Signal sends a signal to a running Redis server.
func (s *Server) Signal(signal syscall.Signal) error {
	pid, err := redisProcess(s)
	if err != nil {
		return err
	}
	return syscall.Kill(pid, signal)
}

func redisProcess(s *Server) (int, error) {
	text, err := os.ReadFile(filepath.Join(s.Dir, "pid"))
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}

func redisListens(s *Server) bool {
	_, err := redisProcess(s)
	return err == nil && redisAccepts(s)
}

func redisAccepts(s *Server) bool {
	conn, err := net.DialTimeout("tcp", fmt.Sprint("127.0.0.1:", s.Port), time.Minute)
	return err == nil && conn.Close() == nil
}
