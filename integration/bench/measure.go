package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// usage is what a command cost. The figures from /proc are zero on a system that has none.
type usage struct {
	wall       time.Duration
	cpu        time.Duration // of the process and its children
	machineCPU time.Duration // of everything that ran meanwhile, which takes in the servers
	memory     int64         // the most bytes that the process and its children held
}

// measure runs a command to its end.
func measure(cmd *exec.Cmd) (usage, error) {
	var log bytes.Buffer
	cmd.Stdout, cmd.Stderr = &log, &log
	busy, began := machineCPU(), time.Now()
	if err := cmd.Start(); err != nil {
		return usage{}, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	// The peak that wait returns will not do: it leaves out children, and starts at this program's own.
	var peak int64
	for sample := time.Tick(25 * time.Millisecond); ; {
		select {
		case <-sample:
			peak = max(peak, treeMemory(cmd.Process.Pid, "VmHWM"))
		case err := <-ended:
			if err != nil {
				return usage{}, fmt.Errorf("%s: %w\n%s", cmd, err, &log)
			}
			return usage{time.Since(began), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), machineCPU() - busy, peak}, nil
		}
	}
}

// output runs a command that is not timed.
func output(cmd *exec.Cmd) (string, error) {
	var log bytes.Buffer
	cmd.Stderr = &log
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &log)
	}
	return strings.TrimSpace(string(out)), nil
}

// treeMemory adds up a size in the status of a process and its descendants: VmRSS now, or VmHWM at each one's peak.
// The pages of program files count once, since children of the same binary share them.
func treeMemory(pid int, field string) int64 {
	var own, programs int64
	for queue := []string{strconv.Itoa(pid)}; len(queue) > 0; queue = queue[1:] {
		status := proc(queue[0] + "/status")
		own += status.size(field) - status.size("RssFile")
		programs = max(programs, status.size("RssFile"))
		threads, _ := os.ReadDir("/proc/" + queue[0] + "/task") // the process may have ended
		for _, thread := range threads {
			queue = append(queue, strings.Fields(string(proc(queue[0]+"/task/"+thread.Name()+"/children")))...)
		}
	}
	return own + programs
}

func machineCPU() (busy time.Duration) {
	const tick, idle, waiting, stolen = 10 * time.Millisecond, 3, 4, 7
	for i, field := range strings.Fields(proc("stat").field("cpu ")) {
		if ticks, err := strconv.Atoi(field); err == nil && i != idle && i != waiting && i < stolen {
			busy += time.Duration(ticks) * tick
		}
	}
	return busy
}

// procFile is the text of a file under /proc.
type procFile string

func proc(name string) procFile {
	text, _ := os.ReadFile("/proc/" + name) // empty if the process has ended
	return procFile(text)
}

// field returns the rest of the first line that starts with a name, or "".
func (f procFile) field(name string) string {
	for line := range strings.Lines(string(f)) {
		if rest, found := strings.CutPrefix(line, name); found {
			return strings.Trim(rest, ": \t\n")
		}
	}
	return ""
}

func (f procFile) size(name string) int64 {
	size, _ := strconv.ParseInt(strings.TrimSuffix(f.field(name), " kB"), 10, 64) // 0 if there is none
	return size << 10
}
