package main

import (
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
}

// driver is a module under known-bugs/, built against one of its module files.
type driver struct{ folder, modfile, binary string }

var targets = []target{
	library("redsync", "v4.12.0", "go.mod", checker.Exclusion, "--backend", "redis", "--nodes", "3"),
	library("redsync", "v4.12.1", "fixed.mod", checker.Exclusion, "--backend", "redis", "--nodes", "3"),
	library("redislock", "v0.9.3", "go.mod", checker.Truthful, "--backend", "redis"),
	library("redislock", "v0.9.4", "fixed.mod", checker.Truthful, "--backend", "redis"),
	library("go-zookeeper", "v1.0.4", "go.mod", checker.Recovery, "--backend", "zookeeper"),
	{name: "zookeeper", property: checker.Recovery, fixed: true, flags: []string{"--lock", "zookeeper"}},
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
}

func library(folder, version, modfile string, property checker.Property, backend ...string) target {
	name := folder + "-" + version
	d := driver{folder, modfile, "bin/" + name}
	return target{name, property, modfile == "fixed.mod", d, append(backend, "--driver", d.binary)}
}

func broken(flaw string, property checker.Property) target {
	d := driver{"broken", "go.mod", "bin/broken"}
	return target{flaw, property, false, d, []string{"--backend", "redis", "--driver", d.binary + " " + flaw}}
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
