package wire

import (
	"testing"

	"github.com/lockpick/lockpick/internal/wire/grpc"
)

func TestGRPCSplitAnywhere(t *testing.T) { splitAnywhere(t, "grpc", grpc.Codec) }

func FuzzGRPC(f *testing.F) { fuzzCodec(f, "grpc", grpc.Codec) }
