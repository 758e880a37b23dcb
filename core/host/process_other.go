//go:build !linux

package host

import (
	"os"
	"os/exec"
)

// confine leaves it to the child to ignore the terminal's signals, and to exit when its standard input ends.
func confine(*exec.Cmd) {}

func kill(p *os.Process) { _ = p.Kill() }
