// Package doctor finds what this machine can run, and how to install the rest.
package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/internal/cluster/clock"
	"github.com/lockpick/lockpick/internal/cluster/docker"
)

// Ability is one thing that this machine can or cannot do.
type Ability struct {
	Name   string `json:"name"`
	Status string `json:"status"` // ready, stand-in or missing
	Detail string `json:"detail"`
}

// Examine looks at each backend on a runtime, at clock faults and at Docker.
func Examine(ctx context.Context, runtime cluster.Runtime, images cluster.Images) (found []Ability) {
	for _, b := range backends.All {
		found = append(found, examine(b, runtime, images))
	}
	return append(found, ability("clock faults", "on any server or client", clock.Supported()), examineDocker(ctx))
}

func examine(b cluster.Backend, runtime cluster.Runtime, images cluster.Images) Ability {
	service, err := b.Locate(runtime, images)
	if err != nil {
		return ability(b.Name, "", err)
	}
	product := service.Product()
	f := ability(b.Name, fmt.Sprintf("%s, %s", product.Name, product.Runtime), nil)
	if product.Image != nil {
		f.Detail += " (" + product.ImageName() + ")"
	}
	if product.StandIn {
		f.Status = "stand-in"
		if _, err := b.Locate(cluster.Local, nil); err != nil {
			f.Detail += "; " + cause(err)
		}
	}
	return f
}

func examineDocker(ctx context.Context) Ability {
	engine, err := docker.Connect(ctx)
	if err != nil {
		return ability("docker", "", err)
	}
	defer engine.Close() //nolint:errcheck // It has started nothing.
	images := "pulls the official images"
	local, err := engine.Has(docker.LocalImage)
	if local {
		images = "uses " + docker.LocalImage
	}
	return ability("docker", fmt.Sprintf("engine %s; --runtime docker %s", engine.Version, images), err)
}

func ability(name, detail string, err error) Ability {
	if err != nil {
		return Ability{name, "missing", cause(err)}
	}
	return Ability{name, "ready", detail}
}

func cause(err error) string {
	return strings.TrimPrefix(err.Error(), backend.ErrUnsupported.Error()+": ")
}
