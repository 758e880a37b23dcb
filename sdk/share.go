package sdk

import (
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"

	"github.com/starload/starload/sdk/wire"
)

// HeldError is returned on opening a warehouse that only one process can have, if the one that has it keeps a [Share].
// A second run fails with Err, and the other commands join the holder.
type HeldError struct {
	Socket string
	Err    error
}

func (e *HeldError) Error() string { return e.Err.Error() }

func (e *HeldError) Unwrap() error { return e.Err }

// Share serves an open warehouse to the same user's other processes.
type Share struct {
	socket   string
	listener net.Listener
	guests   atomic.Int64
	server   *grpc.Server // made for the first guest, so that a run which has none pays nothing
	served   chan struct{}
}

// guestPatience is how long a closing [Share] lets its guests finish.
const guestPatience = 5 * time.Second

// NewShare listens on a socket, whose folder it creates for this user alone. The caller has the warehouse to itself,
// so whatever is there already was left by a crash.
func NewShare(w Warehouse, socket string) (*Share, error) {
	s := &Share{socket: socket, served: make(chan struct{})}
	s.tidy()
	if err := os.Mkdir(filepath.Dir(socket), 0o700); err != nil {
		return nil, err
	}
	listener, err := wire.ListenSocket(socket)
	if err != nil {
		s.tidy()
		return nil, err
	}
	s.listener = listener
	go s.serve(w)
	return s, nil
}

func (s *Share) serve(w Warehouse) {
	first, err := s.listener.Accept()
	if err != nil {
		close(s.served)
		return
	}
	s.server = wire.NewServer(nil)
	wire.RegisterWarehouseServer(s.server, warehouseServer{server: &server{instance: w}})
	guests := &guestListener{Listener: s.listener, share: s, first: s.admit(first)}
	close(s.served)
	_ = s.server.Serve(guests) // it ends with the listener
}

// Close turns new guests away, and soon those that remain, whose transactions roll back.
func (s *Share) Close() {
	s.listener.Close()
	s.tidy()
	<-s.served
	for deadline := time.Now().Add(guestPatience); s.guests.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	if s.server != nil {
		s.server.Stop()
	}
}

// tidy leaves alone a folder that holds anything else, which Mkdir then reports.
func (s *Share) tidy() {
	_ = os.Remove(s.socket)
	_ = os.Remove(filepath.Dir(s.socket))
}

func (s *Share) admit(conn net.Conn) net.Conn {
	s.guests.Add(1)
	return guestConn{conn, sync.OnceFunc(func() { s.guests.Add(-1) })}
}

// guestListener counts the open connections, of which one has been accepted already.
type guestListener struct {
	net.Listener
	share *Share
	first net.Conn
}

func (l *guestListener) Accept() (net.Conn, error) {
	if first := l.first; first != nil {
		l.first = nil
		return first, nil
	}
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return l.share.admit(conn), nil
}

type guestConn struct {
	net.Conn
	leave func()
}

func (c guestConn) Close() error {
	c.leave()
	return c.Conn.Close()
}
