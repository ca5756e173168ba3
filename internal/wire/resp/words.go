package resp

import (
	"bytes"
	"unicode/utf8"
)

const (
	maxWord = 100 // bytes that are shown of one argument or element
	// A random token has at least minToken characters, of which tokenStart are shown.
	minToken, tokenStart = 20, 8
)

// appendArgs adds arguments until the text has about limit bytes. The first ones are keys, and are never taken for tokens.
func appendArgs(text []byte, args [][]byte, keys, limit int) []byte {
	for i, arg := range args {
		if len(text) >= limit {
			return append(text, " …"...)
		}
		text = appendWord(append(text, ' '), arg, i < keys)
	}
	return text
}

// appendWord adds a string, in quotes if it could not otherwise be told from its neighbours.
func appendWord(text, word []byte, isKey bool) []byte {
	cut := len(word) > maxWord
	if cut {
		end := maxWord
		for end > maxWord-utf8.UTFMax && !utf8.RuneStart(word[end]) {
			end--
		}
		word = word[:end]
	}
	quoted := len(word) == 0 || bytes.ContainsAny(word, " \t\r\n")
	if quoted {
		text = append(text, '"')
	}
	if isKey || len(word) < minToken {
		text = append(text, word...)
	} else {
		text = appendShortened(text, word)
	}
	if cut && !bytes.HasSuffix(text, []byte("…")) {
		text = append(text, "…"...)
	}
	if quoted {
		text = append(text, '"')
	}
	return text
}

// appendShortened cuts each random token short. That is a long run of hexadecimal or Base64,
// in which digits, small letters and capitals take turns more often than in a name.
func appendShortened(text, word []byte) []byte {
	for len(word) > 0 {
		n, turns := tokenRun(word)
		if n >= minToken && turns >= 3 {
			text = append(append(text, word[:tokenStart]...), "…"...)
		} else {
			n = max(n, 1)
			text = append(text, word[:n]...)
		}
		word = word[n:]
	}
	return text
}

func tokenRun(word []byte) (n, turns int) {
	var last byte
	for ; n < len(word); n++ {
		var class byte
		switch c := word[n]; {
		case '0' <= c && c <= '9':
			class = '0'
		case 'a' <= c && c <= 'z':
			class = 'a'
		case 'A' <= c && c <= 'Z':
			class = 'A'
		case c == '-' || c == '_' || c == '+' || c == '/' || c == '=':
			continue
		default:
			return n, turns
		}
		if capitalized := last == 'A' && class == 'a'; last != 0 && class != last && !capitalized {
			turns++
		}
		last = class
	}
	return n, turns
}
