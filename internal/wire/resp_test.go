package wire

import (
	"testing"

	"github.com/lockpick/lockpick/internal/wire/resp"
)

func TestRESPSplitAnywhere(t *testing.T) { splitAnywhere(t, "resp", resp.Codec) }

func FuzzRESP(f *testing.F) { fuzzCodec(f, "resp", resp.Codec) }
