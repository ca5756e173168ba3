package jepsen

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/lockpick/lockpick/checker/history"
)

// maxEvent is the length in bytes of the longest event. A line may hold any number of them.
const maxEvent = history.MaxLine

// ErrNative says that a file is in Lockpick's own format.
var ErrNative = errors.New("this is a Lockpick history, not one of Jepsen's")

// event holds the text of the fields that matter, until the next one is read.
type event struct {
	kind, f, process, value, key, time, err []byte

	dialect *dialect
	line    int64
}

// reader reads events, in a list or not, from a buffer of fixed size.
type reader struct {
	in *bufio.Reader
	scanner
	ended   bool // text reaches the end of the file
	counted int  // how much of text line accounts for
	line    int64
	afterCR bool // so an LF that comes next ends no further line

	begun, closed bool
	closer        byte   // of the list that is open
	cut           string // says how the file stops short, if it does
}

func newReader(in io.Reader) *reader {
	return &reader{in: bufio.NewReaderSize(in, maxEvent+1), line: 1}
}

// next overwrites e with the next event, or returns io.EOF.
func (r *reader) next(e *event) error {
	for {
		r.countLines(r.at)
		found, err := r.item(e)
		switch {
		case err == nil && found:
			return nil
		case err == nil:
		case !errors.Is(err, errShort):
			return atLine(r.line, err)
		case r.ended:
			return r.finish()
		default:
			if err := r.refill(); err != nil {
				return atLine(r.line, err)
			}
		}
	}
}

func atLine(line int64, err error) error { return fmt.Errorf("line %d: %w", line, err) }

// countLines takes LF, CRLF and CR as the end of a line.
func (r *reader) countLines(upTo int) {
	text := r.text[r.counted:upTo]
	if len(text) == 0 {
		return
	}
	ends := bytes.Count(text, []byte("\n"))
	if returns := bytes.Count(text, []byte("\r")); returns > 0 {
		ends += returns - bytes.Count(text, []byte("\r\n"))
	}
	if r.afterCR && text[0] == '\n' {
		ends--
	}
	r.line, r.counted, r.afterCR = r.line+int64(ends), upTo, text[len(text)-1] == '\r'
}

// refill drops what was read, and starts the unfinished item again with more text.
func (r *reader) refill() (err error) {
	if len(r.text)-r.counted > maxEvent {
		return fmt.Errorf("the event is longer than the limit of %d bytes, or a bracket or quote is not closed", maxEvent)
	}
	first := r.text == nil
	_, _ = r.in.Discard(r.counted) // they are in the buffer
	r.text, err = r.in.Peek(r.in.Size())
	r.at, r.counted, r.ended = 0, 0, errors.Is(err, io.EOF)
	if first && bytes.HasPrefix(r.text, []byte("\ufeff")) {
		r.at = len("\ufeff")
	}
	if r.ended {
		return nil
	}
	return err
}

// item reads an event, or something that may stand between two.
func (r *reader) item(e *event) (found bool, err error) {
	r.dialect = ednBytes
	for r.at < len(r.text) && ednBytes[r.text[r.at]] == blank {
		r.at++
	}
	r.countLines(r.at)
	c, err := r.peek(0)
	switch {
	case err != nil:
		return false, err
	case r.at > r.counted: // a comment
		return false, nil
	case r.closed:
		return false, errors.New("there is more after the end of the list of events")
	case c == '{' || c == '#':
		r.begun = true
		return true, r.event(e)
	case !r.begun && closers[c] != 0:
		r.begun, r.closer = true, closers[c]
	case r.closer != 0 && c == r.closer:
		r.closed = true
	default:
		text := r.text[r.at:]
		if end := bytes.IndexAny(text, "\r\n"); end >= 0 {
			text = text[:end]
		}
		if first, _ := utf8.DecodeRune(text); first == utf8.RuneError {
			return false, history.ErrEncoding
		}
		return false, fmt.Errorf("found %s where an event should be, such as {:process 0, :type :invoke, :f :read}", excerpt(text))
	}
	r.at++
	return false, nil
}

func (r *reader) event(e *event) error {
	if r.text[r.at] == '#' { // a record's tag
		if err := r.word(); err != nil {
			return err
		}
		if c, err := r.peek(0); err != nil {
			return err
		} else if c != '{' {
			return errors.New("a tag must be followed by an event's map")
		}
	}
	r.dialect = dialectOf(r.text[r.at:])
	*e = event{dialect: r.dialect, line: r.line}
	for r.at++; ; {
		c, err := r.peek(0)
		switch {
		case err != nil:
			return err
		case c == '}':
			r.at++
			return nil
		case c != ':' && c != '"':
			return fmt.Errorf("malformed event: found %q where a field's name should be", c)
		}
		name, err := r.value(0)
		if err != nil {
			return err
		}
		value, err := r.value(0)
		if err != nil {
			return err
		}
		if err := e.set(bare(name), value); err != nil {
			return err
		}
	}
}

func (e *event) set(name, value []byte) error {
	var field *[]byte
	switch string(name) {
	case "type":
		field = &e.kind
	case "f":
		field = &e.f
	case "process":
		field = &e.process
	case "value":
		field = &e.value
	case "key":
		field = &e.key
	case "time":
		field = &e.time
	case "error":
		field = &e.err
	case "format":
		if string(bare(value)) == history.Format {
			return ErrNative
		}
		return nil
	default:
		return nil
	}
	if *field != nil {
		return fmt.Errorf("malformed event: it has :%s twice", name)
	}
	*field = value
	return nil
}

// swallowed finds a whole line, or a later event, that an open bracket or quote ran over.
var swallowed = regexp.MustCompile(`[\r\n]\s*([{#]|$)`)

// finish tells a file that was cut off from one that is broken.
func (r *reader) finish() error {
	rest := r.text[r.counted:]
	unfinished := len(rest) > 0 && rest[0] != ';'
	switch {
	case unfinished && (r.closed || swallowed.Match(rest)):
		return atLine(r.line, errors.New("malformed event: a bracket or quote is not closed"))
	case unfinished:
		r.countLines(len(r.text))
		r.cut = fmt.Sprintf("the history is cut off in the middle of line %d, and was checked up to there", r.line)
	case r.closer != 0 && !r.closed:
		r.cut = fmt.Sprintf("the history is cut off at line %d, before its list ends, and was checked up to there", r.line)
	}
	return io.EOF
}

// Recognize reports whether a file begins with an event of Jepsen's.
func Recognize(in io.Reader) bool {
	var e event
	return newReader(in).next(&e) == nil && e.kind != nil && e.process != nil
}
