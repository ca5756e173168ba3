package main

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/internal/results"
	"github.com/lockpick/lockpick/internal/suggest"
	"github.com/lockpick/lockpick/locks/driver/starter"
	"github.com/lockpick/lockpick/reports"
)

func (a *app) driverInitCommand() *cobra.Command {
	var names []string
	for _, language := range starter.Languages {
		names = append(names, language.Name)
	}
	choices := strings.Join(names, "|")
	var lang, backend string
	cmd := &cobra.Command{
		Use:     "init --lang " + choices + " DIR",
		Short:   "Write a small working driver to put your own lock into",
		Example: "  lockpick driver init --lang python mylock",
		RunE: func(_ *cobra.Command, args []string) error {
			if backend != "" {
				lang = cmp.Or(lang, "go")
			}
			if lang == "" || len(args) != 1 || args[0] == "" {
				return results.BadInput("name a language and one folder: lockpick driver init --lang %s DIR", choices)
			}
			written, err := writeStarter(lang, backend, args[0])
			if err != nil {
				return results.BadInput("%w", err)
			}
			return a.show(written)
		},
	}
	cmd.Flags().StringVar(&lang, "lang", "", "the driver's language: "+strings.Join(names, ", "))
	cmd.Flags().StringVar(&backend, "backend", "", "start from this backend's usual client library, in Go unless --lang is given")
	return cmd
}

// writtenStarter is the result of `driver init` and `app init`.
type writtenStarter struct {
	Dir      string   `json:"dir"`
	Files    []string `json:"files"`
	Edit     string   `json:"edit"`
	Commands []string `json:"commands"`

	about string
}

func writeStarter(lang, backend, dir string) (*writtenStarter, error) {
	language, err := suggest.Find("language", lang, starter.Languages, func(l starter.Language) string { return l.Name })
	if err == nil && backend != "" {
		if _, err = backends.Find(backend); err == nil {
			language, err = language.On(backend)
		}
	}
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	files, err := language.Write(dir)
	if err != nil {
		return nil, err
	}
	enter := reports.ShellLine("cd", dir)
	return &writtenStarter{
		Dir: dir, Files: files, Edit: language.LockFile, Commands: append([]string{enter}, language.Commands()...),
		about: "It is a working lock. Try it, then put your own into",
	}, nil
}

func (s *writtenStarter) Print(w io.Writer, _ bool) {
	_, _ = fmt.Fprintf(w, "Wrote %s.\n%s %s:\n\n", strings.Join(s.Files, ", "), s.about, s.Edit)
	for _, line := range s.Commands {
		_, _ = fmt.Fprintln(w, " ", reports.Printable(line))
	}
}
