package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockpick/lockpick/checker"
)

// target is a lock, and what a hunt must say of it.
type target struct {
	name     string
	property checker.Property
	fixed    bool     // the hunt must uphold the property, and not refute it
	driver   driver   // has no binary for a built-in lock
	flags    []string // those that choose the lock
	sign     sign     // is empty if any finding of the property is the known bug
}

// driver is a folder under known-bugs/. A Go module is built against one of its module
// files, with some build tags. A folder with no module file has a script that builds itself.
type driver struct{ folder, modfile, tags, binary string }

var amnesia = []string{"--backend", "redis", "--nodes", "3", "--faults", "amnesia"}

var targets = []target{
	library("redsync", "v4.12.0", "go.mod", checker.Exclusion, "--backend", "redis", "--nodes", "3"),
	library("redsync", "v4.12.1", "fixed.mod", checker.Exclusion, "--backend", "redis", "--nodes", "3"),
	library("redislock", "v0.9.3", "go.mod", checker.Truthful, "--backend", "redis"),
	library("redislock", "v0.9.4", "fixed.mod", checker.Truthful, "--backend", "redis"),
	library("go-zookeeper", "v1.0.4", "go.mod", checker.Recovery, "--backend", "zookeeper"),
	{name: "zookeeper", property: checker.Recovery, fixed: true, flags: []string{"--lock", "zookeeper"}},
	library("rueidis", "v1.0.69", "go.mod", checker.Resilience, "--backend", "redis").by(slowHold),
	library("rueidis", "v1.0.71", "fixed.mod", checker.Resilience, "--backend", "redis").by(slowHold),
	library("etcd", "2019", "go.mod", checker.Exclusion, "--backend", "etcd").by(silentWaiter),
	{name: "etcd-concurrency", property: checker.Exclusion, fixed: true, flags: []string{"--lock", "etcd-concurrency"}, sign: silentWaiter},
	library("redsync", "v4.11.0", "older.mod", checker.Exclusion, amnesia...).by(wipesInTurn),
	library("redsync", "v4.12.1-setnx", "fixed.mod", checker.Exclusion, amnesia...).tagged("setnx").by(wipesInTurn),
	{
		// The client must be back before the old session expires, and it waits up to 2 s between tries.
		name: "curator-5.4.0", property: checker.Exclusion, sign: serverKilled,
		driver: driver{folder: "curator", binary: "known-bugs/curator/run.sh"},
		flags:  []string{"--backend", "zookeeper", "--nodes", "1", "--set", "ttl=3s", "--driver", "known-bugs/curator/run.sh"},
	},
	{
		// The library must see the close before it sends its next request. On more cores that is a race.
		name: "go-zookeeper-one-core", property: checker.Exclusion, sign: closedInAcquire,
		driver: driver{folder: "go-zookeeper", modfile: "go.mod", binary: "bin/go-zookeeper-v1.0.4"},
		flags:  []string{"--backend", "zookeeper", "--driver", "GOMAXPROCS=1 bin/go-zookeeper-v1.0.4"},
	},
	{name: "zookeeper", property: checker.Exclusion, fixed: true, flags: []string{"--lock", "zookeeper"}},
	broken("blind-cleanup", checker.Exclusion),
	broken("waiter-renews", checker.Recovery),
	broken("extend-retakes", checker.Exclusion),
	broken("error-renews", checker.Exclusion),
	broken("watchdog-leak", checker.Recovery),
	broken("timeout-grants", checker.Exclusion),
	broken("watchdog-quits", checker.Resilience),
	broken("watchdog-hurries", checker.Resilience),
	broken("watchdog-drifts", checker.Resilience),
	broken("dials-once", checker.Resilience),
	{name: "redis-watchdog", property: checker.Resilience, fixed: true, flags: []string{"--lock", "redis-watchdog"}},
	crowd("semaphore", "pops-oldest", checker.OwnerRelease),
	crowd("semaphore", "extend-rejoins", checker.Exclusion),
	crowd("semaphore", "expires-with-first", checker.Exclusion),
	crowd("semaphore", "", checker.Exclusion),
	crowd("rwlock", "reader-looks-first", checker.Exclusion),
	crowd("rwlock", "reader-extends-little", checker.Exclusion),
	crowd("rwlock", "readers-never-expire", checker.Recovery),
	crowd("rwlock", "", checker.Exclusion),
	flawed("redis-no-ttl", checker.Recovery),
	flawed("redis-setnx-expire", checker.Recovery),
	flawed("redis-blind-del", checker.OwnerRelease),
	flawed("redlock-no-elapsed-check", checker.Exclusion),
	flawed("redlock-minority", checker.Exclusion),
	flawed("mysql-named-pooled", checker.Recovery),
	flawed("mysql-named-rollback", checker.Recovery),
	flawed("sql-table-naive", checker.Recovery),
	flawed("sql-table-client-clock", checker.Exclusion, "--faults", "clock"),
	flawed("sql-for-share", checker.Exclusion),
	flawed("unlock-before-commit", checker.Data),
	flawed("redis-semaphore-count-then-add", checker.Exclusion),
	flawed("redis-semaphore-one-expiry", checker.Recovery),
	flawed("redis-rwlock-first-out", checker.Exclusion),
	flawed("redis-rwlock-first-expiry", checker.Exclusion),
}

func library(folder, version, modfile string, property checker.Property, backend ...string) target {
	name := folder + "-" + version
	d := driver{folder: folder, modfile: modfile, binary: "bin/" + name}
	flags := slices.Concat(backend, []string{"--driver", d.binary})
	return target{name: name, property: property, fixed: modfile == "fixed.mod", driver: d, flags: flags}
}

func (t target) by(s sign) target {
	t.sign = s
	return t
}

func (t target) tagged(tags string) target {
	t.driver.tags = tags
	return t
}

func broken(flaw string, property checker.Property) target {
	d := driver{folder: "broken", modfile: "go.mod", binary: "bin/broken"}
	return target{name: flaw, property: property, driver: d, flags: []string{"--backend", "redis", "--driver", d.binary + " " + flaw}}
}

// crowd is a semaphore or a read-write lock. With no flaw, it is sound.
func crowd(kind, flaw string, property checker.Property) target {
	d := driver{folder: "crowds", modfile: "go.mod", binary: "bin/crowds"}
	flags := []string{"--backend", "redis", "--driver", d.binary + " " + kind + " " + flaw}
	return target{name: cmp.Or(flaw, "sound-"+kind), property: property, fixed: flaw == "", driver: d, flags: flags}
}

func flawed(name string, property checker.Property, flags ...string) target {
	return target{name: name, property: property, driver: driver{folder: "flawed"}, flags: append(flags, "--lock", name)}
}

// choose returns the targets that have one of these names or folders, or all if there are no names.
func choose(names []string) ([]target, error) {
	if len(names) == 0 {
		return targets, nil
	}
	var chosen []target
	for _, name := range names {
		named := slices.DeleteFunc(slices.Clone(targets), func(t target) bool { return t.name != name && t.driver.folder != name })
		if len(named) == 0 {
			var known []string
			for _, t := range targets {
				known = append(known, t.name)
			}
			return nil, fmt.Errorf("unknown lock %q (known: %s)", name, strings.Join(known, ", "))
		}
		chosen = append(chosen, named...)
	}
	return chosen, nil
}
