package zookeeper

import (
	"encoding/binary"
	"net"
	"time"

	"github.com/go-zookeeper/zk"
)

const (
	retryPause   = 10 * time.Millisecond
	minHandshake = 250 * time.Millisecond
)

// dialer steers the library's reconnecting, which otherwise sleeps for a second
// after each pass of the servers, and gives a silent one nearly seven session
// timeouts. The library calls every method from one goroutine.
type dialer struct {
	session  *session
	servers  []string // shuffled by the library
	turn     int
	failures int
	dialled  *socket
}

func (d *dialer) Init(servers []string) error {
	d.servers = servers
	return nil
}

func (d *dialer) Len() int { return len(d.servers) }

func (d *dialer) Connected() { d.failures = 0 }

// Next asks for the library's sleep only at the end, since that is where it stops.
func (d *dialer) Next() (server string, sleep bool) {
	d.turn = (d.turn + 1) % len(d.servers)
	return d.servers[d.turn], d.session.life.Err() != nil
}

func (d *dialer) dial(network, addr string, _ time.Duration) (net.Conn, error) {
	time.Sleep(retryPause * time.Duration(min(d.failures, 8)))
	d.failures++
	st := d.session.current()
	// Servers that have lost their data turn us away for ever, and never say "expired".
	if !st.deadline.IsZero() && time.Since(st.deadline) > st.ttl && d.failures > len(d.servers) {
		d.session.end()
	}
	opened := time.Now()
	limit := opened.Add(max(st.ttl/3, minHandshake))
	conn, err := (&net.Dialer{Deadline: limit}).DialContext(d.session.life, network, addr)
	if err != nil {
		return nil, err
	}
	d.dialled = &socket{Conn: conn, opened: opened, limit: limit}
	return d.dialled, nil
}

// observe runs before the library sends a request or dials again.
func (d *dialer) observe(event zk.Event) {
	if event.Type != zk.EventSession {
		return
	}
	switch event.State {
	case zk.StateHasSession:
		d.session.update(func(st *state) { st.socket, st.ttl = d.dialled, d.dialled.sessionTimeout() })
	case zk.StateDisconnected:
		d.session.update(func(st *state) { st.socket = nil })
	case zk.StateExpired:
		d.session.end()
		_ = d.dialled.Close() // the library forgets to
	}
}

// socket is a connection that bounds its handshake, and reads from it the
// session timeout that the server granted, which the library keeps to itself.
type socket struct {
	net.Conn
	opened, limit time.Time
	greeting      []byte // length, protocol version and timeout: four bytes each
}

const greetingSize = 12

func (s *socket) Read(p []byte) (int, error) {
	missing := greetingSize - len(s.greeting)
	if missing == 0 {
		return s.Conn.Read(p)
	}
	if err := s.SetReadDeadline(s.limit); err != nil {
		return 0, err
	}
	n, err := s.Conn.Read(p)
	s.greeting = append(s.greeting, p[:min(n, missing)]...)
	return n, err
}

func (s *socket) sessionTimeout() time.Duration {
	return time.Duration(binary.BigEndian.Uint32(s.greeting[8:])) * time.Millisecond
}
