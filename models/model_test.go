package models

import (
	"fmt"
	"strings"
	"testing"
)

func TestAWindowAlwaysGivesTheSamePage(t *testing.T) {
	w := &Window{Model: Purchases, Stock: 1}
	for i := range 6 { // each sells the one item, so each alone is a longest order
		w.Ops = append(w.Ops, Op{Client: fmt.Sprint(i), Kind: Took, From: 1, Call: Moment{Time: 1}, Return: Moment{Time: 2}})
	}
	pages := map[string]bool{}
	for range 10 {
		var page strings.Builder
		if err := w.Visualize(&page); err != nil {
			t.Fatal(err)
		}
		pages[page.String()] = true
	}
	if len(pages) != 1 {
		t.Errorf("%d different pages", len(pages))
	}
}
