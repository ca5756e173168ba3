package clock

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lockpick/lockpick/internal/cluster/proc"
	"github.com/lockpick/lockpick/internal/reexec"
	"github.com/lockpick/lockpick/internal/testenv"
)

func startTeller(t *testing.T, env ...string) child {
	t.Helper()
	c := start(t, proc.Spec{Argv: reexec.Command("teller"), Env: env})
	c.wantOffset("wall", 0)
	return c
}

func (c child) follow(clock *Clock) {
	c.t.Helper()
	pids, err := c.Tree()
	check(c.t, err, clock.Attach(pids))
}

func (c child) isStopped() bool {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.PID()))
	check(c.t, err)
	return strings.Contains(string(status), "T (stopped)")
}

func TestAttachMovesOnlyTheWallClock(t *testing.T) {
	c := newClock(t)
	follower, bystander := startTeller(t, c.Env()...), startTeller(t)
	follower.wantOffset("now", 0) // maps the file, which must not pass for the patch
	follower.follow(c)
	follower.follow(c)
	for _, jump := range []time.Duration{0, 24 * time.Hour, -72 * time.Hour} {
		c.Jump(jump)
		reads := c.Reads()
		follower.wantOffset("wall", c.Offset())
		if c.Reads() == reads {
			t.Error("the read was not counted")
		}
		follower.wantOffset("now", c.Offset())
		bystander.wantOffset("wall", 0)
		if age := time.Duration(follower.ask("monotonic")); age < 0 || age > time.Hour {
			t.Errorf("the monotonic clock moved by %v", age)
		}
	}
	c.Jump(-200 * 365 * 24 * time.Hour)
	if wall, now := follower.ask("wall"), follower.ask("now"); wall != 0 || now != 0 {
		t.Errorf("read %d and %d, want the clock held at 1970", wall, now)
	}
}

func TestRateChangesNeverStepBack(t *testing.T) {
	c, follower := newClock(t), startTeller(t)
	follower.follow(c)
	follower.ask("spin")
	for i := 0; i < 600 || c.Reads() < 10_000; i++ {
		c.SetRate([]float64{MaxRate, 0, 0.3}[i%3])
		time.Sleep(time.Microsecond) // a writer that never rests starves the reader
		check(t, follower.Err())
	}
	c.SetRate(1)
	follower.wantOffset("wall", c.Offset())
}

func TestAttachToBusyThreadsUnderSignals(t *testing.T) {
	for range 10 {
		c, follower := newClock(t), startTeller(t)
		follower.ask("spin")
		follower.ask("spin")
		var signals sync.WaitGroup
		signals.Go(func() {
			for range 500 {
				_ = unix.Kill(follower.PID(), unix.SIGURG)
			}
		})
		c.Jump(time.Hour)
		follower.follow(c)
		signals.Wait()
		follower.wantOffset("wall", time.Hour)
	}
}

// A thread is led into the bytes that the patch overwrites, and left there.
func TestAttachToAThreadInsideAnEntryPoint(t *testing.T) {
	c, follower := newClock(t), startTeller(t)
	l, err := readLayout(follower.PID())
	check(t, err)
	entry := l.entries[len(l.entries)-1]
	follower.ask("spin")
	eventually(t, "a thread is caught", func() (caught bool) {
		check(t, whileFrozen(follower.PID(), func(threads []thread) error {
			for _, th := range threads {
				var regs unix.PtraceRegs
				// Only a thread that was running user code will get there.
				if err := unix.PtraceGetRegs(th.tid, &regs); err != nil || int64(regs.Orig_rax) >= 0 {
					continue
				}
				steps := 0
				err := th.stepWhile(func(pc uint64) bool {
					caught, steps = pc == entry, steps+1
					return !caught && steps < 300 && !isSyscall(th, pc)
				})
				if err != nil || caught {
					return errors.Join(err, th.runTo(unix.PTRACE_SINGLESTEP, unix.SIGTRAP), patch(threads, c.file))
				}
			}
			return nil
		}))
		return caught
	})
	c.Jump(time.Hour)
	eventually(t, "the thread reads on", func() bool { return c.Reads() > 10_000 || follower.Err() != nil })
	follower.wantOffset("wall", time.Hour)
}

