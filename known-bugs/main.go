// Command known-bugs checks that a hunt with default flags finds bugs that are
// known to be there, and does not report them where they are fixed. It runs in
// the repository's root, once bin/lockpick is built.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

func main() {
	log.SetFlags(0)
	buildOnly := flag.Bool("build", false, "build the drivers, and hunt nothing")
	ofGuide := flag.Bool("guide", false, "hunt in the libraries of docs/findings.md instead")
	if flag.Parse(); *ofGuide {
		targets = guide
	}
	if err := run(flag.Args(), *buildOnly); err != nil {
		log.Fatal("known-bugs: ", err)
	}
}

func run(names []string, buildOnly bool) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	if err := build(chosen); err != nil || buildOnly {
		return err
	}
	const row = "%-5s %-25s %-14s %s\n"
	table, missed := fmt.Sprintf(row, "", "Lock", "Property", "Result"), false
	for _, t := range chosen {
		log.Print("== ", t.name)
		mark := "ok"
		result, err := t.hunt()
		if err != nil {
			mark, result, missed = "MISS", err.Error(), true
		}
		log.Print(result)
		table += fmt.Sprintf(row, mark, t.name, t.property, result)
	}
	fmt.Print(table)
	if missed {
		return errors.New("not every hunt gave the known answer")
	}
	return nil
}

func build(chosen []target) error {
	built := map[driver]bool{}
	for _, t := range chosen {
		d := t.driver
		if built[d] || d.binary == "" {
			continue
		}
		built[d] = true
		cmd := exec.Command(d.binary) // With no input, a script builds its driver and exits.
		if d.modfile != "" {
			cmd = exec.Command("go", "build", "-C", filepath.Join("known-bugs", d.folder),
				"-modfile", d.modfile, "-tags", d.tags, "-o", filepath.Join("..", "..", d.binary), ".")
		}
		cmd.Stderr = os.Stderr
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("building %s: %w", d.binary, err)
		}
	}
	return nil
}
