package wire

import (
	"bytes"
	"encoding/binary"

	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// codec writes and reads plain protobuf, but spares the field arrow its copies: gRPC is handed the arrays' own
// buffers, and what arrives is copied once, into the memory that the new arrays keep.
type codec struct{}

// carrier is a message with the field arrow.
type carrier interface{ GetArrow() [][]byte }

const arrowField protowire.Number = 1

func (codec) Name() string { return "proto" }

func (codec) Marshal(v any) (mem.BufferSlice, error) {
	var out mem.BufferSlice
	message := v.(proto.Message)
	if c, ok := v.(carrier); ok && len(c.GetArrow()) > 0 {
		out = make(mem.BufferSlice, 1, len(c.GetArrow())+2)
		size := 0
		for _, part := range c.GetArrow() {
			out, size = append(out, mem.SliceBuffer(part)), size+len(part)
		}
		out[0] = mem.SliceBuffer(protowire.AppendVarint(protowire.AppendTag(nil, arrowField, protowire.BytesType), uint64(size)))
		message = withoutArrow(message.ProtoReflect())
	}
	rest, err := proto.Marshal(message)
	return append(out, mem.SliceBuffer(rest)), err
}

func withoutArrow(m protoreflect.Message) proto.Message {
	rest := m.New()
	for field, value := range m.Range {
		if field.Number() != arrowField {
			rest.Set(field, value)
		}
	}
	return rest.Interface()
}

func (codec) Unmarshal(data mem.BufferSlice, v any) error {
	message := v.(proto.Message)
	start, end, ok := leadingArrow(data)
	if _, carries := v.(carrier); !carries || !ok {
		return proto.Unmarshal(data.Materialize(), message)
	}
	proto.Reset(message)
	m := message.ProtoReflect()
	m.Mutable(m.Descriptor().Fields().ByNumber(arrowField)).List().Append(protoreflect.ValueOfBytes(cut(data, start, end)))
	return proto.UnmarshalOptions{Merge: true}.Unmarshal(cut(data, end, data.Len()), message)
}

// leadingArrow finds the value of the field arrow if it comes first, which is where every encoder puts it.
func leadingArrow(data mem.BufferSlice) (start, end int, ok bool) {
	head := cut(data, 0, 1+binary.MaxVarintLen64)
	number, kind, tag := protowire.ConsumeTag(head)
	if tag < 0 || number != arrowField || kind != protowire.BytesType {
		return 0, 0, false
	}
	size, n := protowire.ConsumeVarint(head[tag:])
	start = tag + n
	return start, start + int(size), n > 0 && size <= uint64(data.Len()-start)
}

// cut copies a range of data into new, and so aligned, memory. Unlike make, bytes.Join does not clear it first.
func cut(data mem.BufferSlice, start, end int) []byte {
	var parts [][]byte
	for _, buffer := range data {
		if end <= 0 {
			break
		}
		b := buffer.ReadOnlyData()
		if start < len(b) {
			parts = append(parts, b[max(start, 0):min(end, len(b))])
		}
		start, end = start-len(b), end-len(b)
	}
	return bytes.Join(parts, nil)
}
