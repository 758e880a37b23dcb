// Package wire is the protocol between the engine and a plugin in a child process. The contract is plugin.proto,
// from which the script generate makes this package's messages and those of the Python SDK. A plugin's author needs
// none of it: sdk.Serve speaks it.
package wire

//go:generate ./generate

import (
	"context"
	"time"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/starload/starload/sdk/column"
)

// Handshake is what the engine and a plugin must agree on before they connect.
var Handshake = plugin.HandshakeConfig{ProtocolVersion: 1, MagicCookieKey: "STARLOAD_PLUGIN", MagicCookieValue: "star-schema"}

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
