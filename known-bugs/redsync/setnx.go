//go:build setnx

package main

import "github.com/go-redsync/redsync/v4"

// The option needs a build tag, because v4.11.0 does not have it.
func init() { moreOptions = []redsync.Option{redsync.WithSetNXOnExtend()} }
