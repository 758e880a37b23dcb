//go:build !purego

package csv

import "golang.org/x/sys/cpu"

func classify(blocks []block, data []byte, delimiter, quote byte) {
	if cpu.X86.HasAVX2 {
		classifyAVX2(blocks, data[:len(blocks)*blockSize], delimiter, quote)
	} else {
		classifyWords(blocks, data, delimiter, quote)
	}
}

//go:noescape
func classifyAVX2(blocks []block, data []byte, delimiter, quote byte)
