package mysql

import (
	"bytes"
	"slices"
)

// packet is one frame.
type packet struct {
	payload []byte // only its start, if it is huge
	length  int
	number  byte
}

func (p packet) huge() bool { return p.length > len(p.payload) }

func (p packet) fields() *fields { return &fields{rest: p.payload} }

func encode(number byte, parts ...[]byte) []byte {
	payload := slices.Concat(parts...)
	return append([]byte{byte(len(payload)), byte(len(payload) >> 8), byte(len(payload) >> 16), number}, payload...)
}

// fields reads a payload from its start. Past the end it gives zeros, and sets short.
type fields struct {
	rest  []byte
	short bool
}

func (f *fields) take(n uint64) []byte {
	if n > uint64(len(f.rest)) {
		f.rest, f.short = nil, true
		return nil
	}
	taken := f.rest[:n]
	f.rest = f.rest[n:]
	return taken
}

// fixed reads an integer of so many bytes, the lowest first.
func (f *fields) fixed(size uint64) (n uint64) {
	for i, b := range f.take(size) {
		n |= uint64(b) << (8 * i)
	}
	return n
}

// count reads a length-encoded integer.
func (f *fields) count() uint64 {
	switch first := f.fixed(1); first {
	case 0xfc:
		return f.fixed(2)
	case 0xfd:
		return f.fixed(3)
	case 0xfe:
		return f.fixed(8)
	default:
		return first
	}
}

// counted reads a string that has its length before it.
func (f *fields) counted() []byte { return f.take(f.count()) }

// terminated reads a string that has a zero after it.
func (f *fields) terminated() string {
	text, rest, _ := bytes.Cut(f.rest, []byte{0})
	f.rest = rest
	return string(text)
}
