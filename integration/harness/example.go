package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// CopyExample copies a folder of pipelines/ to a folder of the project. It leaves out what the patterns match:
// what someone who has tried the example in this checkout has left there.
func (p *Project) CopyExample(name, to string, leftovers ...string) {
	p.T.Helper()
	to = filepath.Join(p.Dir, to)
	p.must(os.CopyFS(to, os.DirFS(filepath.Join(Root(), "pipelines", name))))
	for _, pattern := range leftovers {
		left, err := filepath.Glob(filepath.Join(to, pattern))
		p.must(err)
		for _, path := range left {
			p.must(os.RemoveAll(path))
		}
	}
}

var codeBlock = regexp.MustCompile("(?s)```(sh|text)\n(.*?)```")

// Follow runs the sh blocks of one of the project's pages. Each must end its output with the text block after it, if
// there is one; those are counted.
func (p *Project) Follow(page string) (checked int) {
	p.T.Helper()
	text, err := os.ReadFile(filepath.Join(p.Dir, page))
	p.must(err)
	bin := p.T.TempDir()
	p.must(os.Symlink(Binary(p.T), filepath.Join(bin, "starload")))
	var printed []byte
	for _, block := range codeBlock.FindAllStringSubmatch(string(text), -1) {
		if block[1] == "text" {
			if checked++; !strings.HasSuffix(string(printed), block[2]) {
				p.T.Fatalf("printed:\n%s\nwant:\n%s", printed, block[2])
			}
			continue
		}
		shell := exec.Command("sh", "-ec", block[2])
		shell.Dir, shell.Env = p.Dir, append(append(os.Environ(), p.Env...), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
		if printed, err = shell.CombinedOutput(); err != nil {
			p.T.Fatalf("%s: %v\n%s", block[2], err, printed)
		}
	}
	return checked
}
