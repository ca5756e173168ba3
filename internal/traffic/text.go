package traffic

import (
	"strings"
	"unicode"
)

const (
	// MaxText is how many bytes of a command are kept. A lock's usual script fits.
	MaxText = 400
	// MaxReply is the same for a reply.
	MaxReply = 160
	// MaxName is the same for a command's name.
	MaxName = 40
	// Hidden stands for a password or a token of authentication.
	Hidden = "(hidden)"
)

// Clip makes one printable line of any bytes, and cuts it at about limit bytes.
func Clip(text string, limit int) string {
	var line strings.Builder
	line.Grow(min(len(text), limit))
	gap := false
	for _, r := range text {
		switch {
		case unicode.IsSpace(r):
			gap = line.Len() > 0
			continue
		case line.Len() >= limit:
			return line.String() + "…"
		case !unicode.IsPrint(r):
			r = unicode.ReplacementChar
		}
		if gap {
			line.WriteByte(' ')
		}
		line.WriteRune(r)
		gap = false
	}
	return line.String()
}

// tokenLength is that of the shortest run of letters and digits that is taken for a random token.
const tokenLength = 16

// Abridge cuts each random token in a value down to its ends, so that the rest of a command stays in view.
func Abridge(value string) string {
	if len(value) < tokenLength {
		return value
	}
	var out strings.Builder
	for rest := value[:min(len(value), MaxText)]; rest != ""; {
		end := strings.IndexFunc(rest, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		if end < 0 {
			end = len(rest)
		}
		word := rest[:max(end, 1)]
		// A number is kept whole, and so is a name.
		if rest = rest[len(word):]; len(word) >= tokenLength && strings.ContainsAny(word, "0123456789") && strings.ContainsFunc(word, unicode.IsLetter) {
			word = word[:4] + "…" + word[len(word)-4:]
		}
		out.WriteString(word)
	}
	return out.String()
}
