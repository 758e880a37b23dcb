package wire

import (
	"context"
	"math"
	"net"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
)

const (
	// streamWindow bounds the bytes that wait on one stream, beyond the message being read. It is fixed, because
	// gRPC's own estimate of a good window grows when the reader is slow.
	streamWindow = 8 << 20
	connWindow   = 64 << 20
	ioBuffer     = 256 << 10
	socketBuffer = 4 << 20 // or as much as the system allows
)

// NewServer returns the gRPC server of a plugin. It drops an engine that has frozen, and with it that engine's
// transactions and locks.
func NewServer(options []grpc.ServerOption) *grpc.Server {
	AddBallast()
	return grpc.NewServer(append(options,
		grpc.ForceServerCodecV2(codec{}), grpc.MaxRecvMsgSize(math.MaxInt32), grpc.Creds(roomySocket{insecure.NewCredentials()}),
		grpc.StaticStreamWindowSize(streamWindow), grpc.StaticConnWindowSize(connWindow),
		grpc.ReadBufferSize(ioBuffer), grpc.WriteBufferSize(ioBuffer),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 10 * time.Second, Timeout: 20 * time.Second}),
	)...)
}

// DialOptions returns the options of the engine's connection to a plugin.
func DialOptions() []grpc.DialOption {
	return []grpc.DialOption{
		grpc.WithDefaultCallOptions(grpc.ForceCodecV2(codec{})), grpc.WithDisableRetry(),
		grpc.WithTransportCredentials(roomySocket{insecure.NewCredentials()}),
		grpc.WithStaticStreamWindowSize(streamWindow), grpc.WithStaticConnWindowSize(connWindow),
		grpc.WithReadBufferSize(ioBuffer), grpc.WithWriteBufferSize(ioBuffer),
	}
}

// AddBallast readies a process, plugin or engine, that holds little and passes many batches on. It would otherwise
// collect garbage every few of them, and hand back to the system pages that the next one needs.
func AddBallast() { ballast() }

// ballast is never touched, so it takes no memory, but the collector counts it.
var ballast = sync.OnceValue(func() []byte { return make([]byte, 48<<20) })

// roomySocket lets a whole batch into the socket, so that the two sides do not wake each other for every piece of it.
// The handshake is the one place where gRPC shows a connection that go-plugin has made.
type roomySocket struct {
	credentials.TransportCredentials
}

func (r roomySocket) ServerHandshake(conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	return r.TransportCredentials.ServerHandshake(widen(conn))
}

func (r roomySocket) ClientHandshake(ctx context.Context, authority string, conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	return r.TransportCredentials.ClientHandshake(ctx, authority, widen(conn))
}

func (r roomySocket) Clone() credentials.TransportCredentials { return r }

func widen(conn net.Conn) net.Conn {
	if socket, ok := conn.(*net.UnixConn); ok {
		_ = socket.SetWriteBuffer(socketBuffer) // a small one is only slower
	}
	return conn
}
