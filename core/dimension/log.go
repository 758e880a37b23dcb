package dimension

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/starload/starload/core/naturalkey"
	"github.com/starload/starload/core/schema"
	"github.com/starload/starload/sdk"
	"github.com/starload/starload/sdk/column"
)

// ofMembers picks the change log's entries for some members.
func ofMembers(ids []naturalkey.ID) sdk.Filter {
	members := column.NewBuilder(schema.LogMember.Type, len(ids))
	for _, id := range ids {
		id.AppendTo(members)
	}
	return sdk.Matching(column.Record([]column.Field{schema.LogMember}, members.Finish()))
}

// decodeLog reads a batch of the change log's fields.
func (m *Manager) decodeLog(batch arrow.RecordBatch) *changes {
	own := len(m.LogFields()) - len(m.Attributes)
	v := column.Views(batch.Columns()[:own])
	member, time, sequence, arrival, deleted, cells := v[0], v[1], v[2], v[3], v[4], v[6]
	out := &changes{
		list: make([]change, batch.NumRows()), values: batch.Columns()[own:], reasons: batch.Column(5),
		cells: make([][]cell, len(m.Attributes)),
	}
	for i := range out.list {
		out.list[i] = change{
			id: naturalkey.IDAt(member, i), time: time.Int(i), sequence: noSequence, arrival: arrival.Int(i),
			origin: logged, deleted: deleted.True(i),
		}
		if !sequence.IsNull(i) {
			out.list[i].sequence = sequence.Int(i)
		}
		states := cells.Bytes(i)
		for a, attribute := range m.Attributes {
			if attribute.Slot < len(states) {
				out.mark(a, i, cell(states[attribute.Slot]))
			} else {
				out.mark(a, i, unknown)
			}
		}
	}
	return out
}

// appendLog logs changes. Their order in the list is their order of arrival.
func (c *commit) appendLog(ctx context.Context, added *changes) error {
	if len(added.list) == 0 {
		return nil
	}
	fields := c.LogFields()
	b := make([]*column.Builder, len(fields)-len(c.Attributes))
	for i := range b {
		b[i] = column.NewBuilder(fields[i].Type, len(added.list))
	}
	member, time, sequence, arrival, deleted, cells := b[0], b[1], b[2], b[3], b[4], b[6]
	var states []byte
	for _, a := range c.Attributes {
		for len(states) <= a.Slot {
			states = append(states, byte(unknown))
		}
	}
	for i, ch := range added.list {
		ch.id.AppendTo(member)
		time.AppendInt(ch.time)
		if ch.sequence == noSequence {
			sequence.AppendNull()
		} else {
			sequence.AppendInt(ch.sequence)
		}
		arrival.AppendInt(c.head.Logged + int64(i))
		deleted.AppendBool(ch.deleted)
		for a := range c.Attributes {
			states[c.Attributes[a].Slot] = byte(added.cell(a, int32(i)))
		}
		cells.AppendBytes(states)
	}
	c.head.Logged += int64(len(added.list))
	columns := []arrow.Array{
		member.Finish(), time.Finish(), sequence.Finish(), arrival.Finish(), deleted.Finish(), added.reasons, cells.Finish(),
	}
	return c.tx.Append(ctx, c.Log, column.Record(fields, append(columns, added.values...)...))
}
