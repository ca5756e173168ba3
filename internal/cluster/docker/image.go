package docker

import (
	"cmp"
	"debug/elf"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"

	"github.com/lockpick/lockpick/internal/backend"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/proc"
)

// LocalImage has every server. `make images` builds it, and no registry has it.
const LocalImage = "lockpick:local"

// NoPull names the environment variable that forbids pulls.
const NoPull = "LOCKPICK_NO_PULL"

type image struct {
	engine *Engine
	ref    string
	id     string     // so that a tag that moves cannot mix versions in a run
	scout  *container // answers lookups
}

type opened struct {
	image cluster.Image
	err   error
}

// Has reports whether the engine has an image.
func (e *Engine) Has(ref string) (bool, error) {
	_, err := e.client.ImageInspect(e.ctx, ref)
	if errdefs.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// Open returns the image that the user named, or else LocalImage if the engine
// has it, or else the official one.
func (e *Engine) Open(source cluster.Source) (cluster.Image, error) {
	ref := e.Named[source.Name]
	if ref == "" {
		local, err := e.Has(LocalImage)
		if err != nil {
			return nil, err
		}
		if local {
			ref = LocalImage
		}
	}
	if ref = cmp.Or(ref, source.Official); ref == "" {
		return nil, fmt.Errorf("%w: %s has no official image; run `make images`, or name one with --image %[2]s=REF", backend.ErrUnsupported, source.Name)
	}
	e.opening.Lock()
	defer e.opening.Unlock()
	known, ok := e.images[ref]
	if !ok {
		known.image, known.err = e.open(ref)
		e.images[ref] = known
	}
	return known.image, known.err
}

func (e *Engine) open(ref string) (cluster.Image, error) {
	found, err := e.client.ImageInspect(e.ctx, ref)
	if errdefs.IsNotFound(err) {
		if err := e.pull(ref); err != nil {
			return nil, err
		}
		found, err = e.client.ImageInspect(e.ctx, ref)
	}
	if err != nil {
		return nil, fmt.Errorf("inspect the image %s: %w", ref, err)
	}
	if found.Architecture != runtime.GOARCH {
		return nil, unsupported("the image %s is for %s, and this machine is %s", ref, found.Architecture, runtime.GOARCH)
	}
	i := &image{engine: e, ref: ref, id: found.ID}
	if i.scout, err = e.start(i.id, nil); err == nil {
		return i, nil
	}
	if isDynamic() {
		return nil, unsupported("this binary needs a C library, and did not start in %s; build it with CGO_ENABLED=0 (%w)", ref, err)
	}
	return nil, fmt.Errorf("start a container of %s: %w", ref, err)
}

// pull tries once, where testcontainers would retry for a quarter of an hour.
func (e *Engine) pull(ref string) error {
	switch {
	case ref == LocalImage:
		return unsupported("the engine has no image %s; run `make images`", ref)
	case os.Getenv(NoPull) != "":
		return unsupported("the engine has no image %s, and %s is set; run `docker pull %[1]s`", ref, NoPull)
	case e.Pulling == nil:
		return unsupported("the engine has no image %s yet; a run would pull it", ref)
	}
	e.Pulling(ref)
	var options client.ImagePullOptions
	if _, auth, err := testcontainers.DockerImageAuth(e.ctx, ref); err == nil { // a public image needs none
		if options.RegistryAuth, err = authconfig.Encode(auth); err != nil {
			return err
		}
	}
	response, err := e.client.ImagePull(e.ctx, ref, options)
	if err == nil {
		err = response.Wait(e.ctx)
	}
	if err != nil {
		return unsupported("pull %s: %w", ref, err)
	}
	return nil
}

// isDynamic reports whether our binary needs a loader, which an image may lack.
func isDynamic() bool {
	self, err := elf.Open("/proc/self/exe")
	if err != nil {
		return false
	}
	defer self.Close() //nolint:errcheck // It is only read.
	return slices.ContainsFunc(self.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}

func (i *image) Name() string { return i.ref }

func (i *image) Look(lookup cluster.Lookup, name string) ([]string, error) {
	return i.scout.ask(question{Lookup: lookup, Name: name})
}

func (i *image) Start(user *proc.User) (cluster.Container, error) {
	c, err := i.engine.start(i.id, user)
	if err != nil {
		return nil, err
	}
	return c, nil
}
