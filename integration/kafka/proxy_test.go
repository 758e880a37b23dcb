package kafka_test

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// proxy stands before PostgreSQL, and interferes with the next transaction that adds facts.
type proxy struct {
	URL  string
	next atomic.Pointer[trap]
}

// trap is sprung once. It either holds a transaction up before its facts, or lets it commit and withholds the answer.
type trap struct {
	sprung  atomic.Bool
	release chan struct{} // nil to cut
}

var addsFacts = regexp.MustCompile(`(COPY|INSERT INTO) \S*"fact_`)

func newProxy(t *testing.T, database string) *proxy {
	address, err := url.Parse(database)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	server, query := address.Host, address.Query()
	query.Set("sslmode", "disable")
	address.Host, address.RawQuery = listener.Addr().String(), query.Encode()
	p := &proxy{URL: address.String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(t, client, server)
		}
	}()
	return p
}

func (p *proxy) cutAfterCommit() *trap { return p.set(new(trap)) }

func (p *proxy) holdBeforeFacts() *trap { return p.set(&trap{release: make(chan struct{})}) }

func (p *proxy) set(t *trap) *trap {
	p.next.Store(t)
	return t
}

func (p *proxy) serve(t *testing.T, client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	var cut atomic.Pointer[trap]
	go func() {
		defer server.Close()
		relay(server, client, func(request []byte) bool {
			if !addsFacts.Match(request) {
				return true
			}
			switch trap := p.next.Swap(nil); {
			case trap == nil:
			case trap.release == nil:
				cut.Store(trap)
			default:
				trap.sprung.Store(true)
				select {
				case <-trap.release:
				case <-t.Context().Done():
				}
			}
			return true
		})
	}()
	relay(client, server, func(answer []byte) bool {
		committed := cut.Load() != nil && bytes.Contains(answer, []byte("COMMIT\x00"))
		if committed {
			cut.Load().sprung.Store(true)
		}
		return !committed
	})
}

// relay copies until either side fails, or pass refuses what was read.
func relay(to io.Writer, from io.Reader, pass func([]byte) bool) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil || !pass(buffer[:n]) {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
