//go:build !amd64 || purego

package csv

func classify(blocks []block, data []byte, delimiter, quote byte) {
	classifyWords(blocks, data, delimiter, quote)
}
