package resp

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/lockpick/lockpick/internal/traffic"
)

// The kinds of subscription.
const (
	channel = iota
	pattern
	shard
)

// confirmations are the commands that are answered once for each channel, with a push of their own name.
var confirmations = map[string]int{
	"SUBSCRIBE": channel, "UNSUBSCRIBE": channel,
	"PSUBSCRIBE": pattern, "PUNSUBSCRIBE": pattern,
	"SSUBSCRIBE": shard, "SUNSUBSCRIBE": shard,
}

type subscriptions struct {
	counts [3]int // by kind
	// In version 2 a push is a plain array, so a subscriber may send only commands whose replies look like none.
	arraysArePushes bool
	owed            int // confirmations still to come for a command that has had its first
}

// push reads a value that is no plain reply: a message, a confirmation, or a line from MONITOR.
func (d *decoder) push(v value) (frame traffic.Frame, ok bool) {
	root := v.items[0]
	if d.monitoring && root.kind == '+' {
		return monitored(v.text(0))
	}
	if root.kind != '>' && (root.kind != '*' || !d.expectsArrayPush()) {
		return frame, false
	}
	name := upper(v.text(1))
	if kind, confirms := confirmations[name]; confirms && root.count == 3 {
		return d.confirmation(v, name, kind), true
	}
	isMessage := name == "MESSAGE" || name == "PMESSAGE" || name == "SMESSAGE"
	switch last := len(v.items) - 1; {
	case !isMessage && root.kind == '*':
		return frame, false // PING's reply is an array too.
	case isMessage && last >= 3 && isEvent(v.text(last-1), v.text(last)):
		v, frame.Replace = d.rewrite(v, last)
	}
	text := []byte(name)
	for i := 2; i < len(v.items) && len(text) < maxReply; {
		if text = append(text, ' '); isMessage && i < root.count {
			text, i = appendWord(text, v.text(i), true), i+1 // A channel's name is shown whole, like a key.
		} else {
			text, i = appendItem(text, v, i, noSecrets)
		}
	}
	frame.Reply = &traffic.Answer{Name: name, Text: traffic.Clip(string(text), maxReply)}
	return frame, true
}

func (d *decoder) expectsArrayPush() bool {
	if d.subscriptions.arraysArePushes || d.subscriptions.owed > 0 || len(d.pending) == 0 {
		return true
	}
	_, subscribes := confirmations[d.pending[0].Name]
	return subscribes
}

// confirmation takes a command's first confirmation for its reply. The others follow it uncounted.
func (d *decoder) confirmation(v value, name string, kind int) traffic.Frame {
	s := &d.subscriptions
	total, _ := strconv.Atoi(string(v.text(3)))
	if s.counts[kind] = total; kind != shard {
		s.counts[kind] -= s.counts[channel+pattern-kind] // The server counts channels and patterns together.
	}
	s.arraysArePushes = v.items[0].kind == '*' && s.counts != [3]int{}
	if s.owed > 0 {
		s.owed--
		return traffic.Frame{}
	}
	answer := &traffic.Answer{Text: show(v, noSecrets)}
	if len(d.pending) == 0 || d.pending[0].Name != name || d.pending[0].refusal != nil {
		answer.Name, answer.Routine = name, true // Confirmations come even when replies are off.
		return traffic.Frame{Reply: answer}
	}
	c := d.answered()
	if answer.To, s.owed = &c.Command, c.argc-1; c.argc == 0 && strings.Contains(name, "UNSUB") {
		s.owed = s.counts[kind] // It leaves all that are left.
	}
	return traffic.Frame{Reply: answer}
}

// monitored reads a line such as: 1700000000.000001 [0 127.0.0.1:50000] "GET" "k"
func monitored(line []byte) (frame traffic.Frame, ok bool) {
	_, command, ok := bytes.Cut(line, []byte(`] "`))
	if !ok {
		return frame, false
	}
	text := describe(splitWords(line[len(line)-len(command)-1:])).Text
	return traffic.Frame{Reply: &traffic.Answer{Name: "MONITOR", Text: text}}, true
}
