package jepsen

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// id numbers a value. Values that are equal have the same one, however they are spelled.
type id = int32

const none id = 0 // nil

// maxText is how much of a value's text is kept. Each level of a nested value
// would otherwise hold a copy of all that is in it.
const maxText = 256

type value struct {
	text  string // in one spelling; a long one ends in the digest of the whole
	items []id   // of a list or a vector
}

// values numbers the values of one history.
type values struct {
	all     []value
	byText  map[string]id
	ednIDs  map[string]id // as they were spelled
	jsonIDs map[string]id
}

func newValues() *values {
	return &values{
		all: []value{none: {text: "nil"}}, byText: map[string]id{"nil": none},
		ednIDs: map[string]id{}, jsonIDs: map[string]id{},
	}
}

func (v *values) text(n id) string { return v.all[n].text }

// brief is a value's text, short enough for a sentence.
func (v *values) brief(n id) string {
	const most = 120
	if text := v.text(n); len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return v.text(n)
}

func (v *values) pair(n id) (first, second id, ok bool) {
	if items := v.all[n].items; len(items) == 2 {
		return items[0], items[1], true
	}
	return none, none, false
}

// parse numbers a value that a user typed, in EDN or JSON.
func (v *values) parse(text string) (id, error) {
	s := scanner{text: []byte(text), dialect: ednBytes, whole: true}
	if json.Valid(s.text) {
		s.dialect = jsonBytes
	}
	raw, err := s.value(0)
	if err != nil {
		return none, err
	}
	if _, err := s.peek(0); err == nil {
		return none, errors.New("that is more than one value")
	}
	return v.of(raw, s.dialect), nil
}

// of numbers a value that a scanner has accepted.
func (v *values) of(raw []byte, d *dialect) id {
	if isNil(raw) {
		return none
	}
	spelled := v.ednIDs
	if d == jsonBytes {
		spelled = v.jsonIDs
	}
	n, ok := spelled[string(raw)]
	if ok {
		return n
	}
	built := v.build(raw, d)
	if len(built.text) > maxText {
		start := strings.ToValidUTF8(built.text[:maxText-2*sha256.Size-len("…")], "")
		built.text = fmt.Sprintf("%s…%x", start, sha256.Sum256([]byte(built.text)))
	}
	if n, ok = v.byText[built.text]; !ok {
		n = id(len(v.all))
		v.all, v.byText[built.text] = append(v.all, built), n
	}
	if len(raw) <= maxText {
		spelled[string(raw)] = n
	}
	return n
}

func (v *values) build(raw []byte, d *dialect) value {
	s := scanner{text: raw, dialect: d, whole: true}
	switch c := raw[0]; {
	case d[c] == opening:
		return v.collect(&s, c == '{', 2)
	case c == '#' && len(raw) > 1 && raw[1] == '{':
		s.at++
		return value{text: "#" + v.collect(&s, true, 1).text}
	case c == '#' && len(raw) > 1 && raw[1] != '#':
		_ = s.word() // it was scanned before
		tag := string(raw[:s.at])
		tagged, _ := s.value(0)
		n := v.of(tagged, d)
		if strings.HasSuffix(tag, "MapEntry") || strings.HasSuffix(tag, "Tuple") {
			return v.all[n]
		}
		return value{text: tag + " " + v.text(n)}
	case c == '"':
		text := string(raw[1 : len(raw)-1])
		_ = json.Unmarshal(raw, &text) // with escapes that JSON lacks, it stays as written
		return value{text: strconv.Quote(text)}
	case isNumber(raw):
		return value{text: number(string(raw), d)}
	case c == ':' || c == '#' || c == '\\' || string(raw) == "true" || string(raw) == "false":
		return value{text: string(raw)}
	}
	return value{text: strconv.Quote(string(raw))} // a bare word, such as a shell leaves of a string
}

// collect builds a sequence, or else an unordered collection whose entries have width items.
func (v *values) collect(s *scanner, unordered bool, width int) value {
	var items []id
	var texts []string
	_ = s.collection(0, func(item []byte) { // it was scanned before
		n := v.of(item, s.dialect)
		items, texts = append(items, n), append(texts, v.text(n))
	})
	if !unordered {
		return value{"[" + strings.Join(texts, " ") + "]", items}
	}
	var entries []string
	for entry := range slices.Chunk(texts, width) {
		entries = append(entries, strings.Join(entry, " "))
	}
	slices.Sort(entries)
	return value{text: "{" + strings.Join(entries, ", ") + "}"}
}

// number keeps 1.0 apart from 1 in EDN, as Clojure does, but not in JSON.
func number(text string, d *dialect) string {
	text = strings.TrimSuffix(strings.TrimPrefix(text, "+"), "N")
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || !strings.ContainsAny(text, ".eE") {
		return text
	}
	if text = strconv.FormatFloat(f, 'f', -1, 64); len(text) > 40 { // 1e308 must not swell fiftyfold
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	if d == ednBytes && !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}
