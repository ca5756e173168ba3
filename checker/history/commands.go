package history

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"strconv"

	json "github.com/goccy/go-json"
)

// Word is a string that a converted log may have as any JSON, under a field of its own with the same name.
type Word string

// UnmarshalJSON takes what is no string as it is written.
func (w *Word) UnmarshalJSON(text []byte) error {
	if text[0] != '"' {
		*w = Word(text)
		return nil
	}
	return (*name)(w).UnmarshalJSON(text)
}

// Flag is to a boolean what Word is to a string.
type Flag bool

// UnmarshalJSON takes anything but true for false.
func (f *Flag) UnmarshalJSON(text []byte) error {
	*f = string(text) == "true"
	return nil
}

// Count is to a whole number what Word is to a string.
type Count int64

// UnmarshalJSON takes anything else for zero.
func (c *Count) UnmarshalJSON(text []byte) error {
	n, _ := strconv.ParseInt(string(text), 10, 64)
	*c = Count(n)
	return nil
}

// SetAside has the commands after the first so many written to spool, and not to the history.
// Once the run's witnesses are known, Restore puts back those that matter.
func (r *Recorder) SetAside(after int64, spool io.Writer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.commandsKept, r.spool = after, newLineWriter(spool)
}

// Anchor is a line of a history, and the clients that it is about.
type Anchor struct {
	Line    int64
	Clients []string
}

// How many commands on each side of an anchor are restored: of anyone's, and of each of its clients' own.
const nearAnyone, nearOwn = 12, 12

// spooled is as much of a command that was set aside as it takes to place it. Its index is that of the event which followed it.
type spooled struct {
	Index   int64  `json:"index"`
	Process string `json:"process"`
	Value   struct {
		Seq int64 `json:"seq"`
	} `json:"value"`
}

// firstEvent is the line of the event with the index 0.
const firstEvent = 2

// Restore copies a history, with those commands of its spool that are near the anchors, which are in order.
func Restore(out io.Writer, history io.Reader, spool io.ReadSeeker, anchors []Anchor) error {
	near, err := commandsNear(spool, anchors)
	if err != nil {
		return err
	}
	m := &merger{out: bufio.NewWriter(out), in: lineScanner(history)}
	err = eachSpooled(spool, func(c spooled, line []byte) {
		if near[c.Value.Seq] {
			m.copyUntil(c.Index + firstEvent)
			m.write(line)
		}
	})
	m.copyUntil(1<<63 - 1)
	return cmp.Or(err, m.in.Err(), m.out.Flush())
}

func commandsNear(spool io.ReadSeeker, anchors []Anchor) (map[int64]bool, error) {
	near, anyone, own := map[int64]bool{}, &window{size: nearAnyone}, map[string]*window{}
	windowOf := func(client string) *window {
		if own[client] == nil {
			own[client] = &window{size: nearOwn}
		}
		return own[client]
	}
	reach := func(line int64) {
		for ; len(anchors) > 0 && anchors[0].Line < line; anchors = anchors[1:] {
			anyone.open(near)
			for _, client := range anchors[0].Clients {
				windowOf(client).open(near)
			}
		}
	}
	err := eachSpooled(spool, func(c spooled, _ []byte) {
		reach(c.Index + firstEvent)
		anyone.pass(c.Value.Seq, near)
		windowOf(c.Process).pass(c.Value.Seq, near)
	})
	reach(1<<63 - 1)
	return near, err
}

// window slides over commands. Opening it takes those that it covers, and as many again after them.
type window struct {
	size   int
	recent []int64 // one for each event, and a command has two
	left   int
}

func (w *window) open(near map[int64]bool) {
	for _, seq := range w.recent {
		near[seq] = true
	}
	w.left = 2 * w.size
}

func (w *window) pass(seq int64, near map[int64]bool) {
	if w.left > 0 {
		w.left, near[seq] = w.left-1, true
	}
	w.recent = append(w.recent[max(0, len(w.recent)+1-2*w.size):], seq)
}

func eachSpooled(spool io.ReadSeeker, visit func(spooled, []byte)) error {
	if _, err := spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	lines := lineScanner(spool)
	for lines.Scan() {
		var c spooled
		if err := json.Unmarshal(lines.Bytes(), &c); err != nil {
			return err
		}
		visit(c, lines.Bytes())
	}
	return lines.Err()
}

func lineScanner(in io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, flushAt), 2*MaxLine)
	return lines
}

// merger writes lines of a history and of its spool, and numbers the events anew. Its writer keeps any error for the flush.
type merger struct {
	out           *bufio.Writer
	in            *bufio.Scanner
	read, written int64 // lines
}

func (m *merger) copyUntil(line int64) {
	for m.read+1 < line && m.in.Scan() {
		m.read++
		m.write(m.in.Bytes())
	}
}

func (m *merger) write(line []byte) {
	if m.written++; m.written >= firstEvent {
		_, _ = m.out.Write(strconv.AppendInt(append(m.out.AvailableBuffer(), `{"index":`...), m.written-firstEvent, 10))
		line = line[bytes.IndexByte(line, ','):] // The recorder writes the index first.
	}
	_, _ = m.out.Write(line)
	_ = m.out.WriteByte('\n')
}
