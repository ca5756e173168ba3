package zookeeper

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strconv"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/relay"
)

func (*ensemble) Answers(ctx context.Context, n *cluster.Node) error {
	reply, err := ask(ctx, n, "ruok")
	if err == nil && reply != "imok" {
		return fmt.Errorf("%s answered %q to ruok", n.Name, reply)
	}
	return err
}

// Serving wants a write through every running member, since a client may be on any.
func (e *ensemble) Serving(ctx context.Context) error {
	up := cluster.Up(e.cluster.Servers)
	if len(up) == 0 {
		return backend.ErrDown
	}
	return cluster.Each(up, func(n *cluster.Node) error { return commit(ctx, n) })
}

// Leader takes no member's word for it: one that is cut off says that it leads
// for another syncLimit, but commits nothing.
func (e *ensemble) Leader(ctx context.Context) (*cluster.Node, error) {
	var (
		leader *cluster.Node
		newest uint64
	)
	for _, n := range cluster.Up(e.cluster.Servers) {
		if s, err := readStatus(ctx, n); err == nil && s.leads && s.zxid >= newest {
			leader, newest = n, s.zxid
		}
	}
	if leader == nil {
		return nil, errors.New("no member leads")
	}
	if err := commit(ctx, leader); err != nil {
		return nil, err
	}
	return leader, nil
}

type status struct {
	version string
	zxid    uint64 // its high half is the leader's epoch
	leads   bool
}

var statusPattern = regexp.MustCompile(`(?s)version: ([\d.]+).*Zxid: (\w+)\s+Mode: (\w+)`)

// readStatus fails while the member is in no quorum.
func readStatus(ctx context.Context, n *cluster.Node) (status, error) {
	reply, err := ask(ctx, n, "srvr")
	if err != nil {
		return status{}, err
	}
	found := statusPattern.FindStringSubmatch(reply)
	if found == nil {
		return status{}, fmt.Errorf("%s answered %q to srvr", n.Name, reply)
	}
	zxid, err := strconv.ParseUint(found[2], 0, 64)
	return status{version: found[1], zxid: zxid, leads: found[3] == "leader" || found[3] == "standalone"}, err
}

// wholeReply matches once a reply has all that we read from it.
var wholeReply = regexp.MustCompile(`^imok|not currently serving|Mode: \w+\s`)

// ask sends a four-letter command. It does not wait for the server to hang up,
// which a standalone one that is still starting can fail to do.
func ask(ctx context.Context, n *cluster.Node, word string) (string, error) {
	var reply bytes.Buffer
	err := talk(ctx, n, func(conn net.Conn) error {
		_, err := io.WriteString(conn, word)
		for chunk := make([]byte, 1024); err == nil && !wholeReply.Match(reply.Bytes()); {
			var size int
			size, err = conn.Read(chunk)
			reply.Write(chunk[:size])
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
	return reply.String(), err
}

// The two requests of the client protocol that commit needs.
type (
	connectRequest struct {
		Length, Protocol int32
		LastZxid         int64
		TimeoutMillis    int32
		Session          int64
		PasswordLength   int32
		Password         [16]byte
	}
	closeRequest struct{ Length, Xid, Op int32 }
)

// commit opens and closes a session, each of which is a write that a quorum must
// take. The client library would retry in the background, and sleep.
func commit(ctx context.Context, n *cluster.Node) error {
	return talk(ctx, n, func(conn net.Conn) error {
		if err := exchange(conn, connectRequest{Length: 44, PasswordLength: 16}); err != nil {
			return fmt.Errorf("open a session on %s: %w", n.Name, err)
		}
		return exchange(conn, closeRequest{Length: 8, Xid: 1, Op: -11})
	})
}

func exchange(conn net.Conn, request any) error {
	if err := binary.Write(conn, binary.BigEndian, request); err != nil {
		return err
	}
	var length int32
	if err := binary.Read(conn, binary.BigEndian, &length); err != nil {
		return err
	}
	_, err := io.CopyN(io.Discard, conn, int64(length))
	return err
}

func talk(ctx context.Context, n *cluster.Node, conversation func(net.Conn) error) error {
	conn, err := relay.Dial(ctx, n.Port.Addr())
	if err != nil {
		return err
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	return conversation(conn)
}
