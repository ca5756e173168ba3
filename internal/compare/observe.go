package compare

import (
	"strings"
	"time"

	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/checker/timeline"
	"github.com/lockpick/lockpick/internal/results/folder"
)

// slice is the grain of availability. It goes by time, since a share of requests
// would let a burst of quick sales outweigh a long outage.
const slice = 100 * time.Millisecond

// observer finds in a history what the verdicts leave out.
type observer struct {
	faulted bool
	blocked bool // since the first fault

	killed, ended time.Duration   // the outage: from the kill step to the end of the next
	asked         map[string]bool // grants asked for since the kill
	sales         []time.Duration // made under those
}

func observe(dir string) (*observer, error) {
	return folder.ReadHistory(dir, func(reader *history.Reader) (*observer, error) {
		o := &observer{}
		return o, timeline.New().Read(reader, o.see)
	})
}

func (o *observer) see(e timeline.Event) {
	outage := o.asked != nil && o.ended == 0
	switch e := e.(type) {
	case *timeline.Fault:
		o.faulted = true
	case timeline.Step:
		if strings.HasPrefix(e.Text, "kill") {
			o.killed, o.asked = e.Time, map[string]bool{}
			return
		}
		o.blocked = o.blocked || o.faulted && strings.Contains(e.Text, "(blocked")
		if outage {
			o.ended = e.Time
		}
	case *timeline.Call:
		if outage && e.Phase == timeline.AcquireSent {
			o.asked[e.GrantID] = true
		} else if outage && e.F == history.Write && e.Outcome == history.OK && o.asked[e.GrantID] {
			o.sales = append(o.sales, e.Time)
		}
	}
}

// selling returns the percentage of the outage's whole slices that saw a sale.
func (o *observer) selling() (percent float64, ok bool) {
	whole := int((o.ended - o.killed) / slice)
	if whole <= 0 {
		return 0, false
	}
	sold := map[int]bool{}
	for _, at := range o.sales {
		if i := int((at - o.killed) / slice); i < whole {
			sold[i] = true
		}
	}
	return 100 * float64(len(sold)) / float64(whole), true
}
