package resp

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/lockpick/lockpick/internal/traffic"
)

// describe names a command and words it. The first of args is its name.
func describe(args [][]byte) *call {
	// A name with a space is a whole command sent as one word by mistake. The rest of it may be a password.
	name, _, spaced := bytes.Cut(args[0], []byte(" "))
	c := &call{Name: upper(name)}
	t := commands[c.Name]
	c.Shape, c.Routine, c.announces, c.secrecy = c.Name, t.routine, t.announces, t.secrecy
	if t.subcommand && len(args) > 1 {
		sub, _, more := bytes.Cut(args[1], []byte(" "))
		c.Shape, spaced = c.Name+" "+upper(sub), spaced || more
	}
	if spaced {
		c.Text, c.secrecy = c.Shape+" "+traffic.Hidden, allSecret
		return c
	}
	if c.secrecy != noSecrets {
		args = hideSecrets(c.Name, args)
	}
	switch c.Name {
	case "EVAL", "EVAL_RO", "EVALSHA", "EVALSHA_RO":
		if len(args) > 2 {
			c.describeEval(args)
			return c
		}
	case "SCRIPT":
		if c.Routine = c.Shape == "SCRIPT LOAD" || c.Shape == "SCRIPT EXISTS"; c.Shape == "SCRIPT LOAD" && len(args) == 3 {
			c.Text = traffic.Clip(c.Shape+" "+scripts.learn(args[2]).text, traffic.MaxText)
			return c
		}
	case "FCALL", "FCALL_RO":
		if len(args) > 1 {
			c.Shape += " " + clip(args[1], traffic.MaxName)
		}
	case "SUBSCRIBE", "PSUBSCRIBE":
		c.Routine = len(args) > 1 && isEventName(args[1]) // A client that follows Sentinel's news is only finding its server.
	}
	c.Shape += optionsIn(args, t.optionsAt)
	c.Text = traffic.Clip(string(appendArgs([]byte(c.Name), args[1:], 1, traffic.MaxText)), traffic.MaxText)
	return c
}

// describeEval puts the script last, where it cannot crowd out the keys and arguments.
func (c *call) describeEval(args [][]byte) {
	if strings.HasPrefix(c.Name, "EVALSHA") {
		c.script = scripts.find(args[1])
	} else {
		c.script = scripts.learn(args[1])
	}
	keys, _ := strconv.Atoi(string(args[2]))
	text := appendArgs([]byte(c.Name), args[2:], 1+keys, traffic.MaxText/2)
	c.Shape += " " + c.script.sha
	c.Text = traffic.Clip(string(text)+" script: "+c.script.text, traffic.MaxText)
}

func optionsIn(args [][]byte, first int) (found string) {
	const most = 8
	for i := first; first > 0 && i < min(len(args), first+most); i++ {
		option := upper(args[i])
		operands, ok := options[option]
		if !ok {
			break
		}
		found, i = found+" "+option, i+operands
	}
	return found
}

func upper(word []byte) string { return strings.ToUpper(clip(word, traffic.MaxName)) }

// clip is traffic.Clip for text that may be far longer than the limit.
func clip(text []byte, limit int) string {
	return traffic.Clip(string(text[:min(len(text), 4*limit)]), limit)
}
