package kafka

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/starload/starload/plugins/kafka/cluster"
	"github.com/starload/starload/sdk"
)

// member is a worker's place in its consumer group.
type member struct {
	*source
	group    string
	clientID string
	consumer *kafka.ConsumerGroup
	terms    chan *term
	failed   chan error // for good

	stop    context.CancelFunc
	running sync.WaitGroup

	mu         sync.Mutex
	generation *kafka.Generation // the latest, or nil
	unmirrored map[int32]position
}

// term is a generation's partitions. The group waits for released before it goes on to the next.
type term struct {
	partitions []int32
	ended      <-chan struct{}
	released   chan struct{}
}

// clientIDFormat holds a random part, the process id and the host. The random part comes first because members are
// dealt partitions in order, and one worker should not be first in every stream's group.
const clientIDFormat = "starload-%8s-%d@%s"

// join starts to join the group, and reports whether it was empty.
func (s *source) join(ctx context.Context, group string) (m *member, alone bool, err error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, false, err
	}
	m = &member{
		source: s, group: group, clientID: fmt.Sprintf(clientIDFormat, rand.Text()[:8], os.Getpid(), host),
		terms: make(chan *term), failed: make(chan error, 1), unmirrored: map[int32]position{},
	}
	others, err := m.evict(ctx, func(clientID string) bool { return isPredecessor(clientID, host) })
	if err != nil && !sdk.IsRetry(err) { // a group that cannot be reached has no members that count
		return nil, false, err
	}
	life, stop := context.WithCancel(context.Background())
	m.consumer, err = kafka.NewConsumerGroup(kafka.ConsumerGroupConfig{
		ID: group, Brokers: s.cluster.Brokers, Topics: []string{s.Topic}, Dialer: s.cluster.Dialer(life, m.clientID),
		GroupBalancers: []kafka.GroupBalancer{kafka.RoundRobinGroupBalancer{}}, SessionTimeout: s.SessionTimeout,
		HeartbeatInterval: min(time.Second, s.SessionTimeout/3), JoinGroupBackoff: time.Second,
	})
	if m.stop = stop; err != nil {
		stop()
		return nil, false, err
	}
	s.env.Log.Info("reading", "topic", s.Topic, "group", group)
	m.running.Go(func() { m.attend(life) })
	m.running.Go(func() { m.keepMirroring(life) })
	return m, others == 0, nil
}

// isPredecessor reports whether a member was a worker on this host that has died, or an earlier try of this one. A
// restarted container has its old host name and process id. A mistake costs a live member no more than a rebalance.
func isPredecessor(clientID, thisHost string) bool {
	var random, host string
	var pid int
	if _, err := fmt.Sscanf(clientID, clientIDFormat, &random, &pid, &host); err != nil || host != thisHost || pid <= 0 {
		return false
	}
	process, err := os.FindProcess(pid)
	if err != nil {
		return true
	}
	defer process.Release() //nolint:errcheck // it only frees a handle
	return pid == os.Getpid() || errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// attend turns generations into terms.
func (m *member) attend(ctx context.Context) {
	for {
		generation, err := m.consumer.Next(ctx)
		if ctx.Err() != nil {
			return
		}
		if err = m.cluster.Explain(err); sdk.IsRetry(err) {
			m.env.Log.Debug("joining the group again", "error", err)
			continue
		} else if err != nil {
			m.failed <- fmt.Errorf("group %s: %w", m.group, err)
			return
		}
		m.mu.Lock()
		m.generation = generation
		m.mu.Unlock()
		generation.Start(func(current context.Context) {
			t := &term{ended: current.Done(), released: make(chan struct{})}
			for _, assigned := range generation.Assignments[m.Topic] {
				t.partitions = append(t.partitions, int32(assigned.ID))
			}
			slices.Sort(t.partitions)
			select {
			case m.terms <- t:
			case <-t.ended:
				return
			case <-ctx.Done():
			}
			select {
			case <-t.released:
			case <-ctx.Done():
			}
		})
	}
}

// leave mirrors the last commits and leaves the group, as far as a short wait allows. It cuts the consumer's
// connections first, because closing it would wait for a join that the broker is holding back.
func (m *member) leave() {
	m.stop()
	_ = m.consumer.Close() // it never fails
	m.running.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	unmirrored := m.flush(ctx)
	others, err := m.evict(ctx, func(clientID string) bool { return clientID == m.clientID })
	if m.generation = nil; unmirrored != nil && err == nil && others == 0 {
		unmirrored = m.flush(ctx) // an empty group takes offsets from anyone
	}
	if err = errors.Join(err, unmirrored); err != nil {
		m.env.Log.Debug("the group may not know that this worker has left, or how far it came", "error", err)
	}
}

func (m *member) coordinator(ctx context.Context) (int32, error) {
	req := kmsg.NewPtrFindCoordinatorRequest()
	req.CoordinatorKey = m.group
	response, err := cluster.Ask[*kmsg.FindCoordinatorResponse](ctx, m.cluster, cluster.AnyBroker, req)
	if err != nil {
		return 0, err
	}
	return response.NodeID, m.cluster.Check(response.ErrorCode)
}

// evict removes members without waiting for their sessions to end, and counts the others.
func (m *member) evict(ctx context.Context, unwanted func(clientID string) bool) (others int, err error) {
	coordinator, err := m.coordinator(ctx)
	if err != nil {
		return 0, err
	}
	described, err := cluster.Ask[*kmsg.DescribeGroupsResponse](ctx, m.cluster, coordinator, &kmsg.DescribeGroupsRequest{Groups: []string{m.group}})
	if err != nil || len(described.Groups) == 0 {
		return 0, err
	}
	for _, other := range described.Groups[0].Members {
		if !unwanted(other.ClientID) {
			others++
			continue
		}
		req := &kmsg.LeaveGroupRequest{Group: m.group, MemberID: other.MemberID, Members: []kmsg.LeaveGroupRequestMember{{MemberID: other.MemberID}}}
		if _, err := cluster.Ask[*kmsg.LeaveGroupResponse](ctx, m.cluster, coordinator, req); err != nil {
			return others, err
		}
	}
	return others, m.cluster.Check(described.Groups[0].ErrorCode)
}
