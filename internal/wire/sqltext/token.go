package sqltext

import (
	"iter"
	"strings"
)

// Dialect says how a server quotes, comments and marks parameters.
type Dialect int

// The dialects.
const (
	Postgres Dialect = iota
	MySQL
)

type kind int

const (
	blank kind = iota // space or a comment
	word
	identifier // a name in quotes
	literal    // a string or a number
	parameter
	symbol
)

// tokens splits any text. A quote or a comment that is never closed runs to its end.
func (d Dialect) tokens(sql string) iter.Seq2[kind, string] {
	return func(yield func(kind, string) bool) {
		for sql != "" {
			k, size := d.next(sql)
			if !yield(k, sql[:size]) {
				return
			}
			sql = sql[size:]
		}
	}
}

func (d Dialect) next(s string) (k kind, size int) {
	own := postgresToken
	if d == MySQL {
		own = mysqlToken
	}
	if k, size = own(s); size > 0 {
		return k, size
	}
	switch c := s[0]; {
	case c <= ' ':
		return blank, 1
	case isDigit(c):
		return literal, span(s, 1, func(c byte) bool { return isLetter(c) || isDigit(c) || c == '.' })
	case len(s) > 1 && s[1] == '\'' && strings.IndexByte("bBeEnNxX", c) >= 0:
		return literal, 1 + quoted(s[1:], d == MySQL || c == 'e' || c == 'E')
	case isLetter(c):
		return word, span(s, 1, func(c byte) bool { return isLetter(c) || isDigit(c) || c == '$' })
	}
	return symbol, 1
}

func postgresToken(s string) (k kind, size int) {
	switch {
	case s[0] == '\'':
		return literal, quoted(s, false)
	case s[0] == '"':
		return identifier, quoted(s, false)
	case strings.HasPrefix(s, "--"):
		return blank, through(s, 2, "\n")
	case strings.HasPrefix(s, "/*"):
		return blank, nestedComment(s)
	case s[0] != '$':
		return 0, 0
	}
	if end := span(s, 1, isDigit); end > 1 {
		return parameter, end
	}
	if end := span(s, 1, func(c byte) bool { return isLetter(c) || isDigit(c) }); end < len(s) && s[end] == '$' {
		return literal, through(s, end+1, s[:end+1])
	}
	return 0, 0
}

func mysqlToken(s string) (k kind, size int) {
	switch {
	case s[0] == '\'' || s[0] == '"':
		return literal, quoted(s, true)
	case s[0] == '`':
		return identifier, quoted(s, false)
	case s[0] == '?':
		return parameter, 1
	case s[0] == '#' || strings.HasPrefix(s, "--") && (len(s) == 2 || s[2] <= ' '):
		return blank, through(s, 1, "\n")
	case strings.HasPrefix(s, "/*!") || strings.HasPrefix(s, "/*M!"):
		// The server runs what such a comment holds, so only its marks are left out.
		return blank, span(s, strings.IndexByte(s, '!')+1, isDigit)
	case strings.HasPrefix(s, "*/") && !strings.HasPrefix(s, "*/*"):
		return blank, 2
	case strings.HasPrefix(s, "/*"):
		return blank, through(s, 2, "*/")
	}
	return 0, 0
}

// quoted returns the length of the quoted text that s begins with.
func quoted(s string, backslashes bool) int {
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == '\\' && backslashes, s[i] == s[0] && i+1 < len(s) && s[i+1] == s[0]:
			i++
		case s[i] == s[0]:
			return i + 1
		}
	}
	return len(s)
}

func nestedComment(s string) int {
	for i, depth := 0, 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			i, depth = i+1, depth+1
		case "*/":
			if i, depth = i+1, depth-1; depth == 0 {
				return i + 1
			}
		}
	}
	return len(s)
}

// through returns where the first closer at or after from ends.
func through(s string, from int, closer string) int {
	if at := strings.Index(s[from:], closer); at >= 0 {
		return from + at + len(closer)
	}
	return len(s)
}

// span returns where the run of bytes that begins at from ends.
func span(s string, from int, belongs func(byte) bool) int {
	for from < len(s) && belongs(s[from]) {
		from++
	}
	return from
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= 0x80 }