// isSyscall keeps stepping from entering a call that may block.
func isSyscall(th thread, pc uint64) bool {
	code := make([]byte, len(syscallOps))
	_, err := unix.PtracePeekText(th.tid, uintptr(pc), code)
	return err != nil || string(code) == syscallOps
}

func TestStoppedProcessStaysStopped(t *testing.T) {
	for name, concurrent := range map[string]bool{"before": false, "meanwhile": true} {
		t.Run(name, func(t *testing.T) {
			for range 10 {
				c, follower := newClock(t), startTeller(t)
				follower.ask("spin")
				paused := make(chan error, 1)
				if concurrent {
					go func() { paused <- follower.Pause() }()
				} else {
					paused <- follower.Pause()
				}
				c.Jump(time.Hour)
				follower.follow(c)
				check(t, <-paused)
				eventually(t, "it is stopped", follower.isStopped)
				if !concurrent && c.Reads() > 0 {
					t.Fatal("it ran")
				}
				check(t, follower.Resume())
				follower.wantOffset("wall", time.Hour)
			}
		})
	}
}

func TestInterruptedSleepRunsItsCourse(t *testing.T) {
	c, began := newClock(t), time.Now()
	sleeper := start(t, proc.Spec{Argv: []string{"sleep", "1"}})
	eventually(t, "it sleeps", func() bool {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", sleeper.PID()))
		return err != nil || strings.Contains(string(status), "S (sleeping)")
	})
	c.Jump(time.Hour)
	sleeper.follow(c)
	<-sleeper.Done()
	if slept := time.Since(began); sleeper.Err() != nil || slept < time.Second {
		t.Errorf("ended with %v after %v", sleeper.Err(), slept)
	}
}

func TestAttachRacingAKill(t *testing.T) {
	for i := range 20 {
		c, follower := newClock(t), startTeller(t)
		killed := make(chan error)
		time.AfterFunc(time.Duration(i)*200*time.Microsecond, func() { killed <- follower.Kill() })
		if err := c.Attach([]int{follower.PID()}); err != nil && !errors.Is(err, os.ErrProcessDone) {
			t.Error(err)
		}
		check(t, <-killed)
	}
}

func TestAttachErrors(t *testing.T) {
	c, follower, gone := newClock(t), startTeller(t), startTeller(t)
	check(t, gone.Kill())
	if err := c.Attach([]int{gone.PID()}); !errors.Is(err, os.ErrProcessDone) {
		t.Errorf("a dead process gave %v", err)
	}
	unlinked := newClock(t)
	check(t, os.Remove(unlinked.file.Name()))
	if err := unlinked.Attach([]int{follower.PID()}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	var traced error
	check(t, whileFrozen(follower.PID(), func([]thread) error {
		traced = c.Attach([]int{follower.PID()})
		return nil
	}))
	if !errors.Is(traced, ErrUnsupported) {
		t.Errorf("a process under a debugger gave %v", traced)
	}
	check(t, c.Attach([]int{gone.PID(), follower.PID()}))
	if err := newClock(t).Attach([]int{follower.PID()}); err == nil || !strings.Contains(err.Error(), "another clock") {
		t.Errorf("a second clock gave %v", err)
	}
	follower.wantOffset("wall", 0)
}

// Bash reads gettimeofday for EPOCHREALTIME and time for printf, in a fork here.
func TestForksBehindAWrapperFollow(t *testing.T) {
	_, err := exec.LookPath("bash")
	testenv.Need(t, "bash", err == nil)
	script := `while read -r q; do (if [ $q = time ]; then printf '%(%s)T000000000\n' -1; else echo ${EPOCHREALTIME/[.,]}000; fi); done`
	spec := proc.Spec{Argv: []string{"sh", "-c", `bash -c "$0"; exit`, script}, Dir: "/"}
	if os.Geteuid() == 0 {
		spec.User = &proc.User{UID: 54321, GID: 54321}
	}
	c, follower := newClock(t), start(t, spec)
	follower.ask("time")
	follower.follow(c)
	c.Jump(-time.Hour)
	wantTime(t, -time.Hour, time.Second, func() int64 { return follower.ask("time") })
	wantTime(t, -time.Hour, time.Microsecond, func() int64 { return follower.ask("gettimeofday") })
}
