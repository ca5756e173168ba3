package reports

import (
	"maps"
	"slices"

	"github.com/lockpick/lockpick/checker/history"
)

// openCalls are the calls and grants that have yet to end. They are kept by
// client, so that one client's exit costs nothing for the others.
type openCalls struct {
	byClient map[string]map[callID]*call
	count    int
}

type callID struct {
	key, grant string
	f          history.Func
}

func (o *openCalls) put(c *call) {
	own := o.byClient[c.client]
	if own == nil {
		o.forgetIdle()
		own = map[callID]*call{}
		o.byClient[c.client] = own
	}
	o.count -= len(own)
	own[callID{c.key, c.grant, c.f}] = c
	o.count += len(own)
}

// forgetIdle bounds the memory of a log that names a new client for each call.
func (o *openCalls) forgetIdle() {
	if len(o.byClient) >= 2*maxOpen {
		maps.DeleteFunc(o.byClient, func(_ string, own map[callID]*call) bool { return len(own) == 0 })
	}
}

func (o *openCalls) find(e *history.Event, f history.Func) *call {
	return o.byClient[e.Process][callID{e.Key, e.Grant, f}]
}

func (o *openCalls) take(e *history.Event, f history.Func) *call {
	own, id := o.byClient[e.Process], callID{e.Key, e.Grant, f}
	c := own[id]
	if c != nil {
		delete(own, id)
		o.count--
	}
	return c
}

func (o *openCalls) takeAllOf(client string) []*call {
	calls := slices.Collect(maps.Values(o.byClient[client]))
	delete(o.byClient, client)
	o.count -= len(calls)
	return calls
}

func (o *openCalls) takeAll() (calls []*call) {
	for client := range o.byClient {
		calls = append(calls, o.takeAllOf(client)...)
	}
	return calls
}
