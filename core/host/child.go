package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/wire"
)

const (
	// timeoutVariable sets how long a call may go unanswered. The other limits are never longer than that one.
	timeoutVariable = "STARLOAD_PLUGIN_TIMEOUT"

	callLimit   = 10 * time.Minute
	startLimit  = time.Minute
	closeLimit  = 10 * time.Second
	freezeLimit = 15 * time.Second
	heartbeats  = 5 // within freezeLimit; they are counted, so that time during which the engine was stopped is not
	exitLimit   = 2 * time.Second
)

// child is a running plugin process, and the connection to it.
type child struct {
	name      string // in errors
	program   *program
	limit     time.Duration
	journal   *journal
	process   *process
	client    *plugin.Client
	conn      *grpc.ClientConn
	described []*wire.Description

	life     context.Context // its cause says what went wrong first
	end      context.CancelCauseFunc
	stopping sync.Once
}

func startChild(ctx context.Context, p *program, name string) (*child, error) {
	limit := callLimit
	if text := os.Getenv(timeoutVariable); text != "" {
		if limit, _ = time.ParseDuration(text); limit <= 0 {
			return nil, fmt.Errorf("%s is %q; write a duration, such as 30m", timeoutVariable, text)
		}
	}
	cmd, err := p.newCommand()
	if err != nil {
		return nil, err
	}
	c := &child{name: name, program: p, limit: limit, journal: &journal{log: p.catalog.log.With("plugin", filepath.Base(cmd.Path))}}
	c.life, c.end = context.WithCancelCause(context.Background())
	c.process = &process{cmd: cmd, journal: c.journal, exited: make(chan struct{})}
	c.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  wire.Handshake,
		Plugins:          wire.Services(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		GRPCDialOptions:  wire.DialOptions(),
		SkipHostEnv:      true,
		StartTimeout:     2 * startLimit, // ours comes first
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: wire.SocketRoot()},
		Logger:           hclog.NewNullLogger(),
		SyncStdout:       &lines{each: c.journal.add},
		SyncStderr:       &lines{each: c.journal.add},
		RunnerFunc: func(_ hclog.Logger, spec *exec.Cmd, socketDir string) (runner.Runner, error) {
			cmd.Env, c.process.socketDir = append(cmd.Env, spec.Env...), socketDir
			return supervised{c.process, c}, nil
		},
	})
	if err := c.connect(ctx); err != nil {
		c.stop()
		return nil, err
	}
	go c.heartbeat()
	return c, nil
}

// supervised ties a process to its child's life, from the moment that it has started.
type supervised struct {
	*process
	child *child
}

func (s supervised) Start(ctx context.Context) error {
	if err := s.process.Start(ctx); err != nil {
		return err
	}
	go func() {
		select {
		case <-s.exited:
			s.child.end(fmt.Errorf("crashed (%s)", s.cmd.ProcessState))
		case <-s.child.life.Done():
			_ = s.Kill(ctx)
		}
	}()
	return nil
}

func (c *child) connect(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { c.end(ctx.Err()) })()
	defer c.within(startLimit, "start")()
	// Once connected, the socket needs no name: nobody else can then reach it, and a crash leaves nothing behind.
	defer func() { _ = os.RemoveAll(c.process.socketDir) }()

	_, err := c.client.Start()
	switch version := c.process.version.Load(); {
	case err == nil:
	case c.process.cmd.Process == nil:
		return c.explain(fmt.Errorf("cannot be run: %w", err))
	case version == 0:
		return c.broken(ctx, status.Error(codes.Unavailable, "no handshake"))
	case version != int64(wire.Handshake.ProtocolVersion):
		return c.explain(fmt.Errorf("speaks version %d of the protocol, and this starload version %d; rebuild it with the matching SDK",
			version, wire.Handshake.ProtocolVersion))
	default:
		return c.explain(fmt.Errorf("gave a wrong handshake: %w", err))
	}
	client, err := c.client.Client()
	if err != nil {
		return c.broken(ctx, err)
	}
	c.conn = client.(*plugin.GRPCClient).Conn
	described, err := wire.NewPluginClient(c.conn).Describe(ctx, &wire.Empty{})
	if err != nil {
		return c.broken(ctx, err)
	}
	c.described = described.Plugins
	return nil
}

