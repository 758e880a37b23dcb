package services

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// software says how to find a server's programs, and how to install them.
type software struct {
	program string // one of the executables
	folders string // a glob of where packages put them, off the PATH
	debian  string // the package's name in Debian
	conda   string // and in conda-forge
}

// programs returns the folder of the executables, which it installs if there are none.
func (s software) programs() (string, error) {
	state, err := stateDir()
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(state, "conda", s.conda)
	if dir := s.find(prefix); dir != "" {
		return dir, nil
	}
	if err := s.install(prefix); err != nil {
		return "", err
	}
	if dir := s.find(prefix); dir != "" {
		return dir, nil
	}
	return "", fmt.Errorf("the installed package has no %s", s.program)
}

func (s software) find(prefix string) string {
	packaged, _ := filepath.Glob(filepath.Join(s.folders, s.program)) // the pattern is a constant
	for _, candidate := range append([]string{s.program, filepath.Join(prefix, "bin", s.program)}, packaged...) {
		path, err := exec.LookPath(candidate)
		if err != nil {
			continue
		}
		if path, err = filepath.EvalSymlinks(path); err == nil {
			return filepath.Dir(path)
		}
	}
	return ""
}

// install takes Debian's package as root, and otherwise puts conda-forge's under prefix.
func (s software) install(prefix string) error {
	if _, err := exec.LookPath("apt-get"); err == nil && os.Geteuid() == 0 {
		fmt.Fprintf(os.Stderr, "installing %s with apt-get\n", s.debian)
		if err := finish(exec.Command("apt-get", "update")); err != nil {
			return err
		}
		cmd := exec.Command("apt-get", "install", "--yes", "--no-install-recommends", s.debian)
		cmd.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
		return finish(cmd)
	}
	for _, manager := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(manager); err == nil {
			fmt.Fprintf(os.Stderr, "installing %s with %s\n", s.conda, manager)
			return finish(exec.Command(manager, "create", "--yes", "--prefix", prefix,
				"--override-channels", "--channel", "conda-forge", s.conda))
		}
	}
	return fmt.Errorf("%s is not on the PATH: install the package %s, or micromamba to fetch it", s.program, s.debian)
}
