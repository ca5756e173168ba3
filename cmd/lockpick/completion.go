package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/locks"
	"github.com/lockpick/lockpick/locks/builtin"
	"github.com/lockpick/lockpick/nemesis"
	"github.com/lockpick/lockpick/workloads/store"
)

// completeFlags teaches the shell the values of flags, on every command under root.
func completeFlags(root *cobra.Command) {
	register(root, map[string]cobra.CompletionFunc{
		"lock":    offer(builtin.All(), func(k locks.Kind) string { return cobra.CompletionWithDesc(k.Name, k.Summary) }),
		"backend": offer(backends.All, func(b cluster.Backend) string { return b.Name }),
		"store":   offer(store.Modes, func(m store.Mode) string { return m.Name }),
		"runtime": offer(cluster.Runtimes, func(r cluster.Runtime) string { return string(r) }),
		"faults":  offer(nemesis.Classes, func(c nemesis.Class) string { return string(c) }),
	})
}

func register(cmd *cobra.Command, values map[string]cobra.CompletionFunc) {
	for name, complete := range values {
		if cmd.Flags().Lookup(name) == nil && cmd.PersistentFlags().Lookup(name) == nil {
			continue
		}
		if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
			panic(fmt.Errorf("%s: %w", cmd.Name(), err))
		}
	}
	for _, sub := range cmd.Commands() {
		register(sub, values)
	}
}

func offer[T any](items []T, name func(T) cobra.Completion) cobra.CompletionFunc {
	var names []cobra.Completion
	for _, item := range items {
		names = append(names, name(item))
	}
	return cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)
}
