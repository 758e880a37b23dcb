package wire

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
)

// longestSocket is the most bytes in a socket's path that every kernel takes.
const longestSocket = 103

// ListenSocket listens on a Unix socket that only this user can open. Closing the listener leaves the file.
func ListenSocket(path string) (net.Listener, error) {
	listener, err := byShortPath(path, func(short string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: short})
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// DialSocket connects to a Unix socket.
func DialSocket(ctx context.Context, path string) (net.Conn, error) {
	return byShortPath(path, func(short string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", short) })
}

// byShortPath reaches a socket whose path is too long through a passing link to its folder.
func byShortPath[T any](path string, use func(short string) (T, error)) (none T, _ error) {
	if len(path) <= longestSocket {
		return use(path)
	}
	private, err := os.MkdirTemp(SocketRoot(), "starload")
	if err != nil {
		return none, err
	}
	defer os.RemoveAll(private)
	link := filepath.Join(private, "to")
	if err := os.Symlink(filepath.Dir(path), link); err != nil {
		return none, err
	}
	return use(filepath.Join(link, filepath.Base(path)))
}

// SocketRoot returns the temporary folder, unless a socket's path there could be too long.
func SocketRoot() string {
	if dir := os.TempDir(); len(dir) <= 60 && filepath.IsAbs(dir) {
		return dir
	}
	return "/tmp"
}
