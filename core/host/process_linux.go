package host

import (
	"os"
	"os/exec"
	"syscall"
)

// confine gives a child its own process group, out of reach of the terminal's signals, and has the kernel kill it
// when the engine dies, even if it is frozen or never reads its standard input.
func confine(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// kill ends a child and whatever it started.
func kill(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
