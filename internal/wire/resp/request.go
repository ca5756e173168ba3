package resp

import (
	"bytes"
	"strings"

	"github.com/lockpick/lockpick/internal/traffic"
)

// transaction is what EXEC takes over from the commands that wait for it.
type transaction struct {
	errors  errorSet
	secrecy secrecy
}

// request notes a command. Of its argc arguments, args has the first ones, after the name.
func (d *decoder) request(size int, args [][]byte, argc int) (traffic.Frame, error) {
	skipped := d.skipReply
	if d.skipReply = false; len(args) == 0 {
		return traffic.Frame{Size: size}, nil // The server ignores an empty command.
	}
	c := describe(args)
	c.argc, c.Unanswered = argc, skipped || d.repliesOff
	errors := d.errorsOf(c)
	if err := d.follow(c, args, skipped); err != nil {
		return traffic.Frame{}, err
	}
	if !c.Unanswered {
		if len(d.pending) == maxPending {
			return traffic.Frame{}, errBacklog
		}
		if d.pending = append(d.pending, c); !c.Routine {
			c.Errors = errorNames[errors]
		}
	}
	return traffic.Frame{Size: size, Request: &c.Command}, nil
}

// errorsOf returns the errors that the server could give to a command at this point of the connection.
func (d *decoder) errorsOf(c *call) errorSet {
	errors := commands[c.Name].errors
	switch {
	case d.multi != nil && c.Name == "EXEC":
		// The server judges the queued commands again, and READONLY comes before MASTERDOWN.
		if errors |= d.multi.errors; errors&readOnly != 0 {
			errors &^= masterDown
		}
	case d.multi != nil:
		// A script is neither looked up nor run until EXEC, whose reply then has its error as an element.
		c.script, errors = nil, errors&^noScript
		d.multi.errors |= errors
	case c.script != nil && !strings.HasSuffix(c.Name, "_RO"):
		errors |= c.script.errors
	}
	return errors
}

// follow keeps up with the commands that change how later ones are answered.
func (d *decoder) follow(c *call, args [][]byte, skipped bool) error {
	if d.multi != nil {
		if _, subscribes := confirmations[c.Name]; subscribes || c.Shape == clientReply || c.Name == "MONITOR" {
			return errModeInMulti // EXEC's reply then has more or fewer elements than it declares.
		}
		if d.multi.secrecy = max(d.multi.secrecy, c.secrecy); c.Name == "EXEC" {
			c.secrecy = d.multi.secrecy
		}
	}
	switch c.Name {
	case "MULTI":
		if d.multi == nil {
			d.multi = new(transaction)
		}
	case "EXEC", "DISCARD":
		d.multi = nil
	case "RESET":
		d.multi, d.repliesOff, c.Unanswered = nil, false, skipped
	case "MONITOR":
		c.Unanswered = c.Unanswered || d.monitoring
	case "SYNC", "PSYNC":
		return errReplication
	case "CLIENT":
		if c.Shape == clientReply && len(args) == 3 {
			d.setReplies(c, args[2])
		}
	}
	return nil
}

const clientReply = "CLIENT REPLY"

func (d *decoder) setReplies(c *call, mode []byte) {
	switch string(bytes.ToUpper(mode)) {
	case "ON":
		d.repliesOff, c.Unanswered = false, false
	case "OFF":
		d.repliesOff, c.Unanswered = true, true
	case "SKIP":
		d.skipReply, c.Unanswered = !d.repliesOff, true
	}
}
