package debezium

import (
	"bytes"
	"strconv"

	"github.com/starload/starload/plugins/format/json"
)

// event is a scanned envelope. The zero event has no time or sequence.
type event struct {
	data   []byte
	at     uint32 // where data is in its record
	values []json.Value
	schema []byte
}

func (e event) raw(path int) []byte { return e.values[path].Raw(e.data) }

func (e event) integer(path int) (int64, bool) {
	if e.data == nil || e.values[path].Kind != json.Number {
		return 0, false
	}
	n, err := strconv.ParseInt(string(e.raw(path)), 10, 64)
	return n, err == nil
}

// time returns when the database made the change. The envelope's own ts_ms is when the connector saw it, which
// differs each time that the event is repeated.
func (e event) time() (micros int64, ok bool) {
	const last = 253_402_300_799_999 // of the year 9999
	millis, ok := e.integer(atTime)
	return millis * 1000, ok && millis >= 0 && millis <= last
}

// sequence returns the event's place in PostgreSQL's or MySQL's log.
func (e event) sequence() (int64, bool) {
	if lsn, ok := e.integer(atLSN); ok {
		return lsn, true
	}
	pos, ok := e.integer(atPos)
	if !ok {
		return 0, false
	}
	// Only changes within one millisecond are compared, so the low bits of the file's number are enough.
	const fileBits, posBits, rowBits = 15, 32, 16
	name := bytes.Trim(e.raw(atFile), `"`)
	var file int64
	if dot := bytes.LastIndexByte(name, '.'); dot >= 0 {
		file, _ = strconv.ParseInt(string(name[dot+1:]), 10, 64)
	}
	row, _ := e.integer(atRow)
	return file&(1<<fileBits-1)<<(posBits+rowBits) | pos&(1<<posBits-1)<<rowBits | min(max(row, 0), 1<<rowBits-1), true
}
