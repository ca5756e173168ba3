package traffic

import (
	"strings"
	"unicode"
)

const (
	// MaxText is how many bytes of a command or a reply are kept. A lock's usual script fits.
	MaxText = 400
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
