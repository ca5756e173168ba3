package redis

import (
	"context"

	"github.com/lockpick/lockpick/locks"
)

var params = map[string]string{"timeout": "how long to wait for the server at each step (default 1s)"}

// backends are those of a lock whose every step is one script.
var backends = []string{"redis", Cluster}

// Kinds lists the reference locks on a single server.
var Kinds = []locks.Kind{Kind, WatchKind, WatchdogKind}

// Kind describes a Lock with Scripts.
var Kind = locks.Kind{
	Name:     "redis",
	Summary:  "SET NX PX with a random value and an INCR token; release and extend by script",
	Backends: backends,
	Caps:     []locks.Cap{locks.CapToken, locks.CapExtend, locks.CapTry, locks.CapConcurrent, locks.CapCancel},
	Params:   params,
	Open:     Opener(func(s Server) Commands { return Scripts{Client: s.Client, TTL: s.TTL} }),
}

// WatchKind describes a Lock with Watch.
var WatchKind = locks.Kind{
	Name:     "redis-watch",
	Summary:  "plain SET NX PX; release and extend by WATCH and MULTI",
	Backends: []string{"redis"},
	Caps:     []locks.Cap{locks.CapExtend, locks.CapTry, locks.CapConcurrent, locks.CapCancel},
	Params:   params,
	Open:     Opener(func(s Server) Commands { return Watch{Client: s.Client, TTL: s.TTL} }),
}

// WatchdogKind describes a Watchdog.
var WatchdogKind = locks.Kind{
	Name:     "redis-watchdog",
	Summary:  "renewed in the background, reentrant, waiters woken by pub/sub",
	Backends: backends,
	Caps: []locks.Cap{
		locks.CapToken, locks.CapExtend, locks.CapRenews, locks.CapReentrant,
		locks.CapTry, locks.CapConcurrent, locks.CapCancel,
	},
	Params: params,
	Open: func(ctx context.Context, cfg locks.Config) (locks.Lock, error) {
		server, err := Connect(ctx, cfg, freeAndPublishScript)
		if err != nil {
			return nil, err
		}
		return NewWatchdog(server), nil
	},
}

// Opener returns the Open function of a Lock with the given commands.
func Opener(commands func(Server) Commands) func(context.Context, locks.Config) (locks.Lock, error) {
	return func(ctx context.Context, cfg locks.Config) (locks.Lock, error) {
		server, err := Connect(ctx, cfg)
		if err != nil {
			return nil, err
		}
		return &Lock{Server: server, Commands: commands(server)}, nil
	}
}
