package jepsen

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/models"
)

type function uint8

const (
	acquire function = iota
	release
	read
	write
	cas
)

var functionNames = [...]string{acquire: "acquire", release: "release", read: "read", write: "write", cas: "cas"}

type outcome uint8

const (
	unknown outcome = iota // :info, or no answer
	succeeded
	failed
)

// moment is where an event stands. Several may share a line, so place orders them.
type moment struct {
	place, line int64
	time        time.Duration
}

// operation is an invoke and its completion, if it had one.
type operation struct {
	call, ret          moment
	process, key       id
	value, result, why id // as invoked, as completed, and the error
	from, to           id // what it needs and leaves, once a model has said so
	f                  function
	outcome            outcome
}

// access is the operation as the models take it.
func (op *operation) access() models.Access {
	a := models.Access{Call: op.call.place, Return: op.ret.place, From: op.from, To: op.to}
	if op.outcome == unknown {
		a.Return = models.Never
	}
	return a
}

// file is a history, read whole: an operation's meaning waits on its completion.
type file struct {
	*values
	ops    []*operation // in the order of their calls
	events int64
	cut    string

	functions []function
	open      map[id]*operation // by process
	block     []operation       // where the next ones are put
}

func (h *file) load(in io.Reader) error {
	r := newReader(in)
	var e event
	for err := r.next(&e); !errors.Is(err, io.EOF); err = r.next(&e) {
		if err != nil {
			return err
		}
		h.events++
		if err := h.add(&e); err != nil {
			return atLine(e.line, err)
		}
	}
	if h.cut = r.cut; len(h.ops) == 0 {
		return atLine(r.line, errors.New("the history ends without any operation by a client"))
	}
	return nil
}

func (h *file) add(e *event) error {
	switch {
	case isNil(e.process):
		return errors.New("the event has no :process")
	case string(bare(e.process)) == "nemesis":
		return nil
	case !utf8.Valid(e.value) || !utf8.Valid(e.key) || !utf8.Valid(e.process): // or two of them could be read as one
		return history.ErrEncoding
	}
	f, err := h.function(bare(e.f))
	if err != nil {
		return err
	}
	nanos, _ := strconv.ParseInt(string(e.time), 10, 64) // only a witness shows it, so it may be absent
	process, at := h.of(e.process, e.dialect), moment{h.events, e.line, time.Duration(nanos)}
	var result outcome
	switch string(bare(e.kind)) {
	case "invoke":
		h.invoke(operation{call: at, process: process, f: f, key: h.of(e.key, e.dialect), value: h.of(e.value, e.dialect)})
		return nil
	case "ok":
		result = succeeded
	case "fail":
		result = failed
	case "info":
	default:
		return fmt.Errorf(":type is %s, but must be invoke, ok, fail or info", excerpt(bare(e.kind)))
	}
	op := h.open[process]
	if op == nil || op.f != f {
		return fmt.Errorf("%s completes a :%s that it has not invoked", h.who(process), functionNames[f])
	}
	h.open[process] = nil
	op.ret, op.outcome = at, result
	switch result {
	case succeeded:
		op.result = h.of(e.value, e.dialect)
	case failed:
		op.why = h.of(e.err, e.dialect)
	}
	return nil
}

func (h *file) invoke(op operation) {
	if len(h.block) == 0 {
		h.block = make([]operation, 512)
	}
	h.block[0] = op
	h.ops, h.open[op.process], h.block = append(h.ops, &h.block[0]), &h.block[0], h.block[1:]
}

func (h *file) function(name []byte) (function, error) {
	for _, f := range h.functions {
		if string(name) == functionNames[f] {
			return f, nil
		}
	}
	var known []string
	for _, f := range h.functions {
		known = append(known, functionNames[f])
	}
	return 0, fmt.Errorf("unknown :f %s (this model has: %s)", excerpt(name), strings.Join(known, ", "))
}

func (h *file) who(process id) string { return "process " + h.brief(process) }

// byKey splits the operations, and keeps each key's in the order of their calls.
func (h *file) byKey() (keys [][]*operation) {
	index := map[id]int{}
	for _, op := range h.ops {
		i, seen := index[op.key]
		if !seen {
			i, index[op.key], keys = len(keys), len(keys), append(keys, nil)
		}
		keys[i] = append(keys[i], op)
	}
	return keys
}

// latest returns those of ops that pass a test, the last to return first.
func latest(ops []*operation, most int, test func(*operation) bool) []*operation {
	found := slices.DeleteFunc(slices.Clone(ops), func(op *operation) bool { return !test(op) })
	slices.SortStableFunc(found, func(a, b *operation) int { return cmp.Compare(b.ret.place, a.ret.place) })
	return found[:min(len(found), most)]
}
