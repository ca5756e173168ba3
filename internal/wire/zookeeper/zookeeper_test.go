package zookeeper_test

import (
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/internal/cluster/clustertest"
	servers "github.com/lockpick/lockpick/internal/cluster/zookeeper"
	"github.com/lockpick/lockpick/internal/testenv"
	"github.com/lockpick/lockpick/internal/wire/wiretest"
	"github.com/lockpick/lockpick/internal/wire/zookeeper"
)

var everyone = zk.WorldACL(zk.PermAll)

// The cases share a server, which is slow to start.
func TestRealClients(t *testing.T) {
	addr := clustertest.Start(t, servers.Backend, 1, time.Minute).Servers[0].Port.Addr()
	for name, test := range map[string]func(*testing.T, *wiretest.Link){
		"a lock": readsALock, "errors": takesErrors, "a huge reply": passesAHugeReply, "Curator": readsCurator,
	} {
		t.Run(name, func(t *testing.T) { test(t, wiretest.Open(t, addr, zookeeper.Codec)) })
	}
}

func connect(t *testing.T, link *wiretest.Link) *zk.Conn {
	conn, _, err := zk.Connect([]string{link.Addr()}, time.Minute, zk.WithLogger(log.New(io.Discard, "", 0)))
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return conn
}

var random = regexp.MustCompile(`[0-9a-f]{8}…|0x[0-9a-f]+`)

// lines leaves out pings, and puts a question mark for what differs from run to run.
func lines(link *wiretest.Link) (all []string) {
	for _, line := range link.Lines() {
		if !strings.HasPrefix(line, "ping") {
			all = append(all, random.ReplaceAllString(line, "?"))
		}
	}
	return all
}

func readsALock(t *testing.T, link *wiretest.Link) {
	conn := connect(t, link)
	require.NoError(t, conn.AddAuth("digest", []byte("bob:hunter2")))
	lock := zk.NewLock(conn, "/stock", zk.DigestACL(zk.PermAll, "bob", "hunter2"))
	require.NoError(t, lock.Lock())
	_, _, changed, err := conn.ChildrenW("/stock")
	require.NoError(t, err)
	require.NoError(t, lock.Unlock())
	<-changed
	set := &zk.SetDataRequest{Path: "/stock", Data: []byte("7"), Version: 0}
	_, err = conn.Multi(&zk.CreateRequest{Path: "/order", Data: []byte{0, 1}, Acl: everyone}, set)
	require.NoError(t, err)
	_, err = conn.Multi(&zk.DeleteRequest{Path: "/order", Version: -1}, set, &zk.CheckVersionRequest{Path: "/order", Version: 3})
	require.ErrorIs(t, err, zk.ErrBadVersion)
	_, _, err = conn.Get("/stock")
	require.NoError(t, err)
	require.Equal(t, []string{
		"connect: connect timeout 60000ms → session ? timeout 60000ms",
		"auth: auth digest (hidden) → OK",
		"create: create /stock/_c_?-lock- ephemeral sequential ⇒ NoNode",
		"exists: exists /stock ⇒ NoNode",
		"create: create /stock persistent → /stock",
		"create: create /stock/_c_?-lock- ephemeral sequential → /stock/_c_?-lock-0000000000",
		"getChildren2: getChildren2 /stock → 1 node: _c_?-lock-0000000000",
		"getChildren2: getChildren2 /stock watch → 1 node: _c_?-lock-0000000000",
		"push notification: NodeChildrenChanged /stock",
		"delete: delete /stock/_c_?-lock-0000000000 → OK",
		`multi: multi create /order (2 bytes) persistent; setData /stock "7" version 0 → /order; version 1`,
		`multi: multi delete /order; setData /stock "7" version 0; check /order version 3 ⇒ BadVersion at op 2`,
		`getData: getData /stock → "7" version 1`,
	}, lines(link))
	link.Save("go-zookeeper")
}

func takesErrors(t *testing.T, link *wiretest.Link) {
	conn := connect(t, link)
	for with, code := range map[string]string{"throttledop": "-127", "QuotaExceeded": "-125", "NotReadOnly": "-119"} {
		link.Refuse("create", with)
		_, err := conn.Create("/refused", nil, 0, everyone)
		require.ErrorContains(t, err, code)
		link.Refuse("multi", with)
		_, err = conn.Multi(&zk.CreateRequest{Path: "/refused", Acl: everyone})
		require.ErrorContains(t, err, code)
		exists, _, err := conn.Exists("/refused")
		require.NoError(t, err)
		require.False(t, exists)
	}
	require.Len(t, lines(link), 10, "one handshake, and three commands for each error")
}

func passesAHugeReply(t *testing.T, link *wiretest.Link) {
	conn := connect(t, link)
	for i := range 5 {
		name := "/huge"
		if i > 0 {
			name += fmt.Sprint("/", i, strings.Repeat("x", 400_000))
		}
		_, err := conn.Create(name, nil, 0, everyone)
		require.NoError(t, err)
	}
	children, _, err := conn.Children("/huge")
	require.NoError(t, err)
	require.Len(t, children, 4)
	require.ErrorIs(t, conn.Delete("/huge", -1), zk.ErrNotEmpty)
	require.Contains(t, lines(link)[6], "getChildren2 /huge → 4 nodes: ")
	require.Equal(t, "delete: delete /huge ⇒ NotEmpty", lines(link)[7])
}

func readsCurator(t *testing.T, link *wiretest.Link) {
	var jars []string
	for name := range strings.FieldsSeq("curator-recipes curator-framework curator-client zookeeper guava slf4j-nop") {
		jar := "/usr/share/java/" + name + ".jar"
		_, err := os.Stat(jar)
		testenv.Need(t, jar, err == nil)
		jars = append(jars, jar)
	}
	_, err := exec.LookPath("javac")
	testenv.Need(t, "javac", err == nil)
	link.Refuse("create2", "QuotaExceeded")
	link.Refuse("getChildren2", "ThrottledOp")
	out, err := exec.CommandContext(t.Context(), "java", "-XX:TieredStopAtLevel=1",
		"-cp", strings.Join(jars, ":"), "testdata/Mutex.java", link.Addr()).Output()
	require.NoError(t, err)
	require.Equal(t, "QuotaExceededException\nThrottledOpException\n1 1\n", string(out))
	got := lines(link)
	require.Subset(t, got, []string{
		"auth: auth digest (hidden) → OK",
		"create2: create2 /curator/_c_?-lock- ephemeral sequential ⇒ QuotaExceeded",
		"createContainer: createContainer /curator container → /curator version 0",
		"getChildren2: getChildren2 /curator ⇒ ThrottledOp",
		"getAllChildrenNumber: getAllChildrenNumber /curator → 1",
		"addWatch: addWatch /curator persistent recursive → OK",
		"push notification: NodeDeleted /curator/_c_?-lock-0000000001",
		"multiRead: multiRead getChildren /curator; getData /absent; getData /curator ⇒ 0 nodes; NoNode at op 2; version 0",
		"closeSession: closeSession → OK",
	})
	require.False(t, slices.ContainsFunc(got[1:], func(line string) bool { return strings.HasPrefix(line, "connect") }))
	link.Save("curator")
}
