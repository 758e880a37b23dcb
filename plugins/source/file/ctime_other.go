//go:build !linux && !darwin

package file

import (
	"io/fs"
	"time"
)

// changeTime returns when a file last changed.
func changeTime(info fs.FileInfo) time.Time { return info.ModTime() }
