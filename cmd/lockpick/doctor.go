package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/internal/cluster/clock"
)

// finding is one thing that this machine can or cannot do.
type finding struct {
	Name   string `json:"name"`
	Status string `json:"status"` // ready, stand-in or missing
	Detail string `json:"detail"`
}

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:         "doctor",
		Short:       "Say what this machine can run, and how to install the rest",
		Args:        cobra.NoArgs,
		Annotations: map[string]string{diagnoses: "yes"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			var found []finding
			for _, backend := range backends.All {
				found = append(found, a.examine(backend))
			}
			found = append(found, ability("clock faults", "on any server or client", clock.Supported()))
			found = append(found, examineDocker(cmd.Context()))
			var rows [][]string
			for _, f := range found {
				rows = append(rows, []string{f.Name, f.Status, f.Detail})
			}
			return a.table(found, rows)
		},
	}
}

func (a *app) examine(backend cluster.Backend) finding {
	service, err := backend.Locate(a.runner.Runtime, a.runner.Images)
	if err != nil {
		return ability(backend.Name, "", err)
	}
	product := service.Product()
	f := ability(backend.Name, fmt.Sprintf("%s, %s", product.Name, product.Runtime), nil)
	if product.Image != nil {
		f.Detail += " (" + product.ImageName() + ")"
	}
	if product.StandIn {
		f.Status = "stand-in"
		if _, err := backend.Locate(cluster.Local, nil); err != nil {
			f.Detail += "; " + cause(err)
		}
	}
	return f
}

func ability(name, detail string, err error) finding {
	if err != nil {
		return finding{name, "missing", cause(err)}
	}
	return finding{name, "ready", detail}
}

func cause(err error) string {
	return strings.TrimPrefix(err.Error(), backend.ErrUnsupported.Error()+": ")
}
