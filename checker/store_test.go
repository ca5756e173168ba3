package checker

import (
	"strings"
	"testing"
)

const bothRead = "a acquire g1 ok; a read g1 ok; b acquire g2 ok; b read g2 ok;"

func TestIsolation(t *testing.T) {
	const bWrote = bothRead + "b write g2 ok version=1;"
	runTable(t, Isolation, "", []row{
		{"a stale write", Refuted, bWrote + "a write g1 ok version=2"},
		{"after a second read that failed", Refuted, bWrote + "a read g1 info; a write g1 ok version=2"},
		{"answered out of order", Refuted, bothRead + "b write g2 ...; a write g1 ok version=2; b ...write g2 ok version=1"},
		{"committed after the release", Refuted, bWrote + "a write g1 ok version=2 pending=true; a release g1 ok; a commit g1 ok"},
		{"read before the rival's commit", Refuted, `a acquire g1 ok; a read g1 ok; a write g1 ok version=1 pending=true; a release g1 ok
			b acquire g2 ok; b read g2 ok; a commit g1 ok; b write g2 ok version=2`},
		{"rejected", Upheld, bWrote + "a write g1 fail"},
		{"duplicate", Upheld, bWrote + "a apply g1 ok duplicate=true version=1"},
		{"rolled back", Upheld, bWrote + "a write g1 ok version=2 pending=true; a commit g1 fail"},
		{"retried on a new read", Upheld, bWrote + "a write g1 ok version=2 base=1 retries=1"},
		{"two writes in a transaction", Upheld, bothRead + "a apply g1 ok version=1 pending=true; a write g1 ok version=2 base=1 pending=true; a commit g1 ok"},
		{"after its own unknown write", Upheld, bothRead + "a apply g1 info; a write g1 ok version=2"},
		{"versions restart", Upheld, bWrote + "c read g3 ok version=1; c write g3 ok version=1 base=1"},
		{"versions jump with no rival", Upheld, bothRead + "a write g1 ok version=7"},
		{"an unknown write that landed", Inconclusive, bWrote + "a write g1 info; store final version=2"},
		{"an unknown commit that landed", Inconclusive, bWrote + "a write g1 ok version=2 pending=true; a commit g1 info; store final version=2"},
		{"an unknown write that did not land", Upheld, bWrote + "a write g1 info; store final version=1"},
		{"an unknown write with no rival", Upheld, bWrote + "c read g3 ok version=1; c write g3 info; store final version=2"},
		{"no writes", untested, bothRead},
	})
}

const twoBuy = "store setup n=2; a purchase g1 ...; b purchase g2 ...;"

func TestData(t *testing.T) {
	const aSold = twoBuy + "a ...purchase g1 ok done=true n=1;"
	const twoJobs = "store setup; a job g1 ...; b job g2 ...; a apply g1 ok version=1; a ...job g1 ok done=true;"
	runTable(t, Data, "", []row{
		{"all accounted for", Upheld, aSold + "b ...purchase g2 ok done=true; store final"},
		{"a lost update", Refuted, aSold + "b ...purchase g2 ok done=true n=1; store final n=1"},
		{"stock vanished", Refuted, aSold + "b ...purchase g2 fail; store final"},
		{"unknown, happened", Upheld, aSold + "b ...purchase g2 info; store final"},
		{"unanswered, did not happen", Upheld, aSold + "store final n=1"},
		{"oversold, with no final read", Refuted, aSold + "b ...purchase g2 ok done=true; c purchase g3 ok done=true"},
		{"no final read", Inconclusive, aSold},
		{"a job once", Upheld, twoJobs + "b apply g2 ok duplicate=true; b ...job g2 ok; store final effects=1"},
		{"a job twice", Refuted, twoJobs + "b apply g2 info; store final effects=2"},
		{"twice, with no final read", Refuted, twoJobs + "b apply g2 ok version=2"},
		{"twice, but rolled back", Inconclusive, twoJobs + "b apply g2 ok version=2 pending=true; b commit g2 fail"},
		{"a job never", Refuted, "store setup; a job g1 ok; store final"},
		{"a stampede", Refuted, strings.ReplaceAll(twoJobs, "job", "fetch") + "b apply g2 ok version=2; store final effects=2"},
		{"one client", untested, "store setup n=1; a purchase g1 ok done=true; store final"},
	})
}

func TestLinearizable(t *testing.T) {
	runTable(t, Linearizable, "", []row{
		{"answered out of order", Upheld, twoBuy + "a ...purchase g1 ok done=true; b ...purchase g2 ok done=true n=1; c purchase g3 ok; store final"},
		{"one item twice", Refuted, twoBuy + "a ...purchase g1 ok done=true n=1; b ...purchase g2 ok done=true n=1"},
		{"against real time", Refuted, "store setup n=2; a purchase g1 ok done=true; b purchase g2 ok done=true n=1"},
		{"sold out too soon", Refuted, twoBuy + "a ...purchase g1 ok done=true n=1; b ...purchase g2 ok"},
		{"an unknown fills the gap", Upheld, twoBuy + "a ...purchase g1 info; b ...purchase g2 ok done=true; store final"},
		{"a failure does not", Refuted, twoBuy + "a ...purchase g1 fail; b ...purchase g2 ok done=true"},
		{"the final read disagrees", Refuted, twoBuy + "a ...purchase g1 ok done=true n=1; store final n=2"},
		{"a job twice", Refuted, "store setup; a job g1 ok done=true; b job g2 ok done=true"},
		{"skipped before it was done", Refuted, "store setup; a job g1 ok; b job g2 ok done=true"},
		{"skipped after a crash", Upheld, "store setup; a job g1 ...; a exit; b job g2 ok; store final n=1"},
		{"redone after a crash", Upheld, "store setup; a job g1 ...; a exit; b job g2 ok done=true"},
		{"no operations", untested, bothRead},
	})
}
