//go:build cgo

package duckdb

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/starload/starload/plugins/warehouse/duckclient"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/wire"
)

// create puts an empty database at path in one step, unless another process is first. DuckDB makes the file and then
// writes its header, so a rival, or a crash in between, would find one that can never be opened. If this fails, opening
// the path either makes the file in DuckDB's way or gives the reason.
func create(path string) {
	aside := filepath.Join(filepath.Dir(path), ".starload-"+rand.Text())
	defer os.Remove(aside)
	if db, err := duckclient.Open(aside, duckclient.Options{"threads": "1"}); err == nil {
		db.Close()
		_ = os.Link(aside, path)
	}
}

func socketOf(path string) string { return filepath.Join(path+".live", "socket") }

// lockPatience is how long to wait for a process that has the file and does not share it. One that is starting,
// ending or only reading soon lets go.
const lockPatience = 3 * time.Second

// take opens the file, unless another process holds it.
func take(ctx context.Context, path string, options duckclient.Options) (*duckclient.Database, error) {
	for deadline := time.Now().Add(lockPatience); ; {
		db, err := duckclient.Open(path, options)
		if !errors.Is(err, duckclient.ErrLocked) {
			return db, err
		}
		err = fmt.Errorf("%w; wait for it to end or close it, or use PostgreSQL to run several at once", err)
		if holder, unshared := wire.DialSocket(ctx, socketOf(path)); unshared == nil {
			holder.Close()
			return nil, &sdk.HeldError{Socket: socketOf(path), Err: err}
		}
		if time.Now().After(deadline) || ctx.Err() != nil {
			return nil, err
		}
		time.Sleep(lockPatience / 50)
	}
}

// resolve creates a file's folder, and returns the one name by which the file is known.
func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path)), err
}
