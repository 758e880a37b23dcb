package harness

import (
	"regexp"
	"strings"
)

// Block is a fenced block of a Markdown page.
type Block struct{ Language, Text string }

var fenced = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")

// Blocks returns a page's blocks, in order.
func Blocks(page string) (blocks []Block) {
	for _, match := range fenced.FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, Block{match[1], match[2]})
	}
	return blocks
}

// Follow runs the sh blocks of one of the project's pages. Each must end its output with the text block after it, if
// there is one; those are counted.
func (p *Project) Follow(page string) (checked int) {
	p.T.Helper()
	var printed string
	for _, block := range Blocks(p.Read(page)) {
		switch block.Language {
		case "sh":
			printed = p.Shell(block.Text).Stdout
		case "text":
			if checked++; !strings.HasSuffix(printed, block.Text) {
				p.T.Fatalf("printed:\n%s\nwant:\n%s", printed, block.Text)
			}
		}
	}
	return checked
}
