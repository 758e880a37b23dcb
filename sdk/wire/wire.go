// Package wire is the protocol between the engine and a plugin in a child process. The contract is plugin.proto,
// from which the script generate makes this package's messages and those of the Python SDK. A plugin's author needs
// none of it: sdk.Serve speaks it.
package wire

//go:generate ./generate

import (
	"context"
	"math"
	"time"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"

	"github.com/starload/starload/sdk/column"
)

// Handshake is what the engine and a plugin must agree on before they connect.
var Handshake = plugin.HandshakeConfig{ProtocolVersion: 1, MagicCookieKey: "STARLOAD_PLUGIN", MagicCookieValue: "star-schema"}

const (
	// streamWindow bounds the bytes that wait on one stream, beyond the message being read. It is fixed, because
	// gRPC's own estimate of a good window grows when the reader is slow.
	streamWindow = 8 << 20
	connWindow   = 64 << 20
	ioBuffer     = 256 << 10
)

// NewServer returns the gRPC server of a plugin. It drops an engine that has frozen, and with it that engine's
// transactions and locks.
func NewServer(options []grpc.ServerOption) *grpc.Server {
	return grpc.NewServer(append(options,
		grpc.ForceServerCodecV2(codec{}), grpc.MaxRecvMsgSize(math.MaxInt32),
		grpc.StaticStreamWindowSize(streamWindow), grpc.StaticConnWindowSize(connWindow),
		grpc.ReadBufferSize(ioBuffer), grpc.WriteBufferSize(ioBuffer),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 10 * time.Second, Timeout: 20 * time.Second}),
	)...)
}

// DialOptions returns the options of the engine's connection to a plugin.
func DialOptions() []grpc.DialOption {
	return []grpc.DialOption{
		grpc.WithDefaultCallOptions(grpc.ForceCodecV2(codec{})), grpc.WithDisableRetry(),
		grpc.WithStaticStreamWindowSize(streamWindow), grpc.WithStaticConnWindowSize(connWindow),
		grpc.WithReadBufferSize(ioBuffer), grpc.WithWriteBufferSize(ioBuffer),
	}
}

// Services returns what go-plugin serves. Describe, not go-plugin, tells the kinds apart, so it is one entry.
func Services(register func(*grpc.Server)) plugin.PluginSet {
	return plugin.PluginSet{"starload": &services{register: register}}
}

type services struct {
	plugin.NetRPCUnsupportedPlugin
	register func(*grpc.Server)
}

func (s *services) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	s.register(server)
	return nil
}

func (*services) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}

// NewField returns the message for a column.
func NewField(f column.Field) *Field { return &Field{Name: f.Name, Type: f.Type.String()} }

// Column is the inverse of [NewField].
func (f *Field) Column() (column.Field, error) {
	t, err := column.ParseType(f.GetType())
	return column.Field{Name: f.GetName(), Type: t}, err
}

// Micros returns an optional time as it crosses: nil for the zero time.
func Micros(t time.Time) *int64 {
	if t.IsZero() {
		return nil
	}
	return new(t.UnixMicro())
}

// Time is the inverse of [Micros].
func Time(micros *int64) time.Time {
	if micros == nil {
		return time.Time{}
	}
	return time.UnixMicro(*micros).UTC()
}
