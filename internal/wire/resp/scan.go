package resp

import (
	"bytes"
	"strconv"

	"github.com/lockpick/lockpick/internal/traffic"
)

const (
	// maxItems is how many parts of a value are looked at. Sentinel's account of twenty servers fits.
	maxItems = 1024
	// maxCount bounds a length or a number of elements, so that sums of them cannot overflow.
	maxCount = 1 << 40
)

// item is a scalar, or the header of an aggregate.
type item struct {
	kind     byte
	null     bool
	count    int // of an aggregate's elements, with two for each entry of a map
	start    int // the offset of its header
	from, to int // and those of a scalar's text
}

// value is a request or a reply. Each aggregate among its items is followed by its elements.
type value struct {
	data  []byte
	items []item
	whole bool // The data is all of it.
}

// text returns as much as is known of the ith item, which need not exist.
func (v value) text(i int) []byte {
	if i >= len(v.items) {
		return nil
	}
	return v.data[min(v.items[i].from, len(v.data)):min(v.items[i].to, len(v.data))]
}

// scanner finds the end of a value. It resumes where it stopped, and needs
// no stack, since it only has to know how many items are still to come.
type scanner struct {
	at       int // the offset of the next item in this frame
	searched int // No line ends between at and this offset.
	left     int // items to come
	aside    int // how many of those belong to an attribute, and are not kept
	items    []item
	head     []byte // the first frame of a value that takes several
}

func (s *scanner) begun() bool { return s.left > 0 || s.at > 0 }

// scan returns the size of the next frame, or 0 if it is unfinished. A value of over
// traffic.MaxFrame takes several frames, and comes with the last. It is good until the next scan.
func (s *scanner) scan(data []byte) (size int, v value, err error) {
	if !s.begun() {
		s.left, s.items = 1, s.items[:0]
	}
	for s.left > 0 && s.at < len(data) {
		end := s.lineEnd(data)
		if end == 0 {
			break
		}
		if err := s.item(data, end); err != nil {
			return 0, value{}, err
		}
	}
	finished := s.left == 0 && s.at <= len(data)
	if !finished && len(data) < traffic.MaxFrame {
		return 0, value{}, nil
	}
	size, s.at, s.searched = s.at, 0, 0
	switch {
	case s.left > 0 && s.head == nil:
		s.head = bytes.Clone(data[:traffic.MaxFrame])
	case s.left == 0 && s.head == nil:
		v = value{data: data[:min(size, len(data))], items: s.items, whole: finished}
	case s.left == 0:
		v, s.head = value{data: s.head, items: s.items}, nil
	}
	return size, v, nil
}

// lineEnd returns the offset after the next newline, or 0 if that has not come.
func (s *scanner) lineEnd(data []byte) int {
	from := max(s.at, s.searched)
	if n := bytes.IndexByte(data[from:], '\n'); n >= 0 {
		return from + n + 1
	}
	s.searched = len(data)
	return 0
}

// item reads the item whose first line ends at end.
func (s *scanner) item(data []byte, end int) error {
	if end-s.at < 3 || data[end-2] != '\r' {
		return errGarbage
	}
	it := item{kind: data[s.at], start: s.at, from: s.at + 1, to: end - 2}
	s.at = end
	switch it.kind {
	case '+', '-', ':', ',', '#', '(':
	case '_':
		it.null = true
	case '$', '!', '=', '*', '~', '>', '%', '|':
		n, err := strconv.Atoi(string(data[it.from:it.to]))
		if err != nil || n < -1 || n > maxCount || s.left > maxCount {
			return errGarbage
		}
		switch it.from, it.to = end, end; {
		case n < 0:
			it.null = true
		case it.kind == '$' || it.kind == '!' || it.kind == '=':
			it.to, s.at = end+n, end+n+len("\r\n")
		case it.kind == '%' || it.kind == '|':
			it.count = 2 * n
		default:
			it.count = n
		}
	default:
		return errGarbage
	}
	s.count(it)
	return nil
}

func (s *scanner) count(it item) {
	grows := it.count - 1
	// An attribute is no element. Nor is a push that Redis 7.0 puts in the middle of EXEC's reply.
	extra := it.kind == '|' || it.kind == '>' && len(s.items) > 0
	if extra {
		grows++
	}
	switch s.left += grows; {
	case extra || s.aside > 0:
		s.aside += grows
	case len(s.items) == 0 && s.head != nil:
		s.items = append(s.items, item{kind: it.kind, count: it.count}) // Its text is in a later frame.
	case len(s.items) < maxItems && s.head == nil:
		s.items = append(s.items, it)
	}
}
