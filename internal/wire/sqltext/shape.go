package sqltext

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/lockpick/lockpick/internal/traffic"
)

// shape gathers a statement's tokens, each with a space after it. A value is "?".
type shape []byte

func (s *shape) add(token string) {
	if token == "?" {
		// A sign is part of its number, unless it stands between two operands.
		if rest, ok := bytes.CutSuffix(*s, []byte(" - ")); ok && len(rest) > 0 && strings.IndexByte("(,=<>", rest[len(rest)-1]) >= 0 {
			*s = (*s)[:len(rest)+1]
		}
	}
	*s = append(append(*s, token...), ' ')
	// A list of values, or of rows of them, has the same shape at any length.
	switch {
	case bytes.HasSuffix(*s, []byte("? , ? ")):
		*s = (*s)[:len(*s)-len(", ? ")]
	case bytes.HasSuffix(*s, []byte("( ? ) , ( ? ) ")):
		*s = (*s)[:len(*s)-len(", ( ? ) ")]
	}
}

// String ends a long shape with a checksum, so that those which differ only late stay apart.
func (s *shape) String() string {
	text := traffic.Clip(string(*s), traffic.MaxText)
	if len(*s) > traffic.MaxText {
		return fmt.Sprintf("%s %08x", text, crc32.ChecksumIEEE(*s))
	}
	return text
}
