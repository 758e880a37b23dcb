package parquet

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/starload/starload/sdk/column"
)

// codec compresses pages.
type codec struct {
	name   meta.CompressionCodec
	encode func(dst, src []byte) ([]byte, error)
}

var (
	fastZstd   = codec{meta.Zstd, (&zstd.Codec{Level: zstd.SpeedFastest}).Encode}
	fastSnappy = codec{meta.Snappy, func(dst, src []byte) ([]byte, error) { return s2.EncodeSnappy(dst[:cap(dst)], src), nil }}
)

// columnWriter turns the vectors of a row group into a column chunk: one data page, after a dictionary if that pays.
type columnWriter struct {
	column.Field
	stored     pq.Type
	encoding   encoding.Encoding // where no dictionary is used
	codec      codec
	dictionary pq.Dictionary
	held       []*column.Vector
	pages      []byte // of the last chunk
}

// scratch is the memory that encoding a chunk needs.
type scratch struct {
	data, levels, encoded, body, packed []byte
	offsets                             []uint32
	indexes                             []int32
	boxed                               [512]pq.Value
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func newColumnWriter(f column.Field) columnWriter {
	c := columnWriter{Field: f, stored: storedAs(f.Type), encoding: &pq.Plain, codec: fastZstd}
	switch c.stored.Kind() {
	case pq.Int32, pq.Int64:
		// Packed integers seldom compress, and Snappy finds that out quickest.
		c.encoding, c.codec = &pq.DeltaBinaryPacked, fastSnappy
	case pq.ByteArray:
		c.encoding = &pq.DeltaLengthByteArray
	}
	c.dictionary = c.stored.NewDictionary(0, 0, c.stored.NewValues(nil, nil))
	return c
}

// encode makes the pages of the rows held, and lets the rows go. The chunk's offsets count from its first page.
func (c *columnWriter) encode(rows int) (meta.ColumnMetaData, error) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	defer func() { c.held = slices.Delete(c.held, 0, len(c.held)) }()
	values, count := c.gather(s)
	chunk := meta.ColumnMetaData{
		Type: *c.stored.PhysicalType(), PathInSchema: []string{c.Name}, Codec: c.codec.name,
		NumValues: int64(rows), Encoding: []meta.Encoding{meta.RLE},
	}
	page := c.stored.NewPage(0, count, values)
	c.pages = c.pages[:0]

	var err error
	used := c.encoding
	if s.encoded, err = c.stored.Encode(s.encoded, values, used); err != nil {
		return chunk, err
	}
	if c.fillDictionary(s, page) {
		page, used = c.dictionary.Page(), &pq.RLEDictionary
		if err = c.appendDictionary(s, &chunk); err != nil {
			return chunk, err
		}
		if s.encoded, err = used.EncodeInt32(s.encoded, s.indexes); err != nil {
			return chunk, err
		}
	}
	chunk.DataPageOffset, chunk.Statistics = int64(len(c.pages)), c.statistics(page, rows-count)
	chunk.Encoding = append(chunk.Encoding, used.Encoding())
	if err = c.encodeLevels(s, rows, count); err != nil {
		return chunk, err
	}
	s.body = append(s.body, s.encoded...)
	err = c.appendPage(s, &chunk, meta.PageHeader{Type: meta.DataPage, DataPageHeader: thrift.New(meta.DataPageHeader{
		NumValues: int32(rows), Encoding: used.Encoding(), DefinitionLevelEncoding: meta.RLE, RepetitionLevelEncoding: meta.RLE,
		Statistics: meta.Statistics{NullCount: chunk.Statistics.NullCount},
	})})
	return chunk, err
}

// statistics lets readers skip row groups. Bounds that would be long, or that readers order differently, are left out.
func (c *columnWriter) statistics(page pq.Page, nulls int) meta.Statistics {
	const longest = 128
	stats := meta.Statistics{NullCount: int64(nulls)}
	data := page.Data()
	switch kind := c.stored.Kind(); {
	case kind == pq.FixedLenByteArray, kind == pq.Boolean, kind == pq.Double && slices.ContainsFunc(data.Double(), math.IsNaN):
		return stats
	}
	if least, most, ok := page.Bounds(); ok {
		if least, most := least.Bytes(), most.Bytes(); len(least) > 0 && max(len(least), len(most)) <= longest {
			stats.MinValue, stats.MaxValue = slices.Clone(least), slices.Clone(most)
		}
	}
	return stats
}

// fillDictionary indexes the page's values, unless it finds that this would not save a tenth of their encoded size.
func (c *columnWriter) fillDictionary(s *scratch, page pq.Page) bool {
	count := int(page.NumValues())
	if count == 0 || c.stored.Kind() == pq.Boolean {
		return false
	}
	c.dictionary.Reset()
	s.indexes = slices.Grow(s.indexes[:0], count)[:count]
	values := page.Values()
	for done := 0; done < count; {
		n, _ := values.ReadValues(s.boxed[:]) // a page in memory gives no error but EOF
		c.dictionary.Insert(s.indexes[done:done+n], s.boxed[:n])
		done += n
		distinct := c.dictionary.Len()
		size := int(c.dictionary.Size()) + count*bits.Len(uint(distinct-1))/8
		if size > len(s.encoded)*9/10 || distinct > count/8 {
			return false
		}
	}
	return true
}

func (c *columnWriter) appendDictionary(s *scratch, chunk *meta.ColumnMetaData) (err error) {
	if s.body, err = c.stored.Encode(s.body, c.dictionary.Page().Data(), &pq.Plain); err != nil {
		return err
	}
	chunk.Encoding = append(chunk.Encoding, meta.Plain)
	return c.appendPage(s, chunk, meta.PageHeader{Type: meta.DictionaryPage, DictionaryPageHeader: thrift.New(
		meta.DictionaryPageHeader{NumValues: int32(c.dictionary.Len()), Encoding: meta.Plain},
	)})
}

// encodeLevels starts a data page's body with the definition levels: 1 for each value, and 0 for each null.
func (c *columnWriter) encodeLevels(s *scratch, rows, count int) (err error) {
	if count == rows {
		s.packed = append(binary.AppendUvarint(s.packed[:0], uint64(rows)<<1), 1) // one run
	} else {
		s.levels = s.levels[:0]
		for _, v := range c.held {
			for i := range v.Len() {
				if s.levels = append(s.levels, 1); v.IsNull(i) {
					s.levels[len(s.levels)-1] = 0
				}
			}
		}
		s.packed, err = (&rle.Encoding{BitWidth: 1}).EncodeLevels(s.packed, s.levels)
	}
	s.body = append(binary.LittleEndian.AppendUint32(s.body[:0], uint32(len(s.packed))), s.packed...)
	return err
}

// appendPage compresses the body into a page of the chunk.
func (c *columnWriter) appendPage(s *scratch, chunk *meta.ColumnMetaData, header meta.PageHeader) (err error) {
	if s.packed, err = c.codec.encode(s.packed, s.body); err != nil {
		return err
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(s.body)), int32(len(s.packed))
	head, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	c.pages = append(append(c.pages, head...), s.packed...)
	chunk.TotalUncompressedSize += int64(len(head) + len(s.body))
	chunk.TotalCompressedSize += int64(len(head) + len(s.packed))
	return err
}
