package reports

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
)

const (
	maxCommandText = 600                   // is more than a codec records, so only a hand-written text is cut
	maxFanOut      = 16                    // nodes in one exchange
	noticeable     = 20 * time.Millisecond // A reply that took longer has its delay told.
)

// exchange is one command as a client sent it to one node, or to several.
type exchange []*command

// exchangesOf joins the commands that fan out. Two are never joined if apart says so of their moments.
func exchangesOf(commands []*command, apart func(a, b timeline.Moment) bool) []exchange {
	const overtaking = 6 // One node may be so many commands ahead of another.
	var all []exchange
	recent := map[string][]int{}
	for _, c := range commands {
		own := recent[c.Client]
		if i := slices.IndexFunc(own, func(i int) bool { return all[i].takes(c) && !apart(all[i][0].Sent, c.Sent) }); i >= 0 {
			all[own[i]] = append(all[own[i]], c)
			continue
		}
		// An exchange is over once its own command has gone to one of its nodes again.
		own = slices.DeleteFunc(own, func(i int) bool { return all[i][0].Text == c.Text })
		recent[c.Client], all = append(own[max(0, len(own)+1-overtaking):], len(all)), append(all, exchange{c})
	}
	return all
}

func (x exchange) takes(c *command) bool {
	first := x[0]
	return c.Text == first.Text && c.Name == first.Name && c.Push == first.Push && c.routine() == first.routine() &&
		len(x) < maxFanOut && !slices.ContainsFunc(x, func(other *command) bool { return other.Node == c.Node })
}

func (x exchange) byNode() exchange {
	return slices.SortedFunc(slices.Values(x), func(a, b *command) int { return byName(a.Node, b.Node) })
}

func (x exchange) where(is func(*command) bool) exchange {
	return slices.DeleteFunc(slices.Clone(x), func(c *command) bool { return !is(c) })
}

func (x exchange) struck() bool {
	return slices.ContainsFunc(x, func(c *command) bool { return c.struck != nil })
}

func (x exchange) nodes() string {
	var names []string
	for _, c := range x.byNode() {
		names = append(names, shorten(c.Node, maxName))
	}
	return strings.Join(names, ", ")
}

// answers says what came back, naming the nodes only if they differ: "n1, n2: OK; n3: nil".
func (x exchange) answers(limit int) string {
	var texts []string
	alike := map[string]exchange{}
	for _, c := range x.byNode() {
		text := c.answer(limit)
		if alike[text] == nil {
			texts = append(texts, text)
		}
		alike[text] = append(alike[text], c)
	}
	for i, text := range texts {
		if len(texts) > 1 {
			texts[i] = alike[text].nodes() + ": " + text
		}
		if took := slices.MinFunc(alike[text], byDelay).delay(); took >= noticeable {
			texts[i] += " after " + duration(took)
			if !slices.ContainsFunc(alike[text], (*command).inTime) {
				texts[i] += ", when the call was over"
			}
		}
	}
	return strings.Join(texts, "; ")
}

func byDelay(a, b *command) int { return cmp.Compare(a.delay(), b.delay()) }

// Polls differ in their random tokens and timestamps, and their replies also in the time that is left.
const randomToken = `[\w+/-]+…|[[:alnum:]]{20,}|[0-9a-f]{12,}`

var (
	varyingInText  = regexp.MustCompile(randomToken + `|\d{9,}`)
	varyingInReply = regexp.MustCompile(randomToken + `|\d{2,}`)
)

// pattern is the same for the repeats of an exchange that had the same outcome.
func (x exchange) pattern() string {
	const uncut = 280 // Where a codec cut a long text depends on the length of its tokens.
	text := x[0].text()
	pattern := varyingInText.ReplaceAllString(text, "")
	if strings.HasSuffix(text, "…") {
		pattern = pattern[:min(len(pattern), uncut)]
	}
	for _, c := range x.byNode() {
		pattern += "\n" + c.Node + "\n" + varyingInReply.ReplaceAllString(c.answer(maxText), "")
	}
	return pattern
}

func (c *command) text() string { return shorten(cmp.Or(c.Text, c.Name, "(no text)"), maxCommandText) }

// routine reports whether the command is a handshake or a heartbeat that went as usual.
func (c *command) routine() bool {
	return c.Routine && c.struck == nil && !c.held && (c.Error == "" || c.Error == history.NoReply)
}

// replied reports whether there was a reply, even one that was lost.
func (c *command) replied() bool {
	return !c.Push && c.Error != history.RequestLost && (c.Reply != "" || c.Error == history.ReplyLost || c.Error == history.Injected)
}

// unheard reports whether the reply was on its way when a fault killed the client.
func (c *command) unheard() bool {
	return c.struck != nil && c.struck.AtReply && c.struck.kills(c.Client)
}

// arrival is where the reply belongs among other events.
func (c *command) arrival() timeline.Moment {
	if c.unheard() {
		return c.struck.Began
	}
	return c.Ended
}

// delay is how long the client waited for a reply that it got.
func (c *command) delay() time.Duration {
	if !c.replied() || c.fate() == "lost" {
		return 0
	}
	return c.Ended.Time - c.Sent.Time
}

// retried reports whether the command met an error of the usual kind, such as NOSCRIPT, which its call got past.
func (c *command) retried() bool {
	return c.fate() == "rejected" && c.followed && c.during != nil && c.during.Outcome == history.OK
}

// inTime reports whether the reply came before the call ended that the command was part of.
func (c *command) inTime() bool { return c.call() == "" || c.Ended.Line < c.during.Line }

// fate is one word for how a command ended, or none if it was answered in the usual way.
func (c *command) fate() string {
	switch {
	case c.Error == history.RequestLost, c.Error == history.ReplyLost, c.unheard():
		return "lost"
	case c.Error == history.Injected:
		return "injected"
	case c.held:
		return "held"
	case c.Outcome == history.Fail:
		return "rejected"
	}
	return ""
}

func (c *command) answer(limit int) string {
	reply := shorten(c.Reply, limit)
	switch {
	case c.Push:
		return ""
	case c.Error == history.Injected:
		return reply + " (injected)"
	case c.Error == history.ReplyLost, c.unheard() && c.replied():
		return strings.TrimSpace(reply + " (" + history.ReplyLost + ")")
	case c.Error != "":
		return strings.TrimSpace(reply + " " + shorten(c.Error, limit))
	case c.Outcome == history.Invoke:
		return history.NoReply
	case c.held:
		return reply + " (held)"
	}
	return cmp.Or(reply, "no reply is due")
}

// call names the call that the command was part of.
func (c *command) call() string {
	if c.during == nil || c.during.Phase == timeline.WorkDone || c.during.Phase == timeline.WorkSent {
		return ""
	}
	return string(c.during.F)
}

// whole has all that is known of an exchange, for someone who asks.
func (x exchange) whole() string {
	lines := []string{x[0].text()}
	for _, c := range x.byNode() {
		from, to, answer := shorten(c.sender(), maxName), shorten(c.Node, maxName), ": "+c.answer(maxCommandText)
		if c.Push {
			from, to, answer = to, from, ", unasked"
		}
		lines = append(lines, fmt.Sprintf("%s to %s at %s, line %d%s", from, to, instant(c.Sent.Time), c.Sent.Line, answer))
	}
	return strings.Join(lines, "\n")
}

// abridge cuts the middle out of a text, since a script's keys and values come at its end.
func abridge(text string, n int) string {
	runes := []rune(text)
	if len(runes) <= n {
		return text
	}
	tail := n * 2 / 5
	return string(runes[:n-tail-3]) + " … " + string(runes[len(runes)-tail:])
}
