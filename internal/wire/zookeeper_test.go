package wire

import (
	"testing"

	"github.com/lockpick/lockpick/internal/wire/zookeeper"
)

func TestZooKeeperSplitAnywhere(t *testing.T) { splitAnywhere(t, "zookeeper", zookeeper.Codec) }

func FuzzZooKeeper(f *testing.F) { fuzzCodec(f, "zookeeper", zookeeper.Codec) }
