// Bench measures the checker and the harness, and prints Markdown tables.
// docs/performance.md explains the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

type bench struct {
	lockpick, porcupine string // programs
	dir                 string
	operations          int
	events, huge        int64
	loop                time.Duration
	repeat              int
}

var parts = map[string]func(*bench, context.Context) error{
	"mutex": (*bench).mutex, "scaling": (*bench).scaling, "sections": (*bench).sections,
	"libraries": (*bench).libraries, "commands": (*bench).commands, "sizes": (*bench).sizes, "long": (*bench).long,
}

func main() {
	var b bench
	flag.StringVar(&b.lockpick, "lockpick", "bin/lockpick", "the program to measure")
	flag.StringVar(&b.porcupine, "porcupine", "bin/plain-porcupine", "bench/plain, built")
	flag.IntVar(&b.operations, "operations", 100_000, "in the mutex file; plain Porcupine's memory grows with the square")
	flag.Int64Var(&b.events, "events", 100_000, "in the shorter history of each pair")
	flag.Int64Var(&b.huge, "huge", 10_000_000, "events in the longest histories; 0 skips them")
	flag.DurationVar(&b.loop, "loop", 3*time.Second, "how long to run critical sections")
	flag.IntVar(&b.repeat, "repeat", 3, "runs of each short measurement, of which the median counts")
	only := flag.String("parts", "commands,sizes,mutex,scaling,sections,libraries", "which tables to make; long is a ten-minute run")
	flag.Parse()
	if err := b.run(strings.Split(*only, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(names []string) (err error) {
	if i := slices.IndexFunc(names, func(name string) bool { return parts[name] == nil }); i >= 0 {
		return fmt.Errorf("unknown part %q (see -help)", names[i])
	}
	if b.operations < 1 || b.events < 1 || b.repeat < 1 || b.loop <= 0 {
		return errors.New("-operations, -events, -repeat and -loop must be above zero")
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	if b.dir, err = os.MkdirTemp("", "lockpick-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	fmt.Printf("Measured on %s/%s with %d cores and %s.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	for _, name := range names {
		if err := parts[name](b, ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func table(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n", title)
	row(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }

func mebibytes(bytes int64) string { return fmt.Sprintf("%d MiB", bytes>>20) }

func ratio[N ~int64 | float64](a, b N) string { return fmt.Sprintf("%.1f×", float64(a)/float64(b)) }
