package host

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Prefix begins the name of an outside plugin's executable.
const Prefix = "starload-plugin-"

const pathVariable = "STARLOAD_PLUGIN_PATH"

// Installed returns the paths of the outside plugins that a pipeline in dir can name, by name.
func Installed(dir string) map[string]string {
	found := map[string]string{}
	for _, folder := range append([]string{filepath.Join(dir, "plugins")}, filepath.SplitList(os.Getenv(pathVariable))...) {
		entries, _ := os.ReadDir(folder) // as on PATH, a folder may be missing
		for _, entry := range entries {
			name, named := strings.CutPrefix(entry.Name(), Prefix)
			file, _ := filepath.Abs(filepath.Join(folder, entry.Name()))
			if named && found[name] == "" && !entry.IsDir() {
				found[name] = file
			}
		}
	}
	return found
}

// allowed is the environment that every child sees: what a program needs to run, tell the time and reach a server.
var allowed = []string{
	"PATH", "HOME", "USER", "LOGNAME", "TMPDIR", "TZ", "ZONEINFO", "LANG", "LC_*", "XDG_*_HOME", "LD_LIBRARY_PATH",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
	"GOMAXPROCS", "GOMEMLIMIT", "GOGC", "GODEBUG", "GOTRACEBACK", "GOCOVERDIR",
	"VIRTUAL_ENV", "PYTHONPATH", "PYENV_ROOT", "PYENV_VERSION",
}

// newCommand returns the command that starts the program, once its hash has been checked.
func (p *program) newCommand() (*exec.Cmd, error) {
	file := p.command[0]
	if strings.ContainsRune(file, filepath.Separator) && !filepath.IsAbs(file) {
		file, _ = filepath.Abs(filepath.Join(p.dir, file))
	}
	file, err := exec.LookPath(file)
	if err != nil {
		return nil, fmt.Errorf("cannot run the plugin: %w. It must be executable, and on PATH or written as a path, as in ./%s", err, filepath.Base(p.command[0]))
	}
	if p.sha256 != "" {
		sum, err := Hash(file)
		if err != nil {
			return nil, err
		}
		if !strings.EqualFold(sum, p.sha256) {
			return nil, fmt.Errorf("%s was not run: its sha256 is %s, but the pipeline pins %s", file, sum, p.sha256)
		}
	}
	cmd := exec.Command(file, p.command[1:]...)
	cmd.Dir = p.dir
	patterns := slices.Concat(allowed, p.env)
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if slices.ContainsFunc(patterns, func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }) {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	return cmd, nil
}

// Hash returns the sha256 by which a pipeline pins an executable.
func Hash(file string) (string, error) {
	f, err := os.Open(file)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return hex.EncodeToString(sum.Sum(nil)), err
}
