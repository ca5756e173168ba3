package wire

import (
	"testing"

	"github.com/lockpick/lockpick/internal/wire/mysql"
)

func TestMySQLSplitAnywhere(t *testing.T) { splitAnywhere(t, "mysql", mysql.Codec) }

func FuzzMySQL(f *testing.F) { fuzzCodec(f, "mysql", mysql.Codec) }
