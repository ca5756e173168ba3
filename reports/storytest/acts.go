package storytest

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/lockpick/lockpick/checker/history"
)

// meaning is the event that a clause stands for.
type meaning struct {
	words *regexp.Regexp
	f     history.Func
	phase history.Type
}

func means(words string, f history.Func, phase history.Type) meaning {
	words = regexp.MustCompile(`KEY`).ReplaceAllString(words, `(?: (?:on|of) (?P<key>[^\s,]+))?`)
	words = regexp.MustCompile(`DATA`).ReplaceAllString(words,
		`(?:(?:stock )?(?P<n>-?\d+(?:,\d{3})*)(?: free)?|a duty|the record|that the (?:job was(?: not)? done|entry was missing)|the (?:done marker|new entry|cached entry|effect)|a rebuild)`)
	const rest = `(?: to (?:read|write))?(?: with token (?P<token>[^\s,]+))?(?: \(by (?P<by>[^)]*)\))?(?: again)?(?: \([^)]*\))?(?: (?P<times>twice|[\d,]+ times))?` +
		`(?: after waiting [\d.]+m?s)?(?: \([^)]*\))?(?:, | and |$)`
	return meaning{regexp.MustCompile("^" + words + rest), f, phase}
}

var meanings = []meaning{
	means(`asked for the lockKEY`, history.Acquire, history.Invoke),
	means(`got the lockKEY`, history.Acquire, history.OK),
	means(`was refused the lockKEY`, history.Acquire, history.Fail),
	means(`got no clear answer to its request for the lockKEY`, history.Acquire, history.Info),
	means(`had its request for the lockKEY cancelled`, history.Cancel, history.Info),
	means(`checked that it still held the lockKEY`, history.Check, history.OK),
	means(`was told that it had lost the lockKEY`, history.Check, history.Fail),
	means(`no longer claimed the lockKEY`, history.Check, history.Fail),
	means(`asked to extend its leaseKEY`, history.Extend, history.Invoke),
	means(`extended its leaseKEY`, history.Extend, history.OK),
	means(`was refused an extensionKEY`, history.Extend, history.Fail),
	means(`got no clear answer to its extensionKEY`, history.Extend, history.Info),
	means(`began to release the lockKEY`, history.Release, history.Invoke),
	means(`(?P<worked>released) the lockKEY`, history.Release, history.Invoke),
	means(`had its releaseKEY confirmed`, history.Release, history.OK),
	means(`was told on release that it did not hold the lockKEY`, history.Release, history.Fail),
	means(`got no clear answer to its releaseKEY`, history.Release, history.Info),
	means(`began to read`, history.Read, history.Invoke),
	means(`read DATA`, history.Read, history.OK),
	means(`had its read rejected by the store`, history.Read, history.Fail),
	means(`got no clear answer to its read`, history.Read, history.Info),
	means(`began to write DATA`, history.Write, history.Invoke),
	means(`wrote DATA`, history.Write, history.OK),
	means(`had its write of DATA rejected by the store`, history.Write, history.Fail),
	means(`got no clear answer to its write of DATA`, history.Write, history.Info),
	means(`began to apply DATA`, history.Apply, history.Invoke),
	means(`applied DATA`, history.Apply, history.OK),
	means(`had DATA rejected by the store`, history.Apply, history.Fail),
	means(`got no clear answer on applying DATA`, history.Apply, history.Info),
	means(`began to borrow a connection`, history.Borrow, history.Invoke),
	means(`borrowed a connection, leaving DATA`, history.Borrow, history.OK),
	means(`began to return its connection`, history.Return, history.Invoke),
	means(`returned its connection`, history.Return, history.OK),
	means(`began to commit`, history.Commit, history.Invoke),
	means(`had its commit confirmed`, history.Commit, history.OK),
	means(`was rolled back`, history.Commit, history.Fail),
	means(`got no clear answer to its commit`, history.Commit, history.Info),
	means(`was started again`, history.Init, history.Info),
}

// clause is one act of a client, as a sentence has it.
type clause struct {
	meaning
	client string
	match  []string
}

func (c clause) part(name string) string {
	if i := c.words.SubexpIndex(name); i >= 0 {
		return c.match[i]
	}
	return ""
}

func (c clause) tells(e *history.Event) bool {
	key, token, n := c.part("key"), c.part("token"), c.part("n")
	// An answer other than ok does not repeat the number that was to be written.
	numbered := n != "" && (e.Type == history.OK || e.Type == history.Invoke)
	return e.Process == c.client && e.F == c.f && e.Type == c.phase &&
		(key == "" || key == e.Key) && (token == "" || token == e.Token) && (!numbered || int64(number(n)) == e.Value.N)
}

func (a *audit) readActs(client, text string) error {
	for text != "" {
		i := slices.IndexFunc(meanings, func(m meaning) bool { return m.words.MatchString(text) })
		if i < 0 {
			return fmt.Errorf("%q means nothing that a client does", text)
		}
		c := clause{meanings[i], client, meanings[i].words.FindStringSubmatch(text)}
		if err := a.follow(c); err != nil {
			return fmt.Errorf("%q: %w", c.match[0], err)
		}
		text = text[len(c.match[0]):]
	}
	return nil
}

// follow moves on to the event that a clause tells of. Several clients' vain acquires
// may interleave, but whatever is told next must come after all of them.
func (a *audit) follow(c clause) error {
	if a.dead[c.client] && c.f != history.Init && c.phase != history.OK && c.phase != history.Fail {
		return fmt.Errorf("%s has been killed", c.client)
	}
	if c.f == history.Init {
		delete(a.dead, c.client)
	}
	vain := c.f == history.Acquire && (c.phase == history.Fail || c.phase == history.Info)
	at := max(a.at, a.retried)
	switch {
	case vain:
		at = a.at
	case c.f == history.Cancel: // the answer is told, which comes some time after it
		return a.followCancel(c, at)
	}
	for i := range max(number(c.part("times")), 1) {
		if at = a.find(at, c.tells); at < 0 {
			return fmt.Errorf("%s did not do that after line %d", c.client, a.line())
		}
		if i == 0 || !vain {
			a.at = at
		}
	}
	a.retried = max(a.retried, at)
	if err := a.checkMeans(at, c.part("by")); err != nil {
		return err
	}
	if c.part("worked") != "" && a.outcome(at) != history.OK {
		return fmt.Errorf("the release on line %d did not work", a.events[at].Line)
	}
	return a.checkUnhealed()
}

func (a *audit) followCancel(c clause, after int) error {
	for at := a.find(-1, c.tells); at >= 0; at = a.find(at, c.tells) {
		grant := a.events[at].Grant
		if a.find(after, func(e *history.Event) bool { return e.F == history.Acquire && e.Grant == grant && e.Type != history.OK }) >= 0 {
			return nil
		}
	}
	return fmt.Errorf("no cancelled acquire of %s ended after line %d", c.client, a.line())
}

func (a *audit) outcome(invoke int) history.Type {
	sent := a.events[invoke]
	if i := a.find(invoke, func(e *history.Event) bool {
		return e.Process == sent.Process && e.F == sent.F && e.Key == sent.Key && e.Grant == sent.Grant
	}); i >= 0 {
		return a.events[i].Type
	}
	return history.Invoke
}
