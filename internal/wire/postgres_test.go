package wire

import (
	"testing"

	"github.com/lockpick/lockpick/internal/wire/postgres"
)

func TestPostgresSplitAnywhere(t *testing.T) { splitAnywhere(t, "postgres", postgres.Codec) }

func FuzzPostgres(f *testing.F) { fuzzCodec(f, "postgres", postgres.Codec) }
