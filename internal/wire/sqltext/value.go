package sqltext

import (
	"encoding/hex"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/lockpick/lockpick/internal/traffic"
)

const (
	maxValue  = 120 // bytes of one value that are shown
	minToken  = 20  // A shorter run of letters and digits is not taken for a random token.
	tokenKept = 8
)

var randomToken = regexp.MustCompile(`[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|[[:alnum:]]{20,}`)

// Value words the bytes of a string or a blob.
func Value(data []byte) string {
	switch text := string(data); {
	case holdsPassword(text):
		return traffic.Hidden
	case utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return r < '\t' }):
		return shorten(text)
	case len(data) > tokenKept:
		return "0x" + hex.EncodeToString(data[:tokenKept/2]) + "…"
	}
	return "0x" + hex.EncodeToString(data)
}

// Quote writes a value as a SQL string.
func Quote(value string) string {
	if value == traffic.Hidden {
		return value
	}
	return "'" + strings.ReplaceAll(value, "'", "''") + "'"
}

// shorten cuts a long value, and the random tokens in it, so that the rest of its statement fits.
func shorten(value string) string {
	if len(value) < minToken {
		return value
	}
	if len(value) > maxValue {
		value = strings.ToValidUTF8(value[:maxValue], "") + "…"
	}
	return randomToken.ReplaceAllStringFunc(value, func(run string) string {
		if !strings.ContainsAny(run, "0123456789") || strings.Trim(run, "0123456789") == "" {
			return run // It is a word or a number.
		}
		return run[:tokenKept] + "…"
	})
}
