package client

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lockpick/lockpick/internal/cluster/proc"
	"github.com/lockpick/lockpick/locks/driver"
)

// lent returns a loan that a run has left a host with. Its driver logs each request, and says ok.
func lent(t *testing.T) (*Loan, *Host) {
	t.Helper()
	supervisor, err := proc.NewSupervisor()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, supervisor.Close()) })
	host := &Host{Name: "a", made: time.Now()}
	host.Log, err = OpenLog(filepath.Join(t.TempDir(), "a.log"))
	require.NoError(t, err)
	host.Process, err = Start(supervisor, Spec{Argv: Shell(`while read l; do echo asked; echo '{"id":1,"result":"ok"}'; done`), Dir: ""}, host.Log)
	require.NoError(t, err)
	loan := new(Pool).Lend(1)
	loan.leave(host)
	return loan, host
}

func TestAKeptClientServesOneRunAtATimeAndLogsToIt(t *testing.T) {
	first, host := lent(t)
	defer host.Close()
	first.Settle(true)
	next, log := first.Lend(2), filepath.Join(t.TempDir(), "b.log")
	assert.Equal(t, 1, next.Reused)
	assert.Zero(t, first.Lend(2).Reused)
	for _, want := range []*Host{host, nil} {
		got, err := next.take(log)
		require.NoError(t, err)
		require.True(t, got == want, "took %v", got)
	}
	_, err := host.Process.Conn.Call(t.Context(), driver.Request{Op: driver.Time}, nil)
	require.NoError(t, err)
	text, err := os.ReadFile(log)
	require.NoError(t, err)
	assert.Equal(t, "asked\n", string(text))
}

func TestAClientThatMayBeTheWorseForItIsEnded(t *testing.T) {
	for name, happens := range map[string]func(*Loan, *Host){
		"its run went wrong": func(l *Loan, _ *Host) { l.Settle(false) },
		"it is worn out":     func(l *Loan, s *Host) { s.runs = maxRuns; l.Settle(true) },
		"all were upset":     func(l *Loan, _ *Host) { l.Upset(); l.Settle(true) },
		"it broke":           func(l *Loan, s *Host) { l.Settle(true); s.Process.Conn.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			loan, host := lent(t)
			happens(loan, host)
			next := loan.Lend(1)
			assert.Zero(t, next.Reused)
			next.Settle(true)
			assert.True(t, host.Process.ending.Load())
		})
	}
}
