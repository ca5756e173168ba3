package grpc

import (
	"slices"
	"strconv"
	"strings"

	"github.com/lockpick/lockpick/internal/traffic"
)

const (
	maxKey   = 100
	maxValue = 40
	// maxListed is how many keys or events of a response are named.
	maxListed = 3
)

// wording writes the parts of a command. For its Shape, each key, value and number is a question mark.
type wording struct{ shape bool }

func (w wording) bytes(data []byte, limit int) string {
	switch {
	case w.shape:
		return "?"
	case len(data) == 0:
		return `""`
	}
	start := string(data[:min(len(data), traffic.MaxText)])
	return traffic.Clip(traffic.Abridge(start), limit)
}

func (w wording) key(key []byte) string { return w.bytes(key, maxKey) }

func (w wording) value(value []byte) string { return w.bytes(value, maxValue) }

func (w wording) number(n int64) string {
	if w.shape {
		return "?"
	}
	return strconv.FormatInt(n, 10)
}

// lease writes an ID in hexadecimal, as etcdctl does, and as locks do in their keys.
func (w wording) lease(id int64) string { return w.key(strconv.AppendInt(nil, id, 16)) }

// option leaves out a number that is not set.
func (w wording) option(name string, n int64) string {
	if n == 0 {
		return ""
	}
	return name + "=" + w.number(n)
}

// keys writes one key, or a range of them.
func (w wording) keys(key, end []byte) string {
	switch {
	case len(end) == 0:
		return w.key(key)
	case string(end) == "\x00" && string(key) == "\x00":
		return "all keys"
	case string(end) == "\x00":
		return w.key(key) + " from-key"
	case isPrefix(key, end):
		return w.key(key) + " prefix"
	}
	return w.key(key) + " to " + w.key(end)
}

// isPrefix reports whether a range is all the keys that start with its first.
func isPrefix(key, end []byte) bool {
	last := len(end) - 1
	return last >= 0 && len(key) == len(end) && string(key[:last]) == string(end[:last]) && key[last]+1 == end[last]
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// join leaves out the parts that are empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func words(parts ...string) string { return join(" ", parts...) }

// list names the first few of some items.
func list[T any](items []T, limit int, text func(T) string) string {
	var parts []string
	for _, item := range items[:min(len(items), limit)] {
		parts = append(parts, text(item))
	}
	return join(", ", append(parts, when(len(items) > limit, "…"))...)
}