// heartbeat ends a child that is frozen, or whose connection is gone. Any answer is a sign of life.
func (c *child) heartbeat() {
	limit := min(c.limit, freezeLimit)
	health, missed := grpc_health_v1.NewHealthClient(c.conn), 0
	for missed < heartbeats && c.life.Err() == nil {
		beat, cancel := context.WithTimeout(c.life, limit/heartbeats)
		_, err := health.Check(beat, &grpc_health_v1.HealthCheckRequest{Service: plugin.GRPCServiceName})
		if missed++; status.Code(err) != codes.DeadlineExceeded && status.Code(err) != codes.Unavailable {
			missed = 0
		}
		<-beat.Done()
		cancel()
	}
	c.end(fmt.Errorf("hung: it gave no sign of life for %s", limit))
}

// within kills the child unless the function that it returns is called in time.
func (c *child) within(limit time.Duration, action string) (done func() bool) {
	limit = min(limit, c.limit)
	return time.AfterFunc(limit, func() { c.end(fmt.Errorf("hung: it did not %s within %s", action, limit)) }).Stop
}

// answers is [child.within] for a call.
func (c *child) answers(call string) (done func() bool) { return c.within(c.limit, "answer "+call) }

// broken returns the error for a call that failed in transport.
func (c *child) broken(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < 10*time.Millisecond {
		return context.DeadlineExceeded // gRPC passes the deadline on, and the child noticed first
	}
	s := status.Convert(err)
	switch s.Code() {
	case codes.Unimplemented, codes.NotFound, codes.ResourceExhausted:
		return c.explain(fmt.Errorf("cannot take a call: %s", s.Message()))
	case codes.Canceled:
		if c.life.Err() == nil {
			return c.explain(errors.New("was closed during a call"))
		}
	case codes.Unavailable:
		select { // its exit status says more than a lost connection does
		case <-c.life.Done():
		case <-time.After(exitLimit):
		}
	}
	return c.fail(fmt.Errorf("broke off a call: %s", s.Message()))
}

// fail kills the child for something that a new one may not do.
func (c *child) fail(cause error) error {
	c.end(cause)
	<-c.process.exited
	return sdk.Retry(c.explain(context.Cause(c.life)))
}

// explain makes an error of what the child did.
func (c *child) explain(what error) error {
	return errors.New(c.journal.redact(fmt.Sprintf("the %s %s", c.name, what)) + c.journal.tail())
}

// reported returns the error that the child sent as data, if any.
func (c *child) reported(e *wire.Error) error {
	if e == nil {
		return nil
	}
	message := c.journal.redact(storable(e.Message))
	if !c.program.builtin {
		message = c.name + ": " + message
	}
	return errorOf(e, message)
}

// errorOf returns an error of the kind that came over the wire.
func errorOf(e *wire.Error, message string) error {
	switch {
	case e.Holder != "":
		return &sdk.HeldError{Socket: e.Holder, Err: errors.New(message)}
	case e.Severity == wire.Error_RETRY:
		return sdk.Retry(errors.New(message))
	}
	return errors.New(message)
}

// Close closes the child's instance and ends the process. That a child has already failed is no news.
func (c *child) Close() error { return c.closeWithin(closeLimit) }

func (c *child) closeWithin(limit time.Duration) error {
	defer c.stop()
	if c.life.Err() != nil {
		return nil
	}
	defer c.within(limit, "close")()
	_, err := call(context.Background(), c, "Close", wire.NewPluginClient(c.conn).Close, &wire.Empty{})
	return err
}

// stop returns once the process is gone. go-plugin's Kill comes last, because it waits for ever on a frozen one.
func (c *child) stop() {
	c.stopping.Do(func() {
		if c.process.cmd.Process != nil {
			_ = c.process.lifeline.Close()
			if c.conn != nil {
				c.process.exitsWithin(exitLimit)
			}
			c.end(errors.New("was closed"))
			<-c.process.exited
		}
		c.client.Kill()
		c.program.catalog.forget(c)
	})
}
