package history

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

const (
	inValue = "value."

	maxIgnored    = 8    // names that a note lists
	maxRemembered = 1000 // names whose meaning is kept, since logs repeat theirs on every line
)

// knownFields has every field that a Reader decodes, such as "key" and "value.ttl".
var knownFields = slices.Concat(jsonNames[wireEvent[name]](""), jsonNames[Value](inValue))

func jsonNames[T any](prefix string) (names []string) {
	for field := range reflect.TypeFor[T]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, prefix+name)
	}
	return names
}

// fieldName is a name as written, with the prefix inValue or none.
type fieldName struct{ prefix, name string }

func (n fieldName) path() string { return n.prefix + n.name }

// field is what a name in a log amounts to.
type field struct {
	fieldName
	known bool
	means string // the field of the format that it is, or seems to stand for
}

// fieldCheck finds the fields of a converted log that the decoder passes over. It refuses
// one that stands in for a field which the event lacks, and lists the others.
type fieldCheck struct {
	remembered map[fieldName]*field
	line       []*field
	ignored    []*field
	more       bool
}

func (c *fieldCheck) check(text []byte, stamp timestamp, e *Event) error {
	// Every field has a colon, so a line with no more colons than decoded fields has no others.
	if colon := []byte(":"); bytes.Count(text, colon)-bytes.Count(stamp, colon) == usualFields(stamp, e) {
		return nil
	}
	c.scan(text)
	for _, f := range c.line {
		if f.known && (f.means != "value.ttl" || e.F == Init) {
			continue
		}
		if bearsOn(f.means, e, text) && !slices.ContainsFunc(c.line, func(g *field) bool { return g.known && g.means == f.means }) {
			return fmt.Errorf("the event has %.60q but no %q: %s", f.path(), f.means, mendField(f.means))
		}
		if !slices.Contains(c.ignored, f) {
			if c.more = len(c.ignored) == maxIgnored; !c.more {
				c.ignored = append(c.ignored, f)
			}
		}
	}
	return nil
}

// usualFields counts the fields, of those that most lines have, which were surely decoded.
func usualFields(stamp timestamp, e *Event) (n int) {
	v := &e.Value
	hasValue := v.Wait != 0 || v.N != 0 || v.Version != 0 || v.Base != 0 || v.Done
	for _, decoded := range [...]bool{
		e.Index != 0, len(stamp) > 0, e.Process != "", e.Type != "", e.F != "", e.Key != "", e.Grant != "", e.Token != "",
		hasValue, v.Wait != 0, v.N != 0, v.Version != 0, v.Base != 0, v.Done,
	} {
		if decoded {
			n++
		}
	}
	return n
}

// bearsOn reports whether a field changes how an event is judged.
func bearsOn(path string, e *Event, text []byte) bool {
	asks := e.F == Acquire && e.Type == Invoke
	switch path {
	case "time", "process", "type", "f":
		return true
	case "key":
		return roleOf(e.F).hasKey()
	case "grant":
		return roleOf(e.F) == lockCall
	case "token":
		return e.F == Acquire && e.Type == OK
	case "value":
		return asks || e.F == Init
	case "value.wait":
		return asks
	case "value.mode": // Many logs have a mode of their own.
		text = bytes.ToLower(text)
		return asks && (bytes.Contains(text, []byte(`"shared"`)) || bytes.Contains(text, []byte(`"read"`)))
	case "value.ttl", "value.bound", "value.caps", "value.permits":
		return e.F == Init
	case "value.n":
		return roleOf(e.F) == record || (e.F == Read || e.F == Write) && e.Type == OK
	}
	return false
}

func mendField(path string) string {
	switch name, nested := strings.CutPrefix(path, inValue); {
	case name == "wait" || name == "ttl" || name == "bound":
		return fmt.Sprintf(`write it as "value":{%q:…}, in nanoseconds`, name)
	case nested:
		return fmt.Sprintf(`write it as "value":{%q:…}`, name)
	}
	return fmt.Sprintf("write it as %q, at the top level of the event", path)
}

// scan lists the fields of an event and of its value. The text is known to be JSON, and
// a second decoding, into a map, would take several times as long as the first.
func (c *fieldCheck) scan(text []byte) {
	c.line = c.line[:0]
	var last []byte
	depth, withinValue := 0, false
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			end := closingQuote(text, i)
			last, i = text[i+1:end], end
		case '{':
			depth++
		case '}':
			depth--
		case ':':
			if depth == 1 {
				f := c.lookUp("", last)
				c.line, withinValue = append(c.line, f), f.known && f.means == "value"
			} else if depth == 2 && withinValue {
				c.line = append(c.line, c.lookUp(inValue, last))
			}
		}
	}
}

func closingQuote(text []byte, opening int) int {
	i := opening + 1
	for ; i < len(text) && text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return min(i, len(text))
}

// lookUp returns the next field of the line.
func (c *fieldCheck) lookUp(prefix string, name []byte) *field {
	name = name[:min(len(name), maxWord+1)]
	// Most often an earlier line had the same field in this place.
	if earlier := c.line[len(c.line):cap(c.line)]; len(earlier) > 0 {
		if f := earlier[0]; f != nil && f.name == string(name) && f.prefix == prefix {
			return f
		}
	}
	f := c.remembered[fieldName{prefix, string(name)}]
	if f != nil {
		return f
	}
	f = &field{fieldName: fieldName{prefix, string(name)}}
	f.means = strings.ToLower(f.path())
	// A dot in a name does not nest it.
	if f.known = slices.Contains(knownFields, f.means) && !bytes.ContainsRune(name, '.'); !f.known {
		f.means = fieldWords.meant(strings.TrimPrefix(string(name), inValue))
	}
	if len(c.remembered) < maxRemembered {
		c.remembered[f.fieldName] = f
	}
	return f
}

func (c *fieldCheck) note() string {
	if len(c.ignored) == 0 {
		return ""
	}
	var names []string
	advice := ""
	for _, f := range c.ignored {
		names = append(names, fmt.Sprintf("%q", f.path()))
		if f.means == "value.ttl" {
			advice = `; a TTL counts only as "value.ttl" of an init event`
		}
	}
	if c.more {
		names = append(names, "and more")
	}
	return "ignored fields: " + strings.Join(names, ", ") + advice
}
