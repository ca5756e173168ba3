package grpc

import (
	"bytes"
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/grpc/codes"

	"github.com/lockpick/lockpick/internal/traffic"
)

// firstTableSize is the size of HPACK's table until its writer changes it.
const firstTableSize = 4096

// headers is what we need of a block of headers or trailers. No other metadata is kept, since it may hold a token.
type headers struct {
	stream          uint32
	last            bool // The block ends its stream.
	path            string
	grpc            bool
	needsLeader     bool
	status, message string
}

// failure words the error that trailers carry, and is empty if they carry none.
func (h headers) failure() string {
	code, err := strconv.ParseUint(h.status, 10, 32)
	switch {
	case err != nil:
		return "no gRPC status"
	case codes.Code(code) == codes.OK:
		return ""
	}
	message, err := url.PathUnescape(h.message)
	if err != nil {
		message = h.message
	}
	// gRPC quotes metadata that it cannot read. None of etcd's own errors has a quotation mark.
	if before, _, quotes := strings.Cut(message, `"`); quotes {
		message = before + traffic.Hidden
	}
	return cmp.Or(message, codes.Code(code).String())
}

// headerReader reads the blocks of one direction. It must see them all, since each may refer to earlier ones.
type headerReader struct {
	source bytes.Reader
	framer *http2.Framer
	table  *hpack.Decoder
	block  []byte
	found  headers
}

func newHeaderReader() *headerReader {
	r := &headerReader{}
	r.framer = http2.NewFramer(nil, &r.source)
	r.table = hpack.NewDecoder(firstTableSize, r.note)
	r.table.SetAllowedMaxDynamicTableSize(traffic.MaxFrame)
	return r
}

// read takes a HEADERS or CONTINUATION frame, and returns the block that it ends, if any.
func (r *headerReader) read(frame []byte) (_ headers, whole bool, _ error) {
	r.source.Reset(frame)
	parsed, err := r.framer.ReadFrame()
	if err != nil {
		return headers{}, false, errNotGRPC
	}
	switch f := parsed.(type) {
	case *http2.HeadersFrame:
		r.found = headers{stream: f.StreamID, last: f.StreamEnded()}
		r.block, whole = append(r.block[:0], f.HeaderBlockFragment()...), f.HeadersEnded()
	case *http2.ContinuationFrame:
		r.block, whole = append(r.block, f.HeaderBlockFragment()...), f.HeadersEnded()
	}
	if len(r.block) > traffic.MaxFrame {
		return headers{}, false, errNotGRPC
	}
	if whole {
		if _, err := r.table.Write(r.block); err != nil || r.table.Close() != nil {
			return headers{}, false, errNotGRPC
		}
	}
	return r.found, whole, nil
}

func (r *headerReader) note(field hpack.HeaderField) {
	// A field of the table takes one byte to repeat, so the work on it must not grow with its length.
	value := field.Value[:min(len(field.Value), 3*traffic.MaxText)]
	switch field.Name {
	case ":path":
		r.found.path = value
	case "content-type":
		r.found.grpc = strings.HasPrefix(value, "application/grpc")
	case rpctypes.MetadataRequireLeaderKey:
		r.found.needsLeader = value == rpctypes.MetadataHasLeader
	case "grpc-status":
		r.found.status = value
	case "grpc-message":
		r.found.message = value
	}
}
