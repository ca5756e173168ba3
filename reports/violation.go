package reports

import (
	"fmt"

	"github.com/lockpick/lockpick/checker"
)

// collision is a witness of exclusion, in words. Either two certain holds overlapped,
// or the lock broke its promise: it was granted during another client's lease, at one
// instant, and nobody need have claimed it.
type collision struct{ *checker.Witness }

func (c collision) overlapped() bool { return c.To > c.From }

// parties names the earlier holder and the later one. They share a name if the client was started anew.
func (c collision) parties() (first, second string) {
	if len(c.Clients) == 0 {
		return "one client", "another"
	}
	return shorten(c.Clients[0], maxName), shorten(c.Clients[len(c.Clients)-1], maxName)
}

// excess says what was too much for a lock that several may hold.
func (c collision) excess() string {
	if c.Room.Permits > 0 && (!c.Room.ReadWrite || len(c.Grants) > 2) {
		return fmt.Sprintf("%d holders on %s", c.Room.Permits+1, count(c.Room.Permits, "permit"))
	}
	return "a writer and another client at once"
}

// step is its sentence in a story.
func (c collision) step() string {
	if !c.Room.Mutex() {
		return sentence("This refutes exclusion: " + c.Summary)
	}
	first, second := c.parties()
	if c.overlapped() {
		return fmt.Sprintf("Clients %s and %s both held the lock for %s, from when %s got it.", first, second, duration(c.To-c.From), second)
	}
	return fmt.Sprintf("That broke a promise: %s was granted the lock while %s had not released it and was still within its lease.", second, first)
}

// headline is its clause in a conclusion.
func (c collision) headline() string {
	switch {
	case c.Room.Mutex():
	case c.overlapped():
		return "The lock had " + c.excess() + " for " + duration(c.To-c.From)
	default:
		return "The lock was granted to " + c.excess()
	}
	if c.overlapped() {
		return "Two clients held the lock at once for " + duration(c.To-c.From)
	}
	first, second := c.parties()
	return fmt.Sprintf("The lock was granted to %s while it was still promised to %s", second, first)
}

// label names it on a timeline.
func (c collision) label() string {
	if !c.Room.Mutex() {
		return c.excess()
	}
	if c.overlapped() {
		return "two holders for " + duration(c.To-c.From)
	}
	first, second := c.parties()
	return fmt.Sprintf("%s granted within %s's lease", second, first)
}

// witnessLabel names any witness in a drawing, and gives the class of its marks.
func witnessLabel(p checker.Property, w *checker.Witness) (text, class string) {
	switch {
	case p == checker.Exclusion:
		return collision{w}.label(), "violation"
	case p.IsWeakness():
		return "a weakness: " + string(p) + " refuted", "violation weakness"
	}
	return string(p) + " refuted", "violation"
}
