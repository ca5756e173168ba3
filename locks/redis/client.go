package redis

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/lease"
)

// Server is a connection to the server that keeps the keys.
type Server struct {
	Client  *goredis.Client
	TTL     time.Duration
	Timeout time.Duration // of each step
	router  *router       // nil unless the server is a cluster
}

// Close closes the client.
func (s Server) Close() error {
	if s.router != nil {
		return errors.Join(s.router.close(), s.Client.Close())
	}
	return s.Client.Close()
}

func (s Server) key(name string) string {
	if s.router != nil {
		return clusterKey(name)
	}
	return Key(name)
}

// Connect opens a connection to the first endpoint, and loads the scripts of
// Scripts and any more.
func Connect(ctx context.Context, cfg locks.Config, more ...*goredis.Script) (Server, error) {
	timeout, err := cfg.Duration("timeout", time.Second)
	if err := errors.Join(err, CheckConfig(cfg)); err != nil {
		return Server{}, err
	}
	s := Server{Client: NewClient(cfg.Endpoints[0], timeout), TTL: cfg.TTL, Timeout: timeout}
	if cfg.Backend == Cluster { // Each master learns a script when it first needs it.
		s.router = &router{endpoints: cfg.Endpoints, timeout: timeout}
		s.Client.AddHook(s.router)
		return s, nil
	}
	if err := (Scripts{Client: s.Client}).Load(ctx, more...); err != nil {
		return Server{}, errors.Join(fmt.Errorf("reaching Redis at %s: %w", cfg.Endpoints[0], err), s.Close())
	}
	return s, nil
}

// CheckConfig refuses what no lock on Redis can work with.
func CheckConfig(cfg locks.Config) error {
	return errors.Join(cfg.CheckEndpoints("Redis"), lease.CheckTTL(cfg.TTL))
}

// NewClient returns a client that is fit for locking, and has not connected yet.
func NewClient(addr string, timeout time.Duration) *goredis.Client {
	logging.Disable() // for the whole process; every error reaches a caller anyway
	return goredis.NewClient(&goredis.Options{
		Addr:   addr,
		Dialer: Dial,
		// A resent SET NX whose first reply was lost loses to its own key.
		MaxRetries:            -1,
		ContextTimeoutEnabled: true,
		ReadTimeout:           max(timeout, 5*time.Second), // a backstop: each step has its own deadline
		// One round trip for each new connection, and no more.
		Protocol:                 2,
		DisableIdentity:          true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	})
}

// Dial reports a failure through the connection that it returns. When go-redis
// sees dials fail, it stops dialling and probes once a second, which would keep
// a lock down for up to a second after its server is back.
func Dial(ctx context.Context, network, addr string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err != nil {
		conn, _ = net.Pipe()
		return undialled{conn, dialError(err.Error())}, nil
	}
	return conn, nil
}

// dialError wraps nothing, because go-redis unwraps the errors of a handshake.
type dialError string

func (e dialError) Error() string { return string(e) }

type undialled struct {
	net.Conn
	err dialError
}

func (u undialled) Read([]byte) (int, error)  { return 0, u.err }
func (u undialled) Write([]byte) (int, error) { return 0, u.err }

// Unsent reports whether a command surely failed before it was sent. go-redis
// notices a cancellation only while it is getting a connection.
func Unsent(err error) bool {
	_, undialled := errors.AsType[dialError](err)
	return undialled || errors.Is(err, context.Canceled)
}
