package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockpick/lockpick/checker"
	"github.com/lockpick/lockpick/checker/comparison"
	"github.com/lockpick/lockpick/checker/history"
	"github.com/lockpick/lockpick/internal/cluster"
	"github.com/lockpick/lockpick/internal/cluster/backends"
	"github.com/lockpick/lockpick/internal/results/folder"
	"github.com/lockpick/lockpick/internal/testenv"
	"github.com/lockpick/lockpick/internal/verify"
)

// withLease serves a built-in lock that ignores its TTL, and does not say so.
func withLease(lock string, lease time.Duration) string {
	return fmt.Sprintf(`sed -u 's/"ttl_ms":[0-9]*/"ttl_ms":%d/' | %s | sed -u 's/,"ttl_ms":[0-9]*//'`, lease.Milliseconds(), served(lock))
}

// slowly makes a driver take a long time over each refusal, as one that sleeps between tries does.
func slowly(driver string) string {
	return driver + ` | while read -r line; do case "$line" in *busy*) sleep 0.7;; esac; printf '%s\n' "$line"; done`
}

func needBackend(t *testing.T, name string) {
	t.Helper()
	backend, err := backends.Find(name)
	if err != nil {
		t.Fatal(err)
	}
	_, err = backend.Locate(cluster.Auto, nil)
	testenv.Need(t, "the server of the backend "+name, err == nil)
}

// story returns the command that plays some steps with a driver, into the folder out.
func story(t *testing.T, backend, driver, ttl, steps string) *invocation {
	t.Helper()
	needBackend(t, backend)
	dir := t.TempDir()
	write(t, dir, "s.yaml", fmt.Sprintf("{backend: %s, driver: %q, params: {ttl: %s}, steps: [%s]}", backend, driver, ttl, steps))
	return command(t, dir, "run", "s.yaml", "--json", "--out", "out")
}

// declared returns what the history of a story says of its first client.
func declared(in *invocation) history.Value {
	in.t.Helper()
	value, err := folder.ReadHistory(filepath.Join(in.Dir, "out"), func(r *history.Reader) (history.Value, error) {
		for {
			var e history.Event
			if err := r.Next(&e); err != nil || e.F == history.Init {
				return e.Value, err
			}
		}
	})
	if err != nil {
		in.t.Fatal(err)
	}
	return value
}

const takeover = "acquire: a, kill: a, run: b"

func TestAStoryGoesByTheMeasuredLease(t *testing.T) {
	type lock struct {
		backend, driver, asked string
		lease                  time.Duration
	}
	for name, c := range map[string]lock{
		"as asked":            {"redis", served("redis"), "730ms", 730 * time.Millisecond},
		"a minimum":           {"redis", withLease("redis", 3*time.Second), "300ms", 3 * time.Second},
		"rounded down":        {"redis", withLease("redis", time.Second), "1900ms", time.Second},
		"fixed and short":     {"redis", withLease("redis", time.Second), "30s", time.Second},
		"sql, as asked":       {"postgres", served("sql-table"), "730ms", 730 * time.Millisecond},
		"sql, rounded":        {"postgres", withLease("sql-table", time.Second), "1400ms", time.Second},
		"sql, slow":           {"postgres", slowly(served("sql-table")), "900ms", 900 * time.Millisecond},
		"sql, slow, short":    {"postgres", slowly(withLease("sql-table", time.Second)), "1400ms", time.Second},
		"mysql, rounded":      {"mysql", withLease("sql-table", time.Second), "1400ms", time.Second},
		"sentinel, rounded":   {"redis-sentinel", withLease("redis-sentinel", time.Second), "1900ms", time.Second},
		"zookeeper, as asked": {"zookeeper", served("zookeeper"), "2s", 2 * time.Second},
		"etcd, as asked":      {"etcd", served("etcd"), "2s", 2 * time.Second},
		"etcd, a minimum":     {"etcd", withLease("etcd", 3*time.Second), "2s", 3 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := story(t, c.backend, c.driver, c.asked, takeover).exits(exitPassed).says(fmt.Sprint("lease is ", c.lease))
			in.verdicts(want{checker.Recovery: checker.Upheld})
			if got := declared(in); got.TTL != c.lease || got.Bound != 2*c.lease+2*time.Second || slices.Contains(got.Caps, "connection") {
				t.Errorf("the history declares %+v", got)
			}
		})
	}
}

func TestALongLeaseIsNamedWithoutWaitingForIt(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"redis", "etcd", "zookeeper"} {
		t.Run(backend, func(t *testing.T) {
			// No rival waits for ten minutes, so only the server can have told.
			story(t, backend, withLease(backend, 10*time.Minute), "2s", takeover).exits(exitOpen).says("is 10m0s, not the 2s", "--set ttl=10m0s")
		})
	}
}

