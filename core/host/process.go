package host

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// process is go-plugin's runner, in place of its own. That one would share our standard input and process group,
// fail on a print before the handshake, and parse the child's log in a way that a wrong line can make panic.
type process struct {
	cmd     *exec.Cmd
	journal *journal

	socketDir string
	lifeline  io.Closer      // the child's standard input, which closes when this process dies
	handshake *io.PipeReader // all that go-plugin sees of the child's output
	version   atomic.Int64   // of the protocol, once the child has said it
	exited    chan struct{}  // closed when it is dead and its output has been read
}

var handshakeLine = regexp.MustCompile(`1\|(\d{1,9})\|(unix|tcp)\|.*`)

func (p *process) Start(context.Context) (err error) {
	if p.lifeline, err = p.cmd.StdinPipe(); err != nil {
		return err
	}
	var handshake *io.PipeWriter
	p.handshake, handshake = io.Pipe()
	greeted := false
	stdout := &lines{each: func(line string) {
		if match := handshakeLine.FindStringSubmatch(line); match != nil && !greeted {
			version, _ := strconv.ParseInt(match[1], 10, 64)
			p.version.Store(version)
			greeted, line = true, strings.TrimSuffix(line, match[0])
			fmt.Fprintln(handshake, match[0])
		}
		p.journal.add(line)
	}}
	stderr := &lines{each: p.journal.add}
	p.cmd.Stdout, p.cmd.Stderr = stdout, stderr
	p.cmd.WaitDelay = 500 * time.Millisecond // for a program that the child left running with its output
	confine(p.cmd)

	started := make(chan error)
	go func() {
		runtime.LockOSThread() // on Linux the child dies with the thread that started it
		defer runtime.UnlockOSThread()
		err := p.cmd.Start()
		if started <- err; err != nil {
			return
		}
		_ = p.cmd.Wait()
		kill(p.cmd.Process)
		stdout.flush()
		stderr.flush()
		handshake.Close()
		close(p.exited)
	}()
	return <-started
}

func (p *process) Wait(context.Context) error {
	<-p.exited
	return nil
}

func (p *process) Kill(context.Context) error {
	if !p.exitsWithin(0) {
		kill(p.cmd.Process)
	}
	return nil
}

func (p *process) exitsWithin(patience time.Duration) bool {
	select {
	case <-p.exited:
		return true
	default:
	}
	select {
	case <-p.exited:
		return true
	case <-time.After(patience):
		return false
	}
}

func (p *process) ID() string {
	if p.cmd.Process == nil {
		return ""
	}
	return strconv.Itoa(p.cmd.Process.Pid)
}

// PluginToHost keeps a child from sending the engine, with its secrets, to an address that others can reach.
func (p *process) PluginToHost(network, address string) (string, string, error) {
	if network != "unix" || filepath.Dir(address) != filepath.Clean(p.socketDir) {
		return "", "", fmt.Errorf("it listens on %s instead of a Unix socket in PLUGIN_UNIX_SOCKET_DIR", address)
	}
	return network, address, nil
}

func (*process) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

func (p *process) Name() string                  { return p.cmd.Path }
func (p *process) Stdout() io.ReadCloser         { return p.handshake }
func (*process) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (*process) Diagnose(context.Context) string { return "" }
