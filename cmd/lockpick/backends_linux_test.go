package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASettingThatAServerRejectsIsBadInput(t *testing.T) {
	for backend, c := range map[string]struct{ setting, words string }{
		"redis":      {"maxmemory=plenty", "argument must be a memory value"},
		"etcd":       {"no-such=1", "no-such"},
		"mysql":      {"no_such=1", "unknown variable 'no_such=1'"},
		"postgres":   {"lock_timeout=soon", `invalid value for parameter "lock_timeout"`},
		"pgbouncer":  {"pool_mode=sometimes", "pool_mode"},
		"consul":     {"no_such=1", "invalid config key no_such"},
		"kubernetes": {"request-timeout=soon", "request-timeout"},
	} {
		t.Run(backend, func(t *testing.T) {
			needBackend(t, backend)
			command(t, t.TempDir(), "run", "no-lock", "--backend", backend, "--setting", c.setting).exits(exitUsage).says("the server rejected its settings", c.words)
		})
	}
	command(t, t.TempDir(), "run", "no-lock", "--setting", "dir=/").exits(exitUsage).says("the setting dir is refused")
}

func TestNoPartitionIsClaimedBetweenConsulsServers(t *testing.T) {
	needBackend(t, "consul")
	dir := t.TempDir()
	command(t, dir, "run", write(t, dir, "cut.yaml", "lock: consul\nsteps: [partition: n1, run: a]\n")).exits(exitOpen).says("unsupported", "past every link")
}

func TestClientsGetAKubeconfigOfTheirOwn(t *testing.T) {
	needBackend(t, "kubernetes")
	dir := t.TempDir()
	app := write(t, dir, "app.yaml", `servers: {api: kubernetes, cache: redis}
settings: {cache.maxmemory: 9mb}
app:
  env: {NAMED: "${api.kubeconfig}", URL: "${api.url}"}
  operation: {run: 'test "$KUBECONFIG" = "$NAMED" && grep -q "$URL" "$KUBECONFIG" && touch seen'}
invariants: [{name: it holds, server: cache, query: return 1}]
clients: [a]
steps: [run: a]
`)
	driver := `echo "$KUBECONFIG" >> ` + filepath.Join(dir, "configs") + "; exec " + served("kubernetes")
	for _, args := range [][]string{{"run", app}, {"run", "no-lock", "--backend", "kubernetes", "--driver", driver}} {
		in := command(t, dir, args...)
		in.Env = append(in.Env, "KUBECONFIG=/the/users/own")
		in.exits(exitPassed, exitOpen)
	}
	if _, err := os.Stat(filepath.Join(dir, "seen")); err != nil {
		t.Errorf("the application's kubeconfig does not lead to its link: %v", err)
	}
	if configs := read(t, dir, "configs"); strings.Contains(configs, "users/own") || !strings.Contains(configs, "kubeconfig") {
		t.Errorf("the drivers were given %q", configs)
	}
}
