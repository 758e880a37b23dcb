package cluster

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/starload/starload/plugins/format"
)

// AnyBroker stands for whichever broker answers first.
const AnyBroker = -1

// spoken is the range of versions of each request that this package's callers fill in and understand.
var spoken = map[kmsg.Key][2]int16{
	kmsg.Metadata: {4, 12}, kmsg.ListOffsets: {2, 7}, kmsg.Fetch: {4, 13}, kmsg.Produce: {3, 9},
	kmsg.FindCoordinator: {1, 3}, kmsg.DescribeGroups: {0, 5}, kmsg.LeaveGroup: {0, 4}, kmsg.OffsetCommit: {2, 8},
}

// Ask sends a request to a broker, in the newest version that both sides know. R is its response's type.
// The error is [Cluster.Explain]ed. Error codes inside the response are the caller's to check.
func Ask[R kmsg.Response](ctx context.Context, c *Cluster, broker int32, req kmsg.Request) (R, error) {
	limited, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	reply, err := c.Transport.RoundTrip(limited, kafka.TCP(c.Brokers...), &exchange{cluster: c, broker: broker, request: req})
	if err != nil {
		var none R
		if ctx.Err() != nil {
			return none, ctx.Err()
		} else if errors.Is(err, context.DeadlineExceeded) {
			err = errors.New("the broker does not answer")
		}
		return none, c.Explain(err)
	}
	return reply.(*exchange).response.(R), nil
}

// Check returns the [Cluster.Explain]ed error of a code, or nil for zero.
func (c *Cluster) Check(code int16) error {
	if code == 0 {
		return nil
	}
	return c.Explain(kafka.Error(code))
}

// exchange is a request that kafka-go hands a routed and authenticated connection.
type exchange struct {
	cluster  *Cluster
	broker   int32
	request  kmsg.Request
	response kmsg.Response
}

func (e *exchange) ApiKey() protocol.ApiKey { return protocol.ApiKey(e.request.Key()) } //nolint:revive // kafka-go's name

func (e *exchange) Required(map[protocol.ApiKey]int16) bool { return true }

func (e *exchange) Broker(protocol.Cluster) (protocol.Broker, error) {
	return protocol.Broker{ID: e.broker}, nil
}

func (e *exchange) RawExchange(conn io.ReadWriter) (_ protocol.Message, err error) {
	// The versions that kafka-go offers stop at those that it can encode itself.
	address := conn.(net.Conn).RemoteAddr().String()
	versions, known := e.cluster.versions.Load(address)
	if !known {
		if versions, err = roundTrip(conn, kmsg.NewPtrApiVersionsRequest()); err != nil {
			return nil, err
		}
		e.cluster.versions.Store(address, versions)
	}
	key := kmsg.Key(e.request.Key())
	offered := versions.(*kmsg.ApiVersionsResponse).ApiKeys
	i := slices.IndexFunc(offered, func(k kmsg.ApiVersionsResponseApiKey) bool { return k.ApiKey == key.Int16() })
	if i < 0 || offered[i].MaxVersion < spoken[key][0] || offered[i].MinVersion > spoken[key][1] {
		return nil, fmt.Errorf("%s: %w", key.Name(), kafka.UnsupportedVersion)
	}
	e.request.SetVersion(min(offered[i].MaxVersion, spoken[key][1]))
	e.response, err = roundTrip(conn, e.request)
	return e, err
}

var formatter = kmsg.NewRequestFormatter(kmsg.FormatterClientID("starload"))

// roundTrip has the connection to itself, so one correlation id serves for all requests.
func roundTrip(conn io.ReadWriter, req kmsg.Request) (kmsg.Response, error) {
	if _, err := conn.Write(formatter.AppendRequest(nil, req, 0)); err != nil {
		return nil, err
	}
	var header [8]byte // the size, and the correlation id
	if _, err := io.ReadFull(conn, header[:]); err != nil {
		return nil, err
	}
	size := int(binary.BigEndian.Uint32(header[:])) - 4
	if size <= 0 || size > format.MaxUnpacked {
		return nil, fmt.Errorf("the broker sent a response of %d bytes", size)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(conn, body); err != nil {
		return nil, err
	}
	if req.IsFlexible() {
		if body[0] != 0 {
			return nil, errors.New("the broker's response has tags in its header, which no version defines")
		}
		body = body[1:]
	}
	response := req.ResponseKind()
	return response, response.ReadFrom(body)
}
