package services

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql" // for database/sql
)

// MySQL returns the URL of the shared MariaDB or MySQL server. Tests keep to databases of their own.
func MySQL(t testing.TB) string {
	t.Helper()
	return mysql.address(t)
}

var mysql = service{
	name:     "mysql",
	variable: "STARLOAD_TEST_MYSQL",
	create:   createMySQL,
	start:    startMySQL,
	stop:     stopMySQL,
	running:  func(s *Server) bool { return askMySQL(s, "DO 1") == nil },
}

// createMySQL takes MariaDB from Debian, whose core packages hold no system service. conda-forge has only MySQL.
func createMySQL(s *Server) (err error) {
	s.Programs, err = software{program: "mysqld", folders: "/usr/sbin", debian: "mariadb-server-core", conda: "mysql-server"}.programs()
	if err != nil {
		return err
	}
	password, file := rand.Text(), filepath.Join(s.Dir, "init.sql")
	s.Address = fmt.Sprintf("mysql://starload:%s@127.0.0.1:%d/starload", password, s.Port)
	script := "CREATE DATABASE IF NOT EXISTS starload;\n" +
		"CREATE USER IF NOT EXISTS starload@'%' IDENTIFIED BY '" + password + "';\n" +
		"GRANT ALL ON *.* TO starload@'%';\n"
	if err := errors.Join(os.WriteFile(file, []byte(script), 0o600), handOver(file)); err != nil {
		return err
	}
	version, err := exec.Command(filepath.Join(s.Programs, "mysqld"), "--no-defaults", "--version").Output()
	if err != nil {
		return err
	}
	if !strings.Contains(string(version), "MariaDB") {
		return s.run("mysqld", append(mysqlOptions(s), "--initialize")...)
	}
	// MariaDB's installer is a script that needs this program, and lies beside it.
	installer := *s
	installer.Programs, err = software{program: "my_print_defaults", debian: "mariadb-client-core", conda: "mysql-server"}.programs()
	if err != nil {
		return err
	}
	return installer.run("mariadb-install-db", append(mysqlOptions(s), "--skip-test-db")...)
}

func mysqlOptions(s *Server) []string {
	return []string{"--no-defaults", "--datadir=" + filepath.Join(s.Dir, "data"), "--skip-name-resolve"}
}

func startMySQL(s *Server) error {
	owner, err := account()
	if err != nil {
		return err
	}
	in := func(name string) string { return filepath.Join(s.Dir, name) }
	cmd := exec.Command(filepath.Join(s.Programs, "mysqld"), append(mysqlOptions(s),
		"--bind-address=127.0.0.1", fmt.Sprint("--port=", s.Port), "--loose-mysqlx=OFF", "--character-set-server=utf8mb4",
		"--socket="+in("socket"), "--pid-file="+in("pid"), "--log-error="+in("error.log"), "--init-file="+in("init.sql"))...)
	cmd.Dir, cmd.SysProcAttr = s.Dir, &syscall.SysProcAttr{Credential: owner, Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	defer time.AfterFunc(mysqlPatience, func() { _ = cmd.Process.Kill() }).Stop()
	for askMySQL(s, "DO 1") != nil {
		select {
		case err := <-ended:
			log, _ := os.ReadFile(in("error.log")) // there may be none
			return errors.Join(fmt.Errorf("mysqld did not start:\n%s", log), err)
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}

const mysqlPatience = 2 * time.Minute

func stopMySQL(s *Server) error {
	if err := askMySQL(s, "SHUTDOWN"); err != nil {
		return err
	}
	gone := eventually(func() bool {
		_, err := os.Stat(filepath.Join(s.Dir, "pid"))
		return errors.Is(err, os.ErrNotExist)
	})
	if !gone {
		return errors.New("mysqld did not stop")
	}
	return nil
}

func askMySQL(s *Server, statement string) error {
	address, err := url.Parse(s.Address)
	if err != nil {
		return err
	}
	db, err := sql.Open("mysql", fmt.Sprintf("%s@tcp(127.0.0.1:%d)/", address.User, s.Port))
	if err != nil {
		return err
	}
	defer db.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	_, err = db.ExecContext(ctx, statement)
	return err
}
