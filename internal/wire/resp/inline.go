package resp

import (
	"bytes"
	"strconv"

	"github.com/lockpick/lockpick/internal/traffic"
)

// inline reads a command that is a line of words, as a person or a health check sends it.
func (d *decoder) inline(data []byte) (traffic.Frame, error) {
	const tlsHandshake = 0x16
	switch first := data[0]; {
	case first == tlsHandshake:
		return traffic.Frame{}, errTLS
	case first > '~' || first < ' ' && !isSpace(first):
		return traffic.Frame{}, errGarbage
	}
	s := &d.scanners[traffic.Request]
	size := s.lineEnd(data)
	if size == 0 {
		return traffic.Frame{}, nil
	}
	s.searched = 0
	args := splitWords(data[:size])
	return d.request(size, args, len(args)-1)
}

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

// splitWords splits a line as Redis does: quotes join words, and double quotes allow escapes.
func splitWords(line []byte) (words [][]byte) {
	for line = bytes.TrimSpace(line); len(line) > 0 && len(words) < maxItems; line = bytes.TrimSpace(line) {
		var word []byte
		word, line = cutWord(line)
		words = append(words, word)
	}
	return words
}

func cutWord(line []byte) (word, rest []byte) {
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote == 0 && isSpace(c), quote != 0 && c == quote:
			return word, line[i+1:]
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case c == '\\' && i+1 < len(line) && (quote == '"' || quote == '\'' && line[i+1] == quote):
			escape := string(line[i:min(i+len(`\xff`), len(line))])
			r, _, tail, err := strconv.UnquoteChar(escape, quote)
			if err != nil {
				r, tail = rune(escape[1]), escape[2:]
			}
			word, i = append(word, byte(r)), i+len(escape)-len(tail)-1
		default:
			word = append(word, c)
		}
	}
	return word, nil
}
