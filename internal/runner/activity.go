package runner

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/lockpick/lockpick/internal/traffic"
)

// activity follows an application's commands, but for handshakes and heartbeats, on their way to the history.
type activity struct {
	traffic.Observer
	spoke chan struct{} // closed at the first

	mu       sync.Mutex
	messages int
	open     int
	last     time.Time
	servers  map[string]bool
	waiting  map[string]chan struct{} // by client
}

func newActivity(to traffic.Observer) *activity {
	return &activity{Observer: to, spoke: make(chan struct{}), servers: map[string]bool{}, waiting: map[string]chan struct{}{}}
}

func (a *activity) note(m traffic.Message, opened int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.messages++; a.messages == 1 {
		close(a.spoke)
	}
	server, _, _ := strings.Cut(m.To, ".")
	a.open, a.last, a.servers[server] = a.open+opened, time.Now(), true
	if waiting := a.waiting[m.From]; waiting != nil && opened >= 0 {
		close(waiting)
		delete(a.waiting, m.From)
	}
}

func (a *activity) Began(m traffic.Message) int64 {
	if m.Command != nil && !m.Command.Routine {
		a.note(m, 1)
	}
	return a.Observer.Began(m)
}

func (a *activity) Ended(m traffic.Message, fate traffic.Fate) {
	if a.Observer.Ended(m, fate); m.Command != nil && !m.Command.Routine {
		a.note(m, -1)
	}
}

func (a *activity) Unread(m traffic.Message, why error) {
	a.note(m, 0)
	a.Observer.Unread(m, why)
}

// next returns a channel that is closed at a client's next command.
func (a *activity) next(client string) <-chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.waiting[client] == nil {
		a.waiting[client] = make(chan struct{})
	}
	return a.waiting[client]
}

func (a *activity) count() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.messages
}

func (a *activity) used(server string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.servers[server]
}

func (a *activity) awaitQuiet(ctx context.Context, limit time.Time) {
	for ; ctx.Err() == nil && time.Now().Before(limit); time.Sleep(silence / 3) {
		a.mu.Lock()
		quiet := a.open == 0 && time.Since(a.last) > silence
		if a.mu.Unlock(); quiet {
			return
		}
	}
}
