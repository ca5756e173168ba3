package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/history"
)

// cost is what one whole process took, and what it printed.
type cost struct {
	wall, cpu time.Duration
	peak      int64 // resident bytes
	stdout    []byte
}

// Exit codes.
var passed, refuted, notRefuted = []int{0}, []int{1}, []int{0, 3}

// measure runs a program, which must end with one of the given exit codes.
func measure(ctx context.Context, codes []int, program string, args ...string) (cost, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stderr = &stderr
	began := time.Now()
	stdout, err := cmd.Output()
	wall, state := time.Since(began), cmd.ProcessState
	if state == nil {
		return cost{}, err
	}
	if !slices.Contains(codes, state.ExitCode()) {
		return cost{}, fmt.Errorf("%s: %s, but should exit with one of %v\n%s%s", cmd, state, codes, &stderr, stdout)
	}
	// Linux counts our own size too, so the parts that make us grow come last.
	peak := int64(state.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // It is narrower on 32-bit systems.
	if runtime.GOOS != "darwin" {
		peak <<= 10
	}
	return cost{wall, state.UserTime() + state.SystemTime(), peak, stdout}, nil
}

// result is the part of result.json that the tables use.
type result struct {
	checker.Report
	Servers []history.Server `json:"servers"`
}

// sectionsPerSecond is zero for a result with no such figure.
func (r result) sectionsPerSecond() float64 {
	if i := slices.IndexFunc(r.Figures, func(f checker.Figure) bool { return f.Name == "sections-per-second" }); i >= 0 {
		return r.Figures[i].Value
	}
	return 0
}

// median runs lockpick several times, and returns the run with the median time.
func (b *bench) median(ctx context.Context, times int, codes []int, args ...string) (cost, error) {
	out := filepath.Join(b.dir, "out")
	var costs []cost
	for range times {
		c, err := measure(ctx, codes, b.lockpick, append(args, "--json", "--out", out)...)
		if err = errors.Join(err, os.RemoveAll(out)); err != nil {
			return cost{}, err
		}
		costs = append(costs, c)
	}
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
	return costs[times/2], nil
}

// lockpickMedian is median for a command that gives verdicts.
func (b *bench) lockpickMedian(ctx context.Context, times int, codes []int, args ...string) (c cost, r result, err error) {
	if c, err = b.median(ctx, times, codes, args...); err == nil {
		err = json.Unmarshal(c.stdout, &r)
	}
	return c, r, err
}

// generate writes a file in the bench's folder, and returns its path.
func (b *bench) generate(name string, write func(io.Writer) error) (string, error) {
	file, err := os.Create(filepath.Join(b.dir, name))
	if err != nil {
		return "", err
	}
	out := bufio.NewWriter(file)
	// Syncing keeps the kernel's writing out of the measurement.
	return file.Name(), errors.Join(write(out), out.Flush(), file.Sync(), file.Close())
}
