package main

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/lockpick/lockpick/bench/shop"
	"github.com/lockpick/lockpick/checker"
)

const mishaps = 50 // ends about one purchase in six

var shapes = []shop.Shop{
	{Clients: 2, Keys: 1}, {Clients: 500, Keys: 1}, {Clients: 2, Keys: 10_000}, {Clients: 500, Keys: 10_000},
	{Clients: 2, Keys: 1, Unlocked: true}, {Clients: 500, Keys: 1, Unlocked: true}, {Clients: 500, Keys: 10_000, Unlocked: true},
	{Clients: 500, Keys: 1, Mishaps: mishaps}, {Clients: 500, Keys: 1, Mishaps: mishaps, Unlocked: true},
	{Clients: 500, Keys: 10_000, Mishaps: mishaps},
	{Clients: 500, Keys: 1, Permits: 100}, {Clients: 500, Keys: 1, Permits: 100, Unlocked: true}, {Clients: 500, Keys: 1, Readers: 99},
}

var hugeShapes = []shop.Shop{{Clients: 500, Keys: 1}, {Clients: 500, Keys: 10_000, Mishaps: mishaps}}

func (b *bench) scaling(ctx context.Context) error {
	if err := b.tenfold(ctx, "Ten times the history", shapes, b.events); err != nil || b.huge < 10 {
		return err
	}
	return b.tenfold(ctx, "The longest histories", hugeShapes, b.huge/10)
}

func (b *bench) tenfold(ctx context.Context, title string, shapes []shop.Shop, events int64) error {
	table(title, "History", humanize.Comma(events)+" events", humanize.Comma(10*events)+" events", "Ratio", "Ratio of CPU time", "Peak memory")
	for _, s := range shapes {
		short, err := b.checkShop(ctx, s, events, b.repeat)
		if err != nil {
			return err
		}
		long, err := b.checkShop(ctx, s, 10*events, 1)
		if err != nil {
			return err
		}
		row(describe(s), seconds(short.wall), seconds(long.wall), ratio(long.wall, short.wall), ratio(long.cpu, short.cpu), mebibytes(long.peak))
	}
	return nil
}

// checkShop measures a check, which counts only if it reaches the right verdicts.
func (b *bench) checkShop(ctx context.Context, s shop.Shop, events int64, times int) (cost, error) {
	s.Events = events
	path, err := b.generate("history.jsonl", s.Write)
	if err != nil {
		return cost{}, err
	}
	codes, want := notRefuted, checker.Upheld // a crash near the end leaves recovery open
	if s.Unlocked {
		codes, want = refuted, checker.Refuted
	}
	c, r, err := b.lockpickMedian(ctx, times, codes, "check", path)
	if err != nil {
		return cost{}, err
	}
	for _, p := range []checker.Property{checker.Exclusion, checker.Isolation, checker.Data, checker.Linearizable} {
		if s.Permits > 1 && p != checker.Exclusion { // Nobody writes.
			continue
		}
		// Two clients on many keys may never meet.
		if got := r.Properties[p]; got.Verdict != want && (s.Unlocked || !got.Unexercised) {
			return cost{}, fmt.Errorf("%s, %d events: %s should be %s, but is %s %s", describe(s), events, p, want, got.Verdict, got.Reason)
		}
	}
	return c, nil
}

func describe(s shop.Shop) string {
	text := "legal"
	if s.Unlocked {
		text = "illegal"
	}
	text += fmt.Sprintf(", %d clients, %s key", s.Clients, humanize.Comma(int64(s.Keys)))
	if s.Keys > 1 {
		text += "s"
	}
	if s.Permits > 0 {
		text += fmt.Sprintf(", %d permits", s.Permits)
	}
	if s.Readers > 0 {
		text += fmt.Sprintf(", %d%% readers", s.Readers)
	}
	if s.Mishaps > 0 {
		text += ", timeouts and crashes"
	}
	return text
}
