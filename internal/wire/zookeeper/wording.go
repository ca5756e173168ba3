package zookeeper

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/lockpick/lockpick/internal/traffic"
)

const (
	maxPath = 200 // bytes that are shown of a path
	maxData = 60  // Longer contents are shown by their size.
)

// wording gathers the text of a message, and the shape of a request. Neither grows much past traffic.MaxText.
type wording struct {
	text, shape []byte
	failed      bool
}

func (w *wording) String() string { return traffic.Clip(string(w.text), traffic.MaxText) }

func (w *wording) full() bool { return len(w.text) > traffic.MaxText }

func appendWord(text []byte, word string) []byte {
	switch {
	case len(text) > traffic.MaxText:
		return text
	case len(text) > 0:
		text = append(text, ' ')
	}
	return append(text, word...)
}

func (w *wording) say(word string) { w.text = appendWord(w.text, word) }

// flag says a word that is part of the shape too.
func (w *wording) flag(word string) {
	w.say(word)
	w.shape = appendWord(w.shape, word)
}

// separate ends an entry of a list.
func (w *wording) separate(mark byte) {
	if !w.full() {
		w.text = append(w.text, mark)
	}
}

func (w *wording) request(o op, r *reader) {
	w.flag(o.name)
	w.fields(o.request, r, w.request)
}

func (w *wording) result(o op, r *reader) {
	if len(o.result) == 0 {
		w.say("OK")
	}
	w.fields(o.result, r, w.result)
}

func (w *wording) failure(code int32) {
	w.say(nameOf(code, errorNames, "error"))
	w.failed = true
}

func (w *wording) notification(r *reader) {
	w.say(nameOf(r.int32(), events, "event"))
	r.int32() // the state of the connection
	w.path(r.buffer())
}

// fields words a record, and has each op of a batch worded by member.
func (w *wording) fields(fields []field, r *reader, member func(op, *reader)) {
	for _, f := range fields {
		text, shape := len(w.text), len(w.shape)
		if f == batch {
			w.batch(r, member)
		} else if w.field(f, r); r.short && f != names { // The frame is too large to be read to its end.
			w.text, w.shape = w.text[:text], w.shape[:shape]
			w.say("…")
			return
		}
	}
}

func (w *wording) field(f field, r *reader) {
	switch f {
	case path:
		w.path(r.buffer())
	case data:
		w.data(r.buffer())
	case acl:
		for n := r.count(); n > 0 && !r.short; n-- {
			_, _, _ = r.int32(), r.buffer(), r.buffer() // the permissions, the scheme and the identity
		}
	case mode:
		w.flag(nameOf(r.int32(), modes, "mode"))
	case ttl:
		w.say(fmt.Sprintf("ttl %dms", r.int64()))
	case version:
		if wanted := r.int32(); wanted != -1 {
			w.flag("version")
			w.say(strconv.Itoa(int(wanted)))
		}
	case watch:
		if r.bool() {
			w.flag("watch")
		}
	case watchMode:
		w.flag(nameOf(r.int32(), watchModes, "mode"))
	case scheme:
		r.int32() // unused
		w.path(r.buffer())
	case secret:
		w.say(traffic.Hidden)
	case stat:
		const before, after = 32, 32 // bytes of times, counts and other versions
		r.take(before)
		w.say("version " + strconv.Itoa(int(r.int32())))
		r.take(after)
	case names:
		w.names(r)
	case number:
		w.say(strconv.Itoa(int(r.int32())))
	}
}

// batch words the ops of a multi, or their results. If it has failed, every result is an error.
func (w *wording) batch(r *reader, member func(op, *reader)) {
	for n := 1; ; n++ {
		code, done, _ := r.int32(), r.bool(), r.int32()
		o := opOf(code)
		if done || r.short || slices.Contains(o.request, batch) {
			return
		}
		var failure int32
		if code == opError {
			if failure = r.int32(); failure == 0 || failure == notTried {
				continue
			}
		}
		if n > 1 && len(w.text) > 0 {
			w.separate(';')
		}
		if failure != 0 {
			w.failure(failure)
			w.say("at op " + strconv.Itoa(n))
		} else {
			member(o, r)
		}
	}
}

func (w *wording) names(r *reader) {
	n := r.count()
	if n == 1 {
		w.say("1 node")
	} else {
		w.say(strconv.Itoa(n) + " nodes")
	}
	for mark := byte(':'); n > 0 && !r.short; n, mark = n-1, ',' {
		w.separate(mark)
		w.path(r.buffer())
	}
}

// token matches the random part of a name: a UUID, with or without its dashes, or 26 characters of Base32.
var token = regexp.MustCompile(`([0-9a-f]{8})(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|([A-Z2-7]{8})[A-Z2-7]{18}`)

// path keeps the start of a token, and the sequence number that follows it.
func (w *wording) path(name []byte) {
	if !w.full() {
		w.say(traffic.Clip(string(token.ReplaceAll(name[:min(len(name), 2*maxPath)], []byte("$1$2…"))), maxPath))
	}
}

func (w *wording) data(contents []byte) {
	switch {
	case len(contents) == 0:
	case len(contents) > maxData || !utf8.Valid(contents) || bytes.ContainsFunc(contents, unicode.IsControl):
		w.say(fmt.Sprintf("(%d bytes)", len(contents)))
	default:
		w.path([]byte(`"` + string(contents) + `"`))
	}
}
