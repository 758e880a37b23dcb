package sdk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	_ "time/tzdata" // the engine may know a zone that the machine does not

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/starload/starload/sdk/settings"
	"github.com/starload/starload/sdk/wire"
)

// Serve runs plugins for the engine that started this process, and never returns. It is all that main needs to do.
//
// The process holds one instance, and ends with it or with the engine. What it prints or logs goes to the engine's
// log. It ignores Ctrl-C and SIGTERM, because the engine still needs it in order to drain.
func Serve(plugins ...Plugin) {
	if os.Getenv(wire.Handshake.MagicCookieKey) != wire.Handshake.MagicCookieValue {
		fmt.Fprintf(os.Stderr, "This is a plugin, which starload runs. To see its settings:\n\n  starload plugins describe %s\n", os.Args[0])
		os.Exit(2)
	}
	// Unlike signal.Ignore, this is not passed on to programs that the plugin runs.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()

	stdout, stderr := os.Stdout, os.Stderr
	s := &server{plugins: plugins}
	s.connected = sync.OnceFunc(func() {
		os.Stdout, os.Stderr = stdout, stderr          // go-plugin's own, a gRPC stream, would lose a dying plugin's last words
		_ = os.Unsetenv(wire.Handshake.MagicCookieKey) // programs that the plugin runs are not plugins
	})
	slog.SetDefault(slog.New(slog.NewJSONHandler(stderr, &slog.HandlerOptions{Level: &s.level})))

	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: wire.Handshake,
		Plugins:         wire.Services(s.register),
		GRPCServer:      wire.NewServer,
		Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Error, Output: stderr, DisableTime: true}),
	})
	os.Exit(0)
}

type server struct {
	wire.UnimplementedPluginServer
	plugins   []Plugin
	level     slog.LevelVar
	connected func()

	mu       sync.RWMutex // calls hold it shared, so that Close waits for those that were cancelled
	instance any
}

func (s *server) register(g *grpc.Server) {
	wire.RegisterPluginServer(g, s)
	wire.RegisterSourceServer(g, &sourceServer{server: s})
	wire.RegisterSCDServer(g, scdServer{server: s})
	wire.RegisterKeyMapServer(g, &keyMapServer{server: s})
	wire.RegisterSinkServer(g, &sinkServer{server: s})
	wire.RegisterWarehouseServer(g, warehouseServer{server: s})
}

func (s *server) Describe(context.Context, *wire.Empty) (*wire.DescribeResponse, error) {
	s.connected()
	response := new(wire.DescribeResponse)
	for _, p := range s.plugins {
		specs, err := json.Marshal(p.Settings)
		if err != nil {
			return nil, err
		}
		response.Plugins = append(response.Plugins,
			&wire.Description{Kind: string(p.Kind), Name: p.Name, Summary: p.Summary, Settings: string(specs)})
	}
	return response, nil
}

func (s *server) Inspect(_ context.Context, block *wire.Block) (*wire.InspectResponse, error) {
	p, values, err := s.find(block)
	if err != nil {
		return nil, err
	}
	traits, problems := p.Inspect(values)
	response := &wire.InspectResponse{
		Partitioned: traits.Partitioned, DistinctPositions: traits.DistinctPositions, Changelog: traits.Changelog, Gauged: traits.Gauged,
	}
	for _, problem := range problems {
		response.Problems = append(response.Problems, &wire.Problem{Path: problem.Path, Message: validText(problem.Message)})
	}
	return response, nil
}

func (s *server) Open(ctx context.Context, req *wire.OpenRequest) (*wire.OpenResponse, error) {
	p, values, err := s.find(req.Block)
	if err != nil {
		return nil, err
	}
	if req.Debug {
		s.level.Set(slog.LevelDebug)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	instance, err := p.Open(ctx, Env{Pipeline: req.Pipeline, Stream: req.Stream, Dir: req.Dir, Log: slog.Default(), DryRun: req.DryRun}, values)
	if err != nil {
		return &wire.OpenResponse{Error: wireError(err)}, nil
	}
	s.instance = instance
	_, acknowledger := instance.(Acknowledger)
	_, publisher := instance.(Publisher)
	_, kept := instance.(KeptKeyMap)
	return &wire.OpenResponse{Acknowledger: acknowledger, Publisher: publisher, Kept: kept}, nil
}

func (s *server) Close(context.Context, *wire.Empty) (*wire.Outcome, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	instance := s.instance
	s.instance = nil
	return outcome(Close(instance)), nil
}

func (s *server) find(block *wire.Block) (Plugin, settings.Values, error) {
	for _, p := range s.plugins {
		if string(p.Kind) == block.GetKind() && p.Name == block.GetName() {
			var values settings.Values
			err := json.Unmarshal([]byte(block.GetSettings()), &values)
			return p, values, err
		}
	}
	return Plugin{}, nil, status.Errorf(codes.NotFound, "no %s plugin is named %q", block.GetKind(), block.GetName())
}

// with calls the open instance, which must keep the contract T.
func with[T any](s *server, call func(T) error) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	instance, ok := s.instance.(T)
	if !ok {
		return errors.New("no plugin that takes this call is open")
	}
	return call(instance)
}

// answer serves a stream on which each request has one response.
func answer[Req, Resp any](stream grpc.BidiStreamingServer[Req, Resp], respond func(context.Context, *Req) *Resp) error {
	for {
		req, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := stream.Send(respond(stream.Context(), req)); err != nil {
			return err
		}
	}
}

func outcome(err error) *wire.Outcome { return &wire.Outcome{Error: wireError(err)} }

func wireError(err error) *wire.Error {
	if err == nil {
		return nil
	}
	if rejected, ok := errors.AsType[*RejectedRows](err); ok {
		e := &wire.Error{Severity: wire.Error_REJECT, Message: validText(rejected.Reason)}
		for _, row := range rejected.Rows {
			e.Rows = append(e.Rows, int64(row))
		}
		return e
	}
	e := &wire.Error{Message: validText(err.Error())}
	if IsRetry(err) {
		e.Severity = wire.Error_RETRY
	}
	if held, ok := errors.AsType[*HeldError](err); ok {
		e.Holder = validText(held.Socket)
	}
	return e
}

// validText fits text for people into a protobuf string, which must be UTF-8.
func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
