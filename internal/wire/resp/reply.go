package resp

import (
	"bytes"

	"github.com/lockpick/lockpick/internal/traffic"
)

// maxReply is how many bytes of a reply are shown.
const maxReply = 200

func (d *decoder) reply(size int, v value) (traffic.Frame, error) {
	if frame, ok := d.push(v); ok {
		frame.Size = size
		return frame, nil
	}
	kind := v.items[0].kind
	frame := traffic.Frame{Size: size, Reply: &traffic.Answer{Failed: kind == '-' || kind == '!'}}
	if len(d.pending) == 0 {
		if !frame.Reply.Failed || d.repliesOff {
			return traffic.Frame{}, errUnasked
		}
		// The server says why it is about to hang up, such as that it has too many clients.
		frame.Reply.Name, frame.Reply.Text = "ERROR", show(v, allSecret)
		return frame, nil
	}
	c := d.answered()
	frame.Reply.To = &c.Command
	switch {
	case c.refusal != nil:
		frame.Replace, frame.Reply.Failed, frame.Reply.Text = c.refusal, true, clip(c.refusal[1:], maxReply)
		return frame, nil
	case frame.Reply.Failed && redirects(v.text(0)):
		v, frame.Replace = d.rewrite(v, 0)
	case frame.Reply.Failed:
	case c.Name == "RESET":
		d.subscriptions, d.monitoring = subscriptions{}, false
	case c.Name == "MONITOR":
		d.monitoring = true
	case c.announces:
		v, frame.Replace = d.rewrite(v, 0)
	}
	frame.Reply.Text = show(v, c.secrecy)
	return frame, nil
}

// answered takes the oldest request off the queue.
func (d *decoder) answered() *call {
	c := d.pending[0]
	if d.pending[0] = nil; len(d.pending) == 1 {
		d.pending = d.pending[:0] // The next request reuses the room.
	} else {
		d.pending = d.pending[1:]
	}
	return c
}

// show words a reply, such as OK, nil or [a, 1].
func show(v value, s secrecy) string {
	text, _ := appendItem(make([]byte, 0, 64), v, 0, s)
	return traffic.Clip(string(text), maxReply)
}

// appendItem adds the ith item with its elements, and returns the index of the next.
// Each level of nesting adds to the text, whose limit so bounds the recursion.
func appendItem(text []byte, v value, i int, s secrecy) (_ []byte, next int) {
	it, word := v.items[i], v.text(i)
	switch {
	case it.null:
		return append(text, "nil"...), i + 1
	case it.kind == '-' || it.kind == '!':
		return append(text, withoutEcho(word[:min(len(word), 2*maxReply)], s)...), i + 1
	case it.kind == '#' && string(word) == "t":
		return append(text, "true"...), i + 1
	case it.kind == '#':
		return append(text, "false"...), i + 1
	case it.kind == '$' || it.kind == '=':
		if s == allSecret || s == namedSecrets && i > 0 && secretSetting.Match(v.text(i-1)) {
			return append(text, traffic.Hidden...), i + 1
		}
		if it.kind == '=' {
			word = bytes.TrimPrefix(word, []byte("txt:"))
		}
		return appendWord(text, word, false), i + 1
	case it.kind != '*' && it.kind != '~' && it.kind != '%' && it.kind != '>':
		return append(text, word[:min(len(word), 2*maxReply)]...), i + 1
	}
	text, next = append(text, '['), i+1
	for n := range it.count {
		switch {
		case n%2 == 1 && it.kind == '%':
			text = append(text, ": "...)
		case n > 0:
			text = append(text, ", "...)
		}
		if len(text) >= maxReply || next == len(v.items) {
			return append(text, "…]"...), len(v.items)
		}
		text, next = appendItem(text, v, next, s)
	}
	return append(text, ']'), next
}
