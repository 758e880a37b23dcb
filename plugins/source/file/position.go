package file

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io/fs"
	"regexp"
	"time"

	"github.com/zeebo/xxh3"
)

// fingerprint identifies content: a file's bytes after decompression, and for text as UTF-8.
type fingerprint struct {
	size int64
	hash [16]byte // ends in the content's own last byte
}

// ending is what a fingerprint says of where its content ends. Most content differs there, which takes no hashing to see.
type ending struct {
	size int64
	last byte
}

func (f fingerprint) ending() ending { return ending{f.size, f.hash[len(f.hash)-1]} }

// position is how much of a file has been loaded. Its key is the file's name.
type position struct {
	fingerprint
	rows  int64
	stamp stamp // of the file when this was all of it
}

const positionLayout = "file/1 %d %s %d %s"

// anyVersion tells a file's position from that of another plugin in the same stream.
var anyVersion = regexp.MustCompile(`^file/\d+ `)

func (p position) String() string {
	return fmt.Sprintf(positionLayout, p.size, hex.EncodeToString(p.hash[:]), p.rows, p.stamp)
}

func parsePosition(text string) (p position, ok bool) {
	var hash string
	if _, err := fmt.Sscanf(text, positionLayout, &p.size, &hash, &p.rows, &p.stamp); err != nil || len(hash) != 2*len(p.hash) {
		return p, false
	}
	_, err := hex.Decode(p.hash[:], []byte(hash))
	return p, err == nil
}

// stamp is what the file system says of a file. While it stays the same, so does the content.
type stamp string

// noStamp equals no file's stamp, and so makes the content decide.
const noStamp stamp = "-"

func stampOf(info fs.FileInfo) stamp {
	return stamp(fmt.Sprintf("%x.%x.%x", info.Size(), info.ModTime().UnixNano(), changeTime(info).UnixNano()))
}

// settledStamp is for a file about to be read. One that changed within the present tick of the file system's clock
// could change again and keep its stamp, so it has none yet.
func settledStamp(info fs.FileInfo) stamp {
	changed, tick := changeTime(info), 50*time.Millisecond
	if changed.Nanosecond()%int(10*time.Millisecond) == 0 { // a coarse clock: FAT counts in twos of seconds
		tick = 3 * time.Second
	}
	if time.Since(changed) < tick {
		return noStamp
	}
	return stampOf(info)
}

// digest fingerprints what is written to it.
type digest struct {
	hasher xxh3.Hasher
	size   int64
	last   byte

	endings  []ending          // by ascending size,
	onEnding func(fingerprint) // and called at each that the content has
}

func (d *digest) Write(data []byte) (int, error) {
	length, endings := len(data), d.endings
	for ; len(endings) > 0 && endings[0].size <= d.size+int64(len(data)); endings = endings[1:] {
		if n := endings[0].size - d.size; n > 0 && data[n-1] == endings[0].last {
			d.add(data[:n])
			d.onEnding(d.fingerprint())
			data = data[n:]
		}
	}
	d.add(data)
	d.endings = endings
	return length, nil
}

func (d *digest) add(data []byte) {
	if len(data) > 0 {
		_, _ = d.hasher.Write(data) // never fails
		d.size, d.last = d.size+int64(len(data)), data[len(data)-1]
	}
}

func (d *digest) fingerprint() fingerprint {
	f := fingerprint{d.size, d.hasher.Sum128().Bytes()}
	f.hash[len(f.hash)-1] = d.last
	return f
}

// lineCounter counts the line ends written to it.
type lineCounter struct{ feeds, returns int64 }

func (c *lineCounter) Write(data []byte) (int, error) {
	if c.feeds += int64(bytes.Count(data, []byte{'\n'})); c.feeds == 0 {
		c.returns += int64(bytes.Count(data, []byte{'\r'}))
	}
	return len(data), nil
}

func (c *lineCounter) lines() int64 {
	if c.feeds == 0 {
		return c.returns
	}
	return c.feeds
}

func isLineEnd(char byte) bool { return char == '\n' || char == '\r' }
