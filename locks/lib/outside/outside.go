// Package outside lists the libraries whose adapters are programs of their own, under servers/, so that this module needs none of theirs.
package outside

import "github.com/lockpick/lockpick/locks"

// Kinds lists them.
var Kinds = []locks.Kind{
	{
		Name: "consul-api", Summary: "the Lock of the library consul/api; held until its channel closes",
		Backends: []string{"consul"}, Caps: []locks.Cap{locks.CapRenews, locks.CapTry},
		Params:  map[string]string{"lock-delay": "how long nobody gets a key whose session has ended (default 1ms; the library's own is 15s)"},
		Program: []string{"lockpick-consul-api"},
	},
	{
		Name: "consul-api-semaphore", Summary: "the Semaphore of the library consul/api; held until its channel closes",
		Backends: []string{"consul"}, Caps: []locks.Cap{locks.CapRenews, locks.CapTry, locks.CapCounting},
		Program: []string{"lockpick-consul-api", "semaphore"},
	},
	{
		Name: "client-go", Summary: "the leaderelection of the library client-go; it leads until its context ends",
		Backends: []string{"kubernetes"}, Caps: []locks.Cap{locks.CapToken, locks.CapRenews},
		Params:  map[string]string{"release-on-cancel": "false leaves the Lease to expire when its leader resigns (default true)"},
		Program: []string{"lockpick-client-go"},
	},
}
