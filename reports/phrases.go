package reports

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/lockpick/lockpick/checker/history"
)

// phrasing has the words for the sending of a call and for each outcome, to follow the
// client's name. Those for an outcome must be true at the time of the answer. They say
// what the client was told, since a faulty lock may tell it anything.
type phrasing struct{ sent, ok, fail, unknown string }

// In these, {} is what a store call read, wrote or applied, and {lock} and {of} name the key if a story has several.
var phrasings = map[history.Func]phrasing{
	history.Acquire: {"asked for {lock}", "got {lock}", "was refused {lock}", "got no clear answer to its request for {lock}"},
	history.Check:   {"", "checked that it still held {lock}", "was told that it had lost {lock}", "got no clear answer to its check{of}"},
	history.Extend:  {"asked to extend its lease{of}", "extended its lease{of}", "was refused an extension{of}", "got no clear answer to its extension{of}"},
	history.Release: {"began to release {lock}", "released {lock}", "was told on release that it did not hold {lock}", "got no clear answer to its release{of}"},
	history.Read:    {"began to read", "read {}", "had its read rejected by the store", "got no clear answer to its read"},
	history.Write:   {"began to write {}", "wrote {}", "had its write of {} rejected by the store", "got no clear answer to its write of {}"},
	history.Apply:   {"began to apply {}", "applied {}", "had {} rejected by the store", "got no clear answer on applying {}"},
	history.Commit:  {"began to commit", "had its commit confirmed", "was rolled back", "got no clear answer to its commit"},
	history.Borrow:  {"began to borrow a connection", "borrowed a connection, leaving {}", "was refused a connection", "got no clear answer on borrowing a connection"},
	history.Return:  {"began to return its connection", "returned its connection", "did not return its connection", "got no clear answer on returning its connection"},
	history.Exit:    {unknown: "exited"},
	history.Init:    {unknown: "was started again"},
}

// probing is for the runner's own checks, from which the workload learns nothing.
var probing = phrasing{"", "still claimed {lock}", "no longer claimed {lock} (the runner asked)", "gave no clear answer to a probe by the runner"}

// wording puts the calls of one story into words.
type wording struct {
	operation history.Func // the workload's
	keys      bool         // the story has several
}

// sending says that a client began a call. It is empty for a check, whose start is never told.
func (w wording) sending(c *call) string { return w.fill(phrasings[c.f].sent, c) + c.purpose }

// phrase says how a call came out.
func (w wording) phrase(c *call) string {
	p := phrasings[c.f]
	if c.probe {
		p = probing
	}
	s := p.unknown
	switch {
	case c.outcome == history.OK:
		s = p.ok
	case c.cancelled:
		s = "had its request for {lock} cancelled"
	case c.outcome == history.Fail:
		s = p.fail
	}
	s = w.fill(s, c)
	if c.f == history.Acquire && c.outcome != history.Info && !c.cancelled {
		s += c.purpose
	}
	switch {
	case c.duplicate:
		s += " again (the store ignored it)"
	case c.pending:
		s += " (not yet committed)"
	case c.f == history.Acquire && c.token != "":
		s += " with token " + c.token
	}
	return s
}

// fill replaces the one pair of braces that a text may have.
func (w wording) fill(text string, c *call) string {
	before, rest, found := strings.Cut(text, "{")
	switch name, after, _ := strings.Cut(rest, "}"); {
	case !found:
		return text
	case name == "":
		return before + object(c, w.operation) + after
	case name == "of":
		return before + w.of(c) + after
	case w.keys:
		return before + "the lock on " + shorten(c.key, maxName) + after
	default:
		return before + "the lock" + after
	}
}

func (w wording) of(c *call) string {
	if w.keys {
		return " of " + shorten(c.key, maxName)
	}
	return ""
}

// object names what a store call read, wrote or applied.
func object(c *call, operation history.Func) string {
	switch {
	case c.f == history.Apply && operation == history.Fetch:
		return "a rebuild"
	case c.f == history.Apply && operation == history.Term:
		return "a duty"
	case c.f == history.Apply:
		return "the effect"
	case operation == history.Term:
		return "the record"
	case operation == history.Query:
		return fmt.Sprint(c.n, " free")
	case operation == history.Purchase:
		return "stock " + humanize.Comma(c.n)
	case operation == "":
		return fmt.Sprint(c.n)
	case c.f == history.Write && operation == history.Job:
		return "the done marker"
	case c.f == history.Write:
		return "the new entry"
	case operation == history.Job && c.n == 0:
		return "that the job was not done"
	case operation == history.Job:
		return "that the job was done"
	case c.n == 0:
		return "that the entry was missing"
	}
	return "the cached entry"
}

// storeLabel is the shortest name for a store call, to stand beside its mark.
func storeLabel(c *call) string {
	switch {
	case c.outcome == history.Fail && c.f == history.Commit:
		return "rolled back"
	case c.outcome == history.Fail:
		return "rejected"
	case c.outcome != history.OK:
		return "unknown"
	case c.duplicate:
		return "ignored"
	case c.f == history.Read:
		return fmt.Sprintf("read %d", c.n)
	case c.f == history.Write:
		return fmt.Sprintf("wrote %d", c.n)
	case c.f == history.Borrow || c.f == history.Return:
		return fmt.Sprint(c.n, " free")
	case c.f == history.Apply:
		return "effect"
	}
	return "commit"
}

// means names the commands that a call sent, if the story tells them.
func (c *call) means() string {
	if len(c.commands) == 0 {
		return ""
	}
	return " (by " + list(c.commands) + ")"
}
