// Package http1 reads HTTP/1.1, as Consul and the Kubernetes API speak it.
package http1

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/internal/traffic"
)

var (
	errTLS     = errors.New("it uses TLS")
	errGarbage = errors.New("it is not HTTP/1.1")
	errUnasked = errors.New("a reply came to no request")
	errUpgrade = errors.New("it has changed to another protocol")
)

// decoder pairs replies with requests by their order.
type decoder struct {
	*api
	pending []*call
	bodies  [2]*body // by direction: the message whose head has come, if any
}

// call is a request, with what it takes to read or replace its reply.
type call struct {
	traffic.Command
	request *http.Request
	refusal *refusal
}

func (d *decoder) Decode(dir traffic.Direction, data []byte) (traffic.Frame, error) {
	switch {
	case d.bodies[dir] != nil:
		return d.rest(dir, data)
	case len(data) == 0:
		return traffic.Frame{}, nil
	case data[0] == 0x16:
		return traffic.Frame{}, errTLS
	case data[0] < 'A' || data[0] > 'Z':
		return traffic.Frame{}, errGarbage
	}
	end := bytes.Index(data, []byte("\r\n\r\n"))
	if end < 0 {
		return traffic.Frame{}, nil
	}
	size := end + 4
	head := bufio.NewReaderSize(bytes.NewReader(data[:size]), size)
	if dir == traffic.Request {
		return d.requestHead(head, size)
	}
	return d.replyHead(head, size)
}

func (d *decoder) requestHead(head *bufio.Reader, size int) (traffic.Frame, error) {
	request, err := http.ReadRequest(head)
	if err != nil || request.ProtoMajor != 1 {
		return traffic.Frame{}, errGarbage
	}
	c := &call{request: request}
	c.Name, c.Shape, c.Errors = traffic.Clip(request.Method, traffic.MaxName), d.shape(request), d.errorsOf(request)
	d.bodies[traffic.Request] = &body{call: c, header: request.Header, left: request.ContentLength, chunked: request.ContentLength < 0}
	frame := d.headFrame(traffic.Request, size)
	// A client that expects a 100 sends no more until its head has reached the server.
	frame.More = frame.More && request.Header.Get("Expect") == ""
	return frame, nil
}

func (d *decoder) replyHead(head *bufio.Reader, size int) (traffic.Frame, error) {
	var c *call
	var request *http.Request
	if len(d.pending) > 0 {
		c, request = d.pending[0], d.pending[0].request
	}
	reply, err := http.ReadResponse(head, request)
	switch {
	case err != nil:
		return traffic.Frame{}, errGarbage
	case reply.StatusCode == http.StatusSwitchingProtocols:
		return traffic.Frame{}, errUpgrade
	case reply.StatusCode < http.StatusOK:
		return traffic.Frame{Size: size}, nil
	case c == nil:
		return traffic.Frame{}, errUnasked
	}
	d.pending = d.pending[1:]
	if c.refusal != nil { // The answer to the substitute has no body.
		return traffic.Frame{Size: size, Replace: d.response(c.refusal), Reply: &traffic.Answer{To: &c.Command, Failed: true, Text: c.refusal.text()}}, nil
	}
	b := &body{call: c, header: reply.Header, status: reply.StatusCode, left: reply.ContentLength, chunked: len(reply.TransferEncoding) > 0}
	if reply.Body == http.NoBody {
		b.left, b.chunked = 0, false
	}
	d.bodies[traffic.Reply] = b
	// A watch, and a body that ends only with its connection, are answered by their head.
	if b.streams = b.left < 0 && (!b.chunked || b.status == http.StatusOK && watches(request)); b.streams {
		return traffic.Frame{Size: size, Reply: &traffic.Answer{To: &c.Command, Text: status(b.status), Failed: failed(b.status)}}, nil
	}
	return d.headFrame(traffic.Reply, size), nil
}

func (d *decoder) headFrame(dir traffic.Direction, size int) traffic.Frame {
	if d.bodies[dir].left == 0 {
		return d.finish(dir, size)
	}
	return traffic.Frame{Size: size, More: true}
}

// finish returns the last frame of a message.
func (d *decoder) finish(dir traffic.Direction, size int) traffic.Frame {
	b := d.bodies[dir]
	c, gist := b.call, d.gist(b.call.request, b.header, b.start)
	d.bodies[dir] = nil
	switch {
	case b.streams:
		return traffic.Frame{Size: size}
	case dir == traffic.Request:
		c.Text, d.pending = traffic.Clip(c.Name+" "+d.target(c.request)+" "+gist, traffic.MaxText), append(d.pending, c)
		return traffic.Frame{Size: size, Request: &c.Command}
	}
	return traffic.Frame{Size: size, Reply: &traffic.Answer{To: &c.Command, Text: traffic.Clip(status(b.status)+" "+gist, traffic.MaxReply), Failed: failed(b.status)}}
}

func status(code int) string { return strings.TrimSpace(fmt.Sprint(code, " ", http.StatusText(code))) }

// failed leaves out the two plain noes: there is no such key, and another has changed it.
func failed(code int) bool {
	return code >= http.StatusBadRequest && code != http.StatusNotFound && code != http.StatusConflict
}

func watches(r *http.Request) bool {
	watch := r.URL.Query().Get("watch")
	return watch == "true" || watch == "1" || strings.Contains(r.URL.Path, "/watch/")
}

// shape leaves out a request's names and values. A blocking query differs from a plain one by its parameter index.
func (d *decoder) shape(r *http.Request) string {
	if secret := d.secrets.FindStringIndex(r.URL.Path); secret != nil {
		return traffic.Clip(r.Method+" "+r.URL.Path[:secret[1]], traffic.MaxText)
	}
	shape := r.Method + " " + d.names.ReplaceAllString(r.URL.Path, "$1*")
	if query := r.URL.Query(); len(query) > 0 {
		shape += "?" + strings.Join(slices.Sorted(maps.Keys(query)), "&")
	}
	return traffic.Clip(shape, traffic.MaxText)
}

// substitute is answered by a Go server itself, with no handler and no body.
const substitute = "OPTIONS * HTTP/1.1\r\nHost: lockpick\r\n\r\n"

func (d *decoder) Refuse(request *traffic.Command, _ []byte, with string) ([]byte, bool) {
	which := slices.IndexFunc(d.refusals, func(r refusal) bool { return strings.EqualFold(r.name, with) })
	if which < 0 || len(d.pending) == 0 {
		return nil, false
	}
	c := d.pending[len(d.pending)-1]
	if &c.Command != request || c.request.Method == http.MethodHead || c.request.Header.Get("Expect") != "" {
		return nil, false
	}
	c.refusal = &d.refusals[which]
	return []byte(substitute), true
}

func (d *decoder) response(r *refusal) []byte {
	kind, text := d.errorBody(r)
	reply := http.Response{
		StatusCode: r.code, ProtoMajor: 1, ProtoMinor: 1, Header: http.Header{"Content-Type": {kind}},
		ContentLength: int64(len(text)), Body: io.NopCloser(strings.NewReader(text)),
	}
	if r.retryAfter != "" {
		reply.Header.Set("Retry-After", r.retryAfter)
	}
	var out bytes.Buffer
	_ = reply.Write(&out) // A buffer takes anything.
	return out.Bytes()
}
