package storytest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker/history"
)

func sentBy(e *history.Event, process string) bool {
	return e.F == history.Command && e.Type == history.Invoke && e.Process == process
}

// checkMeans holds "by SETNX and EXPIRE" against what was sent during the call that has an event at told.
func (a *audit) checkMeans(told int, names string) error {
	if names == "" {
		return nil
	}
	call := a.events[told]
	ofCall := func(e *history.Event) bool {
		return e.Process == call.Process && e.F == call.F && e.Key == call.Key && e.Grant == call.Grant
	}
	first, last := told, told
	if call.Type == history.Invoke {
		last = a.find(told, ofCall)
	}
	for first > 0 && (a.events[first].Type != history.Invoke || !ofCall(&a.events[first])) {
		first--
	}
	host := call.Process
	if i := a.find(-1, func(e *history.Event) bool { return e.F == history.Init && e.Process == host && e.Value.Host != "" }); i >= 0 {
		host = a.events[i].Value.Host
	}
	for name := range strings.SplitSeq(strings.ReplaceAll(names, " and ", ", "), ", ") {
		named := func(e *history.Event) bool {
			return sentBy(e, host) && (string(e.Value.Name) == name || strings.Contains(e.Value.Text, " "+name+"("))
		}
		if i := a.find(first, named); i < 0 || i > last {
			return fmt.Errorf("%s sent no %s during that call", call.Process, name)
		}
	}
	return nil
}

var aftermath = regexp.MustCompile(` By then (\S+) had run the (.+?) and answered “(.*?)…?”(?:, and (\S+) sent nothing else)?\.$`)

// checkAftermath holds what a sentence says of the command at which a fault struck.
func (a *audit) checkAftermath(f *fault, sentence string) error {
	m := aftermath.FindStringSubmatch(sentence)
	if m == nil {
		return nil
	}
	node, name, reply, silent := m[1], m[2], m[3], m[4]
	sent := a.find(-1, func(e *history.Event) bool { return e.F == history.Command && e.Value.Seq == f.Seq })
	if !f.Reply || sent < 0 || a.find(sent, func(e *history.Event) bool {
		v := e.Value
		return e.F == history.Command && v.Seq == f.Seq && e.Error != history.Injected &&
			string(v.Node) == node && string(v.Name) == name && strings.HasPrefix(v.Text, reply)
	}) < 0 {
		return fmt.Errorf("the fault did not strike at that reply to %s", name)
	}
	if silent == "" {
		return nil
	}
	next := a.find(sent, func(e *history.Event) bool { return sentBy(e, silent) || e.F == history.Init && e.Process == silent })
	if !slices.Contains(f.Clients, silent) || next >= 0 && a.events[next].F == history.Command {
		return fmt.Errorf("%s did not stop at its %s", silent, name)
	}
	return nil
}
