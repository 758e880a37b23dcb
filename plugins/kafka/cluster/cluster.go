// Package cluster connects the Kafka source and sink to a topic. kafka-go dials, logs in, pools and routes. Requests go
// through it as raw bytes, in franz-go's encoding, because its own lacks topic ids and loses what a reader of
// transactions and compacted topics needs.
package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/starload/starload/plugins/tlsconfig"
	"github.com/starload/starload/sdk"
)

// Timeout is how long a broker may take to answer.
const Timeout = 30 * time.Second

// Cluster is the connections to one topic's brokers. It is safe for concurrent use.
type Cluster struct {
	Brokers   []string
	Topic     string
	Transport *kafka.Transport

	hangUp   context.CancelFunc
	versions sync.Map // by a broker's address, its *kmsg.ApiVersionsResponse
}

// Open reads the certificates, and does not connect yet.
func (s Settings) Open(env sdk.Env) (*Cluster, error) {
	if s.TLS == nil && s.SASL != nil { // a password does not travel in the clear unasked
		s.TLS = &tlsconfig.TLS{Enabled: true}
	}
	config, err := s.TLS.Config(env)
	if err != nil {
		return nil, err
	}
	mechanism, err := s.SASL.mechanism()
	if err != nil {
		return nil, err
	}
	life, hangUp := context.WithCancel(context.Background())
	return &Cluster{Brokers: addresses(s.Brokers...), Topic: s.Topic, hangUp: hangUp, Transport: &kafka.Transport{
		Dial: dialFor(life), DialTimeout: 10 * time.Second, ClientID: "starload", TLS: config, SASL: mechanism, MetadataTopics: []string{s.Topic},
	}}, nil
}

// Close also cuts the requests that are still waiting for an answer.
func (c *Cluster) Close() error {
	c.hangUp()
	c.Transport.CloseIdleConnections()
	return nil
}

// Dialer returns a dialer with the transport's TLS and login, whose connections are cut when life ends.
func (c *Cluster) Dialer(life context.Context, clientID string) *kafka.Dialer {
	t := c.Transport
	return &kafka.Dialer{DialFunc: dialFor(life), Timeout: t.DialTimeout, ClientID: clientID, TLS: t.TLS, SASLMechanism: t.SASL}
}

func dialFor(life context.Context) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if err := life.Err(); err != nil {
			return nil, err
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(life, cancel)()
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return mortalConn{conn, context.AfterFunc(life, func() { _ = conn.Close() })}, nil
	}
}

type mortalConn struct {
	net.Conn
	spare func() bool
}

func (c mortalConn) Close() error {
	c.spare()
	return c.Conn.Close()
}

// Explain adds the likely cause to an error of the client or the brokers, and marks it for [sdk.Retry] unless waiting
// cannot mend it.
func (c *Cluster) Explain(err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("topic %s at %s: %w", c.Topic, strings.Join(c.Brokers, ","), err)
	code, _ := errors.AsType[kafka.Error](err)
	switch code {
	case kafka.SASLAuthenticationFailed, kafka.UnsupportedSASLMechanism, kafka.IllegalSASLState:
		return fmt.Errorf("%w; check sasl against the brokers' listener", err)
	case kafka.TopicAuthorizationFailed, kafka.ClusterAuthorizationFailed:
		return fmt.Errorf("%w; the user needs the topic's Read permission as a source, and Write as a sink", err)
	case kafka.GroupAuthorizationFailed:
		return fmt.Errorf("%w; let the user read the groups that begin with starload-, or set group to one that it may", err)
	case kafka.InvalidSessionTimeout:
		return fmt.Errorf("%w; set session_timeout within the brokers' limits", err)
	case kafka.InconsistentGroupProtocol:
		return fmt.Errorf("%w; another program uses the group, so set group to one of this stream's own", err)
	case kafka.MessageSizeTooLarge, kafka.RecordListTooLarge:
		return fmt.Errorf("%w; set max_message_bytes below the topic's max.message.bytes", err)
	case kafka.InvalidTopic, kafka.InvalidRecord, kafka.UnsupportedVersion, kafka.UnsupportedCompressionType:
		return err
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("%w; set tls.ca to the authority that signed the brokers' certificates, and check tls.server_name", err)
	}
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" { // as crypto/tls reports one
		err = fmt.Errorf("%w; check tls.cert and tls.key against what the brokers' listener trusts", err)
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) {
		err = fmt.Errorf("%w; the broker hung up, as it does when it stops, or when tls or sasl does not match its listener", err)
	}
	return sdk.Retry(err)
}
