package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/dustin/go-humanize"
)

const mutexClients = 8

func (b *bench) mutex(ctx context.Context) error {
	path, err := b.generate("mutex.json", b.writeMutex)
	if err != nil {
		return err
	}
	ours, _, err := b.lockpickMedian(ctx, b.repeat, passed, "check", "--model", "mutex", path)
	if err != nil {
		return err
	}
	plain, err := measure(ctx, passed, b.porcupine, path)
	if err != nil {
		return err
	}
	table(fmt.Sprintf("A mutex history of %s operations by %d clients", humanize.Comma(int64(b.operations)), mutexClients),
		"Program", "Time", "CPU time", "Peak memory")
	row("plain Porcupine", seconds(plain.wall), seconds(plain.cpu), mebibytes(plain.peak))
	row("`lockpick check --model mutex`", seconds(ours.wall), seconds(ours.cpu), mebibytes(ours.peak))
	row("ratio", ratio(plain.wall, ours.wall), ratio(plain.cpu, ours.cpu), ratio(plain.peak, ours.peak))
	return nil
}

// writeMutex writes a legal Jepsen history, in which acquires block.
func (b *bench) writeMutex(out io.Writer) error {
	const acquiring, releasing = 1, 3
	steps := [...][2]string{{"invoke", "acquire"}, {"ok", "acquire"}, {"invoke", "release"}, {"ok", "release"}}
	rng := rand.New(rand.NewPCG(1, 2))
	var at [mutexClients]int
	held, begun := false, 0
	for index := 0; begun < b.operations || at != [mutexClients]int{}; {
		client := rng.IntN(mutexClients)
		step := at[client]
		switch {
		case step == 0 && begun >= b.operations, step == acquiring && held:
			continue
		case step == 0:
			begun += 2
		case step == acquiring, step == releasing:
			held = step == acquiring
		}
		_, err := fmt.Fprintf(out, `{"index":%d,"time":%d,"process":%d,"type":%q,"f":%q,"value":null}`+"\n",
			index, index*1000, client, steps[step][0], steps[step][1])
		if err != nil {
			return err
		}
		at[client], index = (step+1)%len(steps), index+1
	}
	return nil
}
