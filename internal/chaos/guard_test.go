//go:build unix

package chaos

import (
	"crypto/rand"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/testenv"
)

func TestOwnershipGuard(t *testing.T) {
	t.Parallel()
	t.Run("refuses a late commit", func(t *testing.T) {
		t.Parallel()
		a, broken := commitAfterTakeover(t, "")
		if len(broken) > 0 {
			t.Errorf("broken promises: %q", broken)
		}
		if len(a.events(func(e event) bool { return strings.Contains(e.Error, "taken over by another node") })) == 0 {
			t.Errorf("something other than the guard stopped the commit: %+v", a.complaints())
		}
	})
	t.Run("taken out, the checker fails", func(t *testing.T) {
		t.Parallel()
		_, broken := commitAfterTakeover(t, buildWithoutGuard(t))
		if !slices.ContainsFunc(broken, func(s string) bool { return strings.HasPrefix(s, "twice: node a booked") }) {
			t.Errorf("without the guard the checker should find a double booking, but found %q", broken)
		}
		t.Logf("without the guard:\n%s", strings.Join(broken, "\n"))
	})
}

// commitAfterTakeover has node a, run from program, try to commit a run that node
// b has finished. The two other defences are out of the way: b has no right to end
// a's session, and a does not cancel a run that was at most once when it began.
func commitAfterTakeover(t *testing.T, program string) (*process, []string) {
	c := newCluster(t, testenv.Postgres(t))
	a := c.startAll(settings{Name: "a", program: program})[0]
	gate := filepath.Join(t.TempDir(), "gate")
	job := book.Job("hourly", belfry.Every(time.Hour), order{Gate: gate})
	job.AtMostOnce = true
	c.put(job)
	c.hear(a, began)
	c.must(c.client().Update(t.Context(), job.ID, func(j *belfry.Job) error { j.AtMostOnce = false; return nil }))

	role := "r" + strings.ToLower(rand.Text())
	c.exec("CREATE ROLE "+role+" LOGIN PASSWORD 'plain'", "GRANT ALL ON ALL TABLES IN SCHEMA public TO "+role)
	u, err := url.Parse(c.url)
	c.must(err)
	u.User = url.UserPassword(role, "plain")
	c.startAll(settings{Name: "b", URL: u.String()})

	a.freeze()
	c.succeeds(job.ID, 1)
	a.thaw()
	c.must(os.WriteFile(gate, nil, 0o600))
	testenv.Eventually(t, "node a commits or is refused", func() bool {
		return len(a.said("run failed")) > 0 || c.number("SELECT COUNT(*) FROM effects WHERE node = 'a'") > 0
	})
	_, broken := c.judge(new(ledger))
	return a, broken
}

// buildWithoutGuard builds this test binary with an Attempt.owns that always says yes.
func buildWithoutGuard(t *testing.T) string {
	dir := t.TempDir()
	guard := regexp.MustCompile(`func \(\w+ \*Attempt\) owns\(.*\) bool \{`)
	files, err := filepath.Glob("../engine/*.go")
	testenv.Require(t, err)
	replace := map[string]string{}
	for _, file := range files {
		source, err := os.ReadFile(file)
		testenv.Require(t, err)
		if guard.Match(source) {
			replace[file] = filepath.Join(dir, "mutant.go")
			testenv.Require(t, os.WriteFile(replace[file], guard.ReplaceAll(source, []byte("$0 return true;")), 0o600))
		}
	}
	if len(replace) != 1 {
		t.Fatalf("found the guard in %d files of internal/engine, want one", len(replace))
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replace})
	testenv.Require(t, err)
	testenv.Require(t, os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600))

	program := filepath.Join(dir, "mutant")
	args := []string{"test", "-c", "-vet=off", "-ldflags=-s", "-o", program, "-overlay", filepath.Join(dir, "overlay.json")}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race") // the libraries are in the build cache that way
	}
	if out, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		t.Fatalf("building the mutant: %v\n%s", err, out)
	}
	return program
}
