package kafka

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/starload/starload/plugins/kafka/cluster"
	"github.com/starload/starload/sdk"
)

// A topic's positions are stored as
//
//	TOPIC/PARTITION   the next offset to read, a space, and the topic's id
//	TOPIC/group       the consumer group that was made up for this stream
//
// The group's name lives with the offsets so that exactly the workers that share those share it.

type position struct {
	offset  int64
	topicID string
}

func (s *source) origin(partition int32) string { return s.Topic + "/" + strconv.Itoa(int(partition)) }

// positionsOf picks this topic's partitions.
func (s *source) positionsOf(stored sdk.Positions) map[int32]position {
	positions := map[int32]position{}
	for key, value := range stored {
		topic, name, _ := strings.Cut(key, "/")
		digits, id, _ := strings.Cut(value, " ")
		partition, notPartition := strconv.ParseInt(name, 10, 32)
		if offset, err := strconv.ParseInt(digits, 10, 64); topic == s.Topic && notPartition == nil && err == nil {
			positions[int32(partition)] = position{offset, id}
		}
	}
	return positions
}

// positions returns where some partitions stand.
func (r *reader) positions(partitions []int32) map[int32]position {
	positions := map[int32]position{}
	for _, p := range partitions {
		positions[p] = position{offset: r.next[p]}
	}
	return positions
}

// idOf spells a topic's id as Kafka's tools do, or is empty if the brokers give none.
func idOf(topic cluster.Topic) string {
	if topic.ID == [16]byte{} {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString(topic.ID[:])
}

// move sets a partition's position, for the next checkpoint.
func (r *reader) move(partition int32, offset int64) {
	r.next[partition], r.moved[r.origin(partition)] = offset, strings.TrimSpace(fmt.Sprint(offset, " ", idOf(r.topic)))
}

// survey learns afresh, between loads, where each partition starts, stands and ends. It asks in that order, so that
// another worker's progress meanwhile cannot look like a loss.
func (r *reader) survey(ctx context.Context) (err error) {
	if r.topic, err = r.cluster.Describe(ctx, false); err != nil {
		return err
	}
	if r.starts, err = r.cluster.Offsets(ctx, r.topic, cluster.Start); err != nil {
		return err
	}
	stored, err := r.out.Positions(ctx)
	if err != nil {
		return err
	}
	if r.ends, err = r.cluster.Offsets(ctx, r.topic, cluster.End); err != nil {
		return err
	}
	if r.group = r.Group; r.group == "" {
		r.nameGroup(stored)
	}
	if err := r.place(r.positionsOf(stored)); err != nil {
		return err
	}
	if err := r.checkBounds(); err != nil {
		return err
	}
	return r.checkpoint(ctx)
}

func (r *reader) nameGroup(stored sdk.Positions) {
	key := r.Topic + "/group"
	if r.group = stored[key]; r.group == "" {
		r.group = fmt.Sprintf("starload-%s-%s-%s", r.env.Pipeline, r.env.Stream, strings.ToLower(rand.Text()[:8]))
		r.moved[key] = r.group
	}
}

// place sets the next offsets. A new stream stores them all at once, even those of empty partitions, so that it can
// later tell a loss from a beginning. A partition that was added since is read from offset 0.
func (r *reader) place(stored map[int32]position) error {
	r.next = make([]int64, len(r.starts))
	beginning := r.starts
	if len(stored) == 0 && r.Start == "latest" {
		beginning = r.ends
	}
	id := idOf(r.topic)
	for _, partition := range slices.Sorted(maps.Keys(stored)) {
		was := stored[partition]
		if was.topicID != id && was.topicID != "" && id != "" {
			if err := r.lose(fmt.Sprintf("topic %s is not the one that this stream has read: its id is %s instead of %s, so it was "+
				"deleted and created anew, or brokers names another cluster (two sources for topics of one name each need a `name`)",
				r.Topic, id, was.topicID), "read this one from its start, on top of what is loaded"); err != nil {
				return err
			}
			for partition := range stored {
				r.moved[r.origin(partition)] = ""
			}
			stored = nil
			break
		}
		if int(partition) < len(r.next) {
			r.next[partition] = was.offset
		}
	}
	for partition := 0; len(stored) == 0 && partition < len(beginning); partition++ {
		r.move(int32(partition), beginning[partition])
	}
	return nil
}

// checkBounds finds the partitions whose next offset is no longer in the log.
func (r *reader) checkBounds() error {
	var gone []string
	resume := map[int32]int64{}
	for _, p := range r.topic.Partitions() {
		switch next := r.next[p]; {
		case next < r.starts[p]:
			resume[p] = r.starts[p]
			gone = append(gone, fmt.Sprintf("offsets %d to %d of %s were deleted before they were loaded", next, r.starts[p]-1, r.origin(p)))
		case next > r.ends[p]:
			if resume[p] = r.ends[p]; idOf(r.topic) == "" { // most likely, it is a new topic
				resume[p] = r.starts[p]
			}
			gone = append(gone, fmt.Sprintf("%s ends at offset %d, before the %d that is loaded, so the brokers have lost messages", r.origin(p), r.ends[p], next))
		}
	}
	if gone == nil {
		return nil
	}
	if err := r.lose(strings.Join(gone, "; "), "go on with what is left"); err != nil {
		return err
	}
	for p, offset := range resume {
		r.move(p, offset)
	}
	return nil
}

// lose stops the stream, unless it has been told to go on.
func (r *reader) lose(what, remedy string) error {
	if r.OnLoss != "continue" {
		return fmt.Errorf("%s. To %s, run once with on_loss: continue on this source", what, remedy)
	}
	r.env.Log.Warn("going on after a loss, as on_loss says", "loss", what)
	return nil
}
