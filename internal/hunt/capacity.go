package hunt

import (
	"runtime"
	"syscall"
	"time"

	"github.com/lockpick/lockpick/internal/cluster"
)

const (
	// trialsPerCore is how many trials may share the servers; they mostly wait.
	trialsPerCore = 24
	// maxSharing keeps those within a database's connections, and maxSpares the
	// other clusters within memory, however many the cores.
	maxSharing, maxSpares = 96, 32
	// slowBoot marks servers too costly to have several spare clusters of.
	slowBoot = time.Second

	// What a trial takes, with the idle clients that it may leave in the pool.
	trialMemory  = 48 << 20
	trialClients = 6
	// A client has pipes and a log, and a link to each server with a connection or two.
	clientFiles, linkFiles = 5, 6
)

// capacity is how much a hunt does at once.
type capacity struct {
	sharing int // trials of the search, on the shared cluster
	spares  int // clusters, for the trials that need one to themselves
	trials  int // of all sorts, with reruns
}

// capacityFor fits a hunt to the cores, the open files and the memory that it may use.
func capacityFor(shared *cluster.Cluster, boot time.Duration, memory uint64) capacity {
	cores := runtime.GOMAXPROCS(0)
	sharing, spares := trialsPerCore*cores, min(4*cores, maxSpares)
	if shared.RealTTL() > time.Second {
		sharing *= 2 // they wait all the longer
	}
	if boot > slowBoot || serversOf(shared).led() {
		spares /= 8
	}
	trials := memory / trialMemory
	if files := new(syscall.Rlimit); syscall.Getrlimit(syscall.RLIMIT_NOFILE, files) == nil {
		trials = min(trials, files.Cur/uint64(trialClients*(clientFiles+linkFiles*len(shared.Servers))))
	}
	n := max(1, int(trials))
	return capacity{sharing: min(sharing, maxSharing), spares: max(1, min(spares, n/6)), trials: n}
}