func TestEveryCommandNamesALongLease(t *testing.T) {
	t.Parallel()
	fixed := withLease("redis", 45*time.Second)
	together(t, map[string][]string{
		"suite":   {"suite", "redis-gc-pause", "redis-holder-crash"},
		"hunt":    {"hunt", "--backend", "redis"},
		"compare": {"compare", "--backend", "redis"},
		"verify":  {"driver", "verify", "--backend", "redis"},
	}, func(t *testing.T, args []string) {
		command(t, t.TempDir(), append(args, "--driver", fixed)...).exits(exitOpen).says("is 45s, not the", "--set ttl=45s")
	})
	command(t, t.TempDir(), "run", "redis-contention", "--driver", fixed, "--set", "ttl=45s").exits(exitPassed).says("45s, as asked")
}

func TestAComparisonSetsTheDriversTTLAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	args := []string{"compare", "--driver", withLease("redis", time.Second), "--backend", "redis", "--locks", "none", "--runtime", "embedded"}
	command(t, dir, append(args, "--set", "guard=none")...).exits(exitUsage).says("only parameters")
	command(t, dir, append(args, "--set", "ttl=1s", "--out", "out")...).exits(exitPassed).says("1s, as asked")
	for lock, ttl := range map[string]string{"driver": "ttl: 1s", "none": "ttl: 2s"} {
		if saved := read(t, dir, "out", lock, comparison.Paused+"-plain", folder.ScenarioFile); !strings.Contains(saved, ttl) {
			t.Errorf("%s did not run with %s:\n%s", lock, ttl, saved)
		}
	}
}

func TestAHuntGoesByTheMeasuredLease(t *testing.T) {
	in := command(t, t.TempDir(), "hunt", "--backend", "redis", "--driver", withLease("redis", time.Second), "--set", "ttl=1900ms", "--budget", "10s", "--json")
	if ttl := decode[map[string]any](in.exits(exitPassed).says("is 1s, not the 1.9s"))["ttl"]; ttl != "1s" {
		t.Errorf("its result has the TTL %v", ttl)
	}
}

func TestALongTTLIsNotWaitedOut(t *testing.T) {
	t.Parallel()
	story(t, "postgres", served("sql-table"), "20m", "run: a").exits(exitPassed).says("keeps to a shorter TTL")
	if got := declared(story(t, "postgres", withLease("sql-table", 2*time.Second), "10m", "run: a").exits(exitPassed)); got.TTL != 2*time.Second {
		t.Errorf("a fixed lease of 2s was taken for %v", got.TTL)
	}
}

func TestMeasuringExcusesNoBug(t *testing.T) {
	t.Parallel()
	type bug struct {
		driver, steps string
		refutes       checker.Property
	}
	const overtake = "acquire: a, sleep: ttl/10, acquire: {client: b, wait: 0s}, check: a"
	together(t, map[string]bug{
		"never expires": {served("redis-no-ttl"), takeover, checker.Recovery},
		"in seconds":    {withLease("redis", 1000*time.Second), takeover, checker.Recovery},
		"far too short": {withLease("redis", 40*time.Millisecond), overtake, checker.Exclusion},
	}, func(t *testing.T, c bug) {
		in := story(t, "redis", c.driver, "1s", c.steps).exits(exitFailed)
		in.verdicts(want{c.refutes: checker.Refuted})
		if got := declared(in); got.TTL != time.Second || slices.Contains(got.Caps, "connection") {
			t.Errorf("the history declares %+v", got)
		}
	})
}

// editedStarter returns a driver that is the Python starter with another script to take the lock.
func editedStarter(t *testing.T, take string) string {
	needCommand(t, toolchains["python"]...)
	dir := t.TempDir()
	command(t, dir, "driver", "init", "--lang", "python", ".").exits(exitPassed)
	write(t, dir, "lock.py", strings.Replace(read(t, dir, "lock.py"), "\nIF_OURS =", fmt.Sprintf("\nTAKE = %q\nIF_OURS =", take), 1))
	return runScript(t, "python", dir)
}

func TestAnExpiryThatIsNotTheLocksIsIgnored(t *testing.T) {
	t.Parallel()
	const (
		grant = " then local n = redis.call('incr', KEYS[2]) redis.call('expire', KEYS[2], 60) return n end return 0"
		now   = "local t = redis.call('time') local now = t[1] * 1000 + t[2] / 1000 "
	)
	type lock struct {
		take string
		exit int
		says string
	}
	together(t, map[string]lock{
		"a counter's":            {"if redis.call('set', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2])" + grant, exitPassed, "800ms, as asked"},
		"beside an endless lock": {"if redis.call('set', KEYS[1], ARGV[1], 'NX')" + grant, exitFailed, "still had the lock"},
		"of a lock open to all":  {"if redis.call('set', KEYS[1], ARGV[1], 'EX', 60)" + grant, exitFailed, "kept no rival out"},
		"that only clears up old": {now + "local ends = KEYS[1] .. ':ends' if tonumber(redis.call('get', ends) or 0) < now and " +
			"redis.call('set', ends, now + ARGV[2], 'EX', 60) and redis.call('set', KEYS[1], ARGV[1], 'EX', 60)" + grant, exitPassed, "800ms, as asked"},
	}, func(t *testing.T, c lock) {
		story(t, "redis", editedStarter(t, c.take), "800ms", "acquire: a, acquire: {client: b, wait: 0s}, release: b, kill: a, run: b").exits(c.exit).says(c.says)
	})
}

