package reports

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/lockpick/lockpick/checker/history"
)

// nameCommands has the grants and releases that bear on the lead witness say by which commands they were made.
func (d *digest) nameCommands() {
	const few = 3
	names, telling := map[int64][]string{}, map[int64]bool{} // by the line on which their call was sent
	greetings := map[string]bool{}                           // what a client sends on any new connection
	for _, c := range d.commands.kept {
		if c.early {
			greetings[c.Text] = true
		}
		if name := c.toldName(); c.during != nil && !c.Routine && !c.retried() && !greetings[c.Text] && plainWord.MatchString(name) {
			line := c.during.Sent.Line
			names[line] = append(slices.DeleteFunc(names[line], func(n string) bool { return n == name }), name)
			telling[line] = telling[line] || c.telling
		}
	}
	for _, c := range d.calls {
		if all := names[c.firstLine]; telling[c.firstLine] && (c.f == history.Acquire && c.outcome == history.OK || c.f == history.Release && c.settled()) {
			c.commands = all[max(0, len(all)-few):]
		}
	}
}

var selectedFunction = regexp.MustCompile(`^(?i:SELECT) (\w+)\(`)

// toldName is the command's name, or the function that a SELECT only serves to call, such as GET_LOCK.
func (c *command) toldName() string {
	name := c.Name
	if m := selectedFunction.FindStringSubmatch(c.Text); m != nil {
		name = m[1]
	}
	return shorten(name, maxName)
}

// aftermath says what became of the command at whose reply a fault struck, as a sentence to follow the fault's.
func (f *fault) aftermath() string {
	c := f.command
	if c == nil || !f.AtReply || c.Push || c.Reply == "" || c.Error == history.Injected {
		return ""
	}
	text := fmt.Sprintf(" By then %s had run the %s and answered “%s”", shorten(c.Node, maxName), shorten(c.Name, maxName), shorten(c.Reply, maxName))
	if c.last && f.kills(c.Client) {
		text += ", and " + shorten(c.Client, maxName) + " sent nothing else"
	}
	return text + "."
}
