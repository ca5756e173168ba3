package reports

import (
	"fmt"
	"strings"

	"github.com/lockpick/lockpick/checker/history"
)

// phrasing has the words for each outcome of a call, to follow the client's name.
type phrasing struct{ ok, fail, unknown string }

var phrasings = map[history.Func]phrasing{
	history.Acquire: {"got the lock", "was refused the lock", "asked for the lock"},
	history.Check:   {"checked that it still held the lock", "learnt that it had lost the lock", "checked the lock"},
	history.Extend:  {"extended its lease", "failed to extend a lease already lost", "tried to extend its lease"},
	history.Release: {"released the lock", "called release on a lock already lost", "called release"},
	history.Read:    {"read %s", "had its read rejected by the store", "tried to read"},
	history.Write:   {"wrote %s", "had its write of %s rejected by the store", "tried to write %s"},
	history.Apply:   {"applied %s", "had %s rejected by the store", "tried to apply %s"},
	history.Commit:  {"committed", "was rolled back", "tried to commit"},
	history.Exit:    {unknown: "exited"},
}

// probing is for the runner's own checks, from which the workload learns nothing.
var probing = phrasing{"still claimed the lock", "had lost its hold by now", "was probed"}

// phrase says what a client did in a call of a workload with the given operation.
func phrase(c *call, operation history.Func) string {
	p := phrasings[c.f]
	if c.probe {
		p = probing
	}
	var s string
	switch c.outcome {
	case history.OK:
		s = p.ok
	case history.Fail:
		s = p.fail
	default:
		s = p.unknown
		if c.f != history.Exit {
			s += " without a clear answer"
		}
	}
	s = strings.Replace(s, "%s", object(c, operation), 1)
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

// object names what a store call read, wrote or applied.
func object(c *call, operation history.Func) string {
	switch {
	case c.f == history.Apply && operation == history.Fetch:
		return "a rebuild"
	case c.f == history.Apply:
		return "the effect"
	case operation == history.Purchase:
		return fmt.Sprintf("stock %d", c.n)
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

// brief is the shortest name for a store call, to stand beside its mark.
func brief(c *call) string {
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
	case c.f == history.Apply:
		return "effect"
	}
	return "commit"
}
