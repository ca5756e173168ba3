package suggest

import (
	"strings"
	"testing"
)

func TestUnknown(t *testing.T) {
	const known = " (known: etcd, redlock)"
	for name, want := range map[string]string{
		"redlok":                     `unknown lock "redlok"` + known + `; did you mean "redlock"?`,
		"mutex":                      `unknown lock "mutex"` + known,
		strings.Repeat("x", 900_000): `unknown lock "` + strings.Repeat("x", longest) + `…"` + known,
	} {
		if got := Unknown("lock", name, []string{"etcd", "redlock"}).Error(); got != want {
			t.Errorf("got %.300s, want %s", got, want)
		}
	}
}