// A lease that ends on a whole second lets a rival in early, which must not be taken for a shorter lease.
func TestALeaseOfNoSteadyLengthIsNotAdopted(t *testing.T) {
	t.Parallel()
	const take = "local t = redis.call('time') local ends = KEYS[1] .. ':ends' " +
		"if tonumber(redis.call('get', ends) or 0) > tonumber(t[1]) then return 0 end " +
		"redis.call('set', ends, t[1] + ARGV[2] / 1000) redis.call('set', KEYS[1], ARGV[1]) return redis.call('incr', KEYS[2])"
	if got := declared(story(t, "redis", editedStarter(t, take), "2s", "run: a").exits(exitPassed)); got.TTL != 2*time.Second {
		t.Errorf("it goes by %v", got.TTL)
	}
}

func TestALeaseIsMeasuredOncePerCommand(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "s.yaml", fmt.Sprintf("{backend: redis, driver: %q, steps: [run: a]}", "tee -a requests | "+served("redis")))
	command(t, dir, "run", "s.yaml", "--repeat", "3").exits(exitPassed)
	if holds := strings.Count(read(t, dir, "requests"), `"owner":"lease-holder"`); holds != 1 {
		t.Errorf("the lease was measured on %d holds", holds)
	}
}

func TestALockThatEndsWithItsConnectionNeedNotSaySo(t *testing.T) {
	together(t, map[string]string{"named": "postgres-advisory", "row": "sql-for-update"}, func(t *testing.T, lock string) {
		needBackend(t, "postgres")
		dir := t.TempDir()
		write(t, dir, "s.yaml", fmt.Sprintf("{backend: postgres, storage: postgres, driver: %q, params: {ttl: 10s}, steps: [acquire: a, reset: a, run: b]}",
			served(lock)+` | sed -u 's/"connection",//'`))
		in := command(t, dir, "run", "s.yaml", "--json", "--out", "out").exits(exitPassed).says("ends with its connection")
		if got := declared(in); !slices.Contains(got.Caps, "connection") || got.TTL != 10*time.Second {
			t.Errorf("the history declares %+v", got)
		}
	})
}

func TestVerifyNamesBothLengths(t *testing.T) {
	in := command(t, t.TempDir(), "driver", "verify", "--backend", "redis", "--driver", withLease("redis", time.Second), "--json").exits(exitPassed)
	if !slices.ContainsFunc(decode[verification](in).Checks, func(r verify.Result) bool {
		return r.Status == verify.Noted && strings.Contains(r.Advice, "is 1s, not the 2s")
	}) {
		t.Errorf("no check names both lengths:\n%s", &in.stdout)
	}
}

func TestADriverThatUsesNoServerOfOursTestedNothing(t *testing.T) {
	const cause = "never sent a byte"
	aloof := served("local-mutex")
	in := story(t, "redis", aloof, "1s", "run: a, run: b").exits(exitOpen).says(cause, "`endpoints` of `init`")
	if result := decode[map[string]any](in); result["properties"] != nil {
		t.Errorf("it gave verdicts: %v", result)
	}
	later := command(t, in.Dir, "check", "out/"+folder.HistoryFile, "--json").exits(exitOpen).says(cause)
	if strings.Contains(later.stdout.String(), `"upheld"`) {
		t.Errorf("its history upholds something:\n%s", &later.stdout)
	}
	command(t, t.TempDir(), "driver", "verify", "--backend", "redis", "--driver", aloof).exits(exitOpen).says(cause)
	command(t, t.TempDir(), "hunt", "--backend", "redis", "--driver", aloof).exits(exitOpen).says(cause)
	command(t, t.TempDir(), "run", "no-lock").exits(exitPassed)
}

// A driver that greets our server has sent a byte, and its lock may still be out of the faults' reach.
func TestVerifyFindsALockThatIsKeptElsewhere(t *testing.T) {
	needCommand(t, toolchains["python"]...)
	dir := t.TempDir()
	command(t, dir, "driver", "init", "--lang", "python", ".").exits(exitPassed)
	write(t, dir, "lock.py", `
from protocol import Grant, serve
from resp import Redis

class Elsewhere:
    caps = ()
    def __init__(self, config):
        Redis(config.endpoints[0]).eval("return 1", [])
    def acquire(self, request):
        return Grant(check=lambda: True, release=lambda: True)

serve(Elsewhere)
`)
	command(t, dir, "driver", "verify", "--backend", "redis", "--driver", runScript(t, "python", dir)).exits(exitFailed).says("FAILED uses only the given endpoints")
}
