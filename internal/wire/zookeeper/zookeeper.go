// Package zookeeper reads the protocol between ZooKeeper and its clients.
package zookeeper

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/lockpick/lockpick/internal/traffic"
)

// Codec reads a client's traffic, and not that among the servers.
var Codec = traffic.Codec{
	Protocol: "ZooKeeper",
	Errors:   injectable,
	Open:     func(traffic.Addresses) traffic.Decoder { return &decoder{pending: map[int32][]*call{}} },
}

const (
	prefixSize      = 4 // of the length before each frame
	notificationXID = -1
	// A handshake has a fixed part and a password of 16 bytes.
	minHandshake, maxHandshake = 20, 256
	// maxPending bounds the memory that a client takes which sends and never reads.
	maxPending = 1 << 16
)

var (
	errTLS         = errors.New("it uses TLS")
	errFourLetters = errors.New("it is a four-letter command")
	errGarbage     = errors.New("it is not the ZooKeeper protocol")
	errBacklog     = errors.New("too many requests are unanswered")
	errUnasked     = errors.New("a reply came to no request")
)

// decoder pairs replies with requests by their xid, which is a number that the client chooses.
type decoder struct {
	handshake      *traffic.Command
	connected      bool // The handshake has been answered.
	allowsReadOnly bool // The client would accept a server that is cut off from the quorum.

	pending map[int32][]*call // by xid, oldest first, since all pings share one
	waiting int
	last    *call
}

type call struct {
	traffic.Command
	xid     int32
	op      op
	refusal int32 // the code of the error that the client gets in place of the reply
}

func (d *decoder) Decode(dir traffic.Direction, data []byte) (frame traffic.Frame, err error) {
	if len(data) < prefixSize {
		return frame, nil
	}
	first := dir == traffic.Request && d.handshake == nil || dir == traffic.Reply && !d.connected
	length := int(int32(binary.BigEndian.Uint32(data)))
	if length < 0 || first && (length < minHandshake || length > maxHandshake) {
		return frame, whyUnreadable(data)
	}
	size := prefixSize + length
	if len(data) < min(size, traffic.MaxFrame) {
		return frame, nil
	}
	r := &reader{data: data[prefixSize:min(size, len(data), traffic.MaxFrame)]}
	switch {
	case first && dir == traffic.Request:
		frame.Request, err = d.connect(r)
	case first:
		frame.Reply, err = d.connectReply(r)
	case dir == traffic.Request:
		frame.Request, err = d.request(r)
	default:
		frame, err = d.reply(r)
	}
	if err != nil {
		return traffic.Frame{}, err
	}
	frame.Size = size
	return frame, nil
}

func whyUnreadable(data []byte) error {
	switch start := string(data[:prefixSize]); {
	case strings.HasPrefix(start, "\x16\x03"):
		return errTLS
	case strings.Trim(start, "abcdefghijklmnopqrstuvwxyz") == "":
		return errFourLetters
	}
	return errGarbage
}

func (d *decoder) connect(r *reader) (*traffic.Command, error) {
	version := r.int32()
	r.int64() // the last transaction that the client has seen
	timeout, session := r.int32(), r.int64()
	r.buffer() // the session's password
	if version != 0 || r.short {
		return nil, errGarbage
	}
	d.allowsReadOnly = r.bool() // Old clients leave it out.
	text := fmt.Sprintf("connect timeout %dms", timeout)
	if session != 0 {
		text += fmt.Sprintf(" session %#x", uint64(session))
	}
	d.handshake = &traffic.Command{Name: "connect", Shape: "connect", Text: text, Routine: true}
	return d.handshake, nil
}

func (d *decoder) connectReply(r *reader) (*traffic.Answer, error) {
	if d.handshake == nil {
		return nil, errUnasked
	}
	d.connected = true
	r.int32() // the protocol's version
	timeout, session := r.int32(), r.int64()
	if timeout <= 0 {
		return &traffic.Answer{To: d.handshake, Text: "SessionExpired", Failed: true}, nil
	}
	return &traffic.Answer{To: d.handshake, Text: fmt.Sprintf("session %#x timeout %dms", uint64(session), timeout)}, nil
}

func (d *decoder) request(r *reader) (*traffic.Command, error) {
	c := &call{xid: r.int32(), op: opOf(r.int32())}
	switch {
	case r.short:
		return nil, errGarbage
	case d.waiting == maxPending:
		return nil, errBacklog
	}
	var w wording
	w.request(c.op, r)
	c.Name, c.Text, c.Shape = c.op.name, w.String(), string(w.shape)
	c.Routine, c.Errors = c.op.class == routine, c.op.class.errors(d.allowsReadOnly)
	d.pending[c.xid], d.last = append(d.pending[c.xid], c), c
	d.waiting++
	return &c.Command, nil
}

func (d *decoder) reply(r *reader) (frame traffic.Frame, err error) {
	xid, zxid, code := r.int32(), r.int64(), r.int32()
	if r.short {
		return frame, errGarbage
	}
	var w wording
	if xid == notificationXID {
		w.notification(r)
		return traffic.Frame{Reply: &traffic.Answer{Name: "notification", Text: w.String()}}, nil
	}
	queue := d.pending[xid]
	if len(queue) == 0 {
		return frame, errUnasked
	}
	c := queue[0]
	if d.pending[xid] = queue[1:]; len(queue) == 1 {
		delete(d.pending, xid)
	}
	d.waiting--
	if c.refusal != 0 {
		code, frame.Replace = c.refusal, errorReply(xid, zxid, c.refusal)
	}
	if code != 0 {
		w.failure(code)
	} else {
		w.result(c.op, r)
	}
	frame.Reply = &traffic.Answer{To: &c.Command, Text: w.String(), Failed: w.failed}
	return frame, nil
}
