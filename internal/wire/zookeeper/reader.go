package zookeeper

import "encoding/binary"

// reader takes the fields of a record in order. Past the end of the data it gives zeros.
type reader struct {
	data  []byte
	short bool // A field was missing.
}

func (r *reader) take(n int) []byte {
	if n > len(r.data) {
		r.data, r.short = nil, true
		return nil
	}
	field := r.data[:n]
	r.data = r.data[n:]
	return field
}

func (r *reader) bool() bool {
	field := r.take(1)
	return len(field) == 1 && field[0] != 0
}

func (r *reader) int32() int32 {
	if field := r.take(4); !r.short {
		return int32(binary.BigEndian.Uint32(field))
	}
	return 0
}

func (r *reader) int64() int64 { return int64(r.int32())<<32 | int64(uint32(r.int32())) }

// count reads the length of a list or a buffer, which is -1 for none.
func (r *reader) count() int { return max(0, int(r.int32())) }

// buffer reads a string too.
func (r *reader) buffer() []byte { return r.take(r.count()) }
