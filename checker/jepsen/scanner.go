package jepsen

import (
	"bytes"
	"errors"
	"fmt"
)

// maxDepth is how deeply a value may nest.
const maxDepth = 100

// errShort says that the text ended too soon. More of the file may cure it.
var errShort = errors.New("the text ends in the middle of a value")

// The classes of bytes. A word runs until one that is not inWord.
const (
	inWord = iota
	blank
	opening
	closing
	quote
	comment
)

type dialect [256]uint8

var ednBytes, jsonBytes = classify(" \t\r\n,"), classify(" \t\r\n,:")

func classify(blanks string) *dialect {
	var d dialect
	for class, members := range [...]string{blank: blanks, opening: "([{", closing: ")]}", quote: `"`, comment: ";"} {
		for _, c := range []byte(members) {
			d[c] = uint8(class)
		}
	}
	return &d
}

var closers = [256]byte{'(': ')', '[': ']', '{': '}'}

// scanner finds where values begin and end, without building them. JSON is
// read as EDN in which a colon is blank.
type scanner struct {
	text    []byte
	at      int
	dialect *dialect
	whole   bool // no more text follows, so its end also ends a word
}

// peek skips blanks, comments and discarded values, and returns the next byte.
func (s *scanner) peek(depth int) (byte, error) {
	for text, classes := s.text, s.dialect; s.at < len(text); {
		switch c := text[s.at]; {
		case classes[c] == blank:
			s.at++
		case c == ';':
			n := bytes.IndexAny(text[s.at:], "\r\n")
			if n < 0 {
				return 0, errShort
			}
			s.at += n
		case c == '#' && s.at+1 < len(text) && text[s.at+1] == '_':
			s.at += 2
			if _, err := s.value(depth + 1); err != nil {
				return 0, err
			}
		default:
			return c, nil
		}
	}
	return 0, errShort
}

// value returns the text of the next value.
func (s *scanner) value(depth int) ([]byte, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("values nest deeper than the limit of %d", maxDepth)
	}
	c, err := s.peek(depth)
	if err != nil {
		return nil, err
	}
	start := s.at
	switch class := s.dialect[c]; {
	case class == inWord && c != '#':
		err = s.word()
	case class == quote:
		err = s.quoted()
	case class == opening:
		err = s.collection(depth, func([]byte) {})
	case class == closing:
		err = fmt.Errorf("found %q where a value should be", c)
	default:
		if err = s.word(); err == nil && !bytes.HasPrefix(s.text[start:], []byte("##")) { // ##Inf tags nothing
			_, err = s.value(depth + 1)
		}
	}
	return s.text[start:s.at], err
}

func (s *scanner) word() error {
	text, classes, end := s.text, s.dialect, s.at+1
	if text[s.at] == '\\' { // a character, such as \]
		end++
	}
	for end < len(text) && classes[text[end]] == inWord {
		end++
	}
	if end > len(text) || end == len(text) && !s.whole {
		return errShort
	}
	word := text[s.at:end]
	if classes == jsonBytes && !isNumber(word) && !isNil(word) && string(word) != "true" && string(word) != "false" {
		return fmt.Errorf("%s is not a JSON value", excerpt(word))
	}
	s.at = end
	return nil
}

func (s *scanner) quoted() error {
	for text, i := s.text, s.at+1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			s.at = i + 1
			return nil
		}
	}
	return errShort
}

// collection visits the items between the bracket that is next and its match.
func (s *scanner) collection(depth int, visit func(item []byte)) error {
	closer := closers[s.text[s.at]]
	for s.at++; ; {
		if c, err := s.peek(depth); err != nil {
			return err
		} else if c == closer {
			s.at++
			return nil
		}
		item, err := s.value(depth + 1)
		if err != nil {
			return err
		}
		visit(item)
	}
}

// dialectOf tells by its first key how the map that text begins with is written.
func dialectOf(text []byte) *dialect {
	for _, c := range text[1:] {
		if c == '"' {
			return jsonBytes
		} else if ednBytes[c] != blank {
			break
		}
	}
	return ednBytes
}

func isNil(text []byte) bool {
	return len(text) == 0 || string(text) == "nil" || string(text) == "null"
}

func isNumber(word []byte) bool {
	if len(word) > 1 && (word[0] == '-' || word[0] == '+') {
		word = word[1:]
	}
	return '0' <= word[0] && word[0] <= '9'
}

// bare strips a keyword or a string down to its name, in lower case.
func bare(text []byte) []byte {
	if len(text) > 1 && text[0] == '"' {
		text = text[1 : len(text)-1]
	}
	if len(text) > 0 && text[0] == ':' {
		text = text[1:]
	}
	for _, c := range text {
		if 'A' <= c && c <= 'Z' {
			return bytes.ToLower(text) // it copies, which most names are spared
		}
	}
	return text
}

func excerpt(text []byte) string { return fmt.Sprintf("%.40q", text) }
