package file

import (
	"io/fs"
	"syscall"
	"time"
)

// changeTime returns when a file last changed, by a clock that programs cannot set back.
func changeTime(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctimespec.Unix())
}
