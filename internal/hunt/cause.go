package hunt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
	"github.com/lockpick/lockpick/internal/results/folder"
)

// cause is how the first fault of a trial met the lock. With no kind, there was none.
type cause struct {
	kind  string       // of the fault
	call  history.Func // on the lock, that the struck client was in; empty between calls
	story string       // of all the faults
}

// causeOf reads the cause from a trial's history.
func causeOf(t *trial) cause {
	why, _ := folder.ReadHistory(t.dir, readCause) // the checker has just read it whole
	return why
}

func readCause(reader *history.Reader) (why cause, err error) {
	calls := map[string]history.Func{}
	var stories []string
	err = timeline.New().Read(reader, func(e timeline.Event) {
		switch e := e.(type) {
		case *timeline.Call:
			if e.Grant != nil && e.F != history.Check {
				if delete(calls, e.Owner.Name); e.Outcome == history.Invoke {
					calls[e.Owner.Name] = e.F
				}
			}
		case timeline.Cancel:
			if why.kind != "" {
				stories = append(stories, e.Client+" cancelled its acquire")
			}
		case *timeline.Fault:
			story, call := e.Text, history.Func("")
			if i := slices.IndexFunc(e.Clients, func(c string) bool { return calls[c] != "" }); i >= 0 {
				call = calls[e.Clients[i]]
				story += fmt.Sprintf(", during %s's %s", e.Clients[i], call)
			}
			if stories = append(stories, story); why.kind == "" {
				why.kind, why.call = e.Kind, call
			}
		}
	})
	why.story = strings.Join(slices.Compact(stories), ", and ")
	return why, err
}

// like reports whether two causes may be one: either needs no fault, or they strike the
// same call, or they are of one kind and either comes between calls.
func (c cause) like(other cause) bool {
	return c.kind == "" || other.kind == "" || c.call == other.call || c.kind == other.kind && (c.call == "" || other.call == "")
}

func (c cause) String() string {
	if c.kind == "" {
		return "with no fault"
	}
	return "after " + c.story
}
