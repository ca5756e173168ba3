package workloads

import "sync"

// answers lets others wait for a client's next answer from its lock.
type answers struct {
	mu   sync.Mutex
	next chan struct{} // It is nil while nobody waits.
}

// NextAnswer returns a channel that is closed once one of the client's calls on
// the lock has ended and is in the history, whatever the answer was.
func (c *Client) NextAnswer() <-chan struct{} {
	c.answers.mu.Lock()
	defer c.answers.mu.Unlock()
	if c.answers.next == nil {
		c.answers.next = make(chan struct{})
	}
	return c.answers.next
}

func (a *answers) announce() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.next != nil {
		close(a.next)
		a.next = nil
	}
}
