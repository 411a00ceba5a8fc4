//go:build unix

package tasks_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/tasks"
)

func TestExecGetsFactsAndData(t *testing.T) {
	home, _ := filepath.EvalSymlinks(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("BELFRY_TOKEN", "admin")
	t.Setenv("BELFRY_SECRET_OTHER", "other")
	t.Setenv("INHERITED", "yes")
	const hostile = `$(touch pwned); "a b" *`
	n := startNode(t, tasks.Policy{AllowExec: true})
	due := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	run := n.runOnce(t, tasks.ExecJob(hostile, belfry.At(due), tasks.ExecArgs{
		Command: `{ echo "$1|$INHERITED|$OWN|$(cat)|$(pwd)"; env | grep ^BELFRY_ | LC_ALL=C sort; } > out`,
		Args:    []string{hostile}, Stdin: "in", Dir: "~", Env: map[string]string{"OWN": hostile},
	}))
	got, _ := os.ReadFile(filepath.Join(home, "out"))
	want := hostile + "|yes|" + hostile + "|in|" + home + "\nBELFRY_ATTEMPT=1\nBELFRY_DUE=2026-01-02T11:04:05+08:00\nBELFRY_IDEMPOTENCY_KEY=" + run.Key +
		"\nBELFRY_JOB=" + hostile + "\nBELFRY_SHARD=0\nBELFRY_SHARDS=1\nBELFRY_SHARD_ARG=\n"
	if string(got) != want {
		t.Errorf("got\n%s\nwant\n%s\n%+v", got, want, run)
	}
	run = n.runOnce(t, tasks.ExecJob("appended", belfry.Now, tasks.ExecArgs{Command: "printf '<%s>'\n", Args: []string{"a;b", "*"}}))
	if !strings.Contains(run.Log, "<a;b><*>") {
		t.Errorf("%+v", run)
	}
}

func TestExecFailures(t *testing.T) {
	n := startNode(t, written(
		tasks.ExecJob("BELFRY_SECRET_UNSET is not set", belfry.Now, tasks.ExecArgs{Command: "true", Stdin: "${BELFRY_SECRET_UNSET}"}),
	))
	open := startNode(t, tasks.Policy{AllowExec: true})
	for want, args := range map[string]tasks.ExecArgs{
		"exit status 3: disk full": {Command: "echo working; echo disk full >&2; exit 3"},
		"dir: stat /no/such":       {Command: "true", Dir: "/no/such"},
		"/no/shell":                {Command: "true", Shell: "/no/shell"},
	} {
		if run := open.runOnce(t, tasks.ExecJob(want, belfry.Now, args)); run.State != belfry.RunFailed || !strings.Contains(run.Error, want) {
			t.Errorf("want %q: %+v", want, run)
		}
	}
	const want = "BELFRY_SECRET_UNSET is not set"
	if run := n.runOnce(t, tasks.ExecJob(want, belfry.Now, tasks.ExecArgs{Command: "true", Stdin: "${BELFRY_SECRET_UNSET}"})); !strings.Contains(run.Error, want) {
		t.Errorf("%+v", run)
	}
}

func TestExecHidesEchoedSecrets(t *testing.T) {
	t.Setenv("BELFRY_SECRET_KEY", "first-line\nsecond-line")
	job := tasks.ExecJob("a", belfry.Now, tasks.ExecArgs{Command: `echo "${#KEY} chars"; echo "$KEY"; exit 1`, Env: map[string]string{"KEY": "${BELFRY_SECRET_KEY}"}})
	n := startNode(t, written(job))
	run := n.runOnce(t, job)
	if shown := run.Log + run.Error + string(run.Args) + n.logged(); strings.Contains(shown, "-line") || !strings.Contains(run.Log, "22 chars") {
		t.Error(shown)
	}
}

func TestExecBoundsAFlood(t *testing.T) {
	n := startNode(t, tasks.Policy{AllowExec: true})
	run := n.runOnce(t, tasks.ExecJob("a", belfry.Now, tasks.ExecArgs{Command: "echo first; yes | head -c 30000000; head -c 30000000 /dev/zero | tr '\\0' x; echo; echo last"}))
	if run.State != belfry.RunSucceeded || len(run.Log) > 33<<10 || !strings.Contains(run.Log, "msg=first") || !strings.HasSuffix(run.Log, "msg=last\n") {
		t.Errorf("%s with %d bytes of log: %.200s", run.State, len(run.Log), run.Log)
	}
	if strings.Contains(n.logged(), "first") {
		t.Error("the output is in the node's own log")
	}
}

func TestExecEndsItsWholeGroup(t *testing.T) {
	// The child ignores SIGTERM, and holds a pipe whose reader sees its end only when all writers are dead.
	const child = `(trap '' TERM; exec 3> "$1"; : > "$1.up"; sleep 600) & until [ -e "$1.up" ]; do sleep 0.02; done; `
	for name, c := range map[string]struct {
		rest    string
		timeout time.Duration
		want    belfry.RunState
	}{
		"left behind": {"", 0, belfry.RunSucceeded},
		"timeout":     {"sleep 600", 2 * time.Second, belfry.RunFailed},
		"cancel":      {"trap 'exit 0' TERM; wait", 0, belfry.RunInterrupted},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "pipe")
			if err := syscall.Mkfifo(path, 0o600); err != nil {
				t.Fatal(err)
			}
			n := startNode(t, tasks.Policy{AllowExec: true})
			job := tasks.ExecJob("a", belfry.Now, tasks.ExecArgs{Command: child + c.rest, Args: []string{path}})
			job.Attempts, job.Timeout = 1, c.timeout
			n.put(t, job)
			pipe, err := os.Open(path)
			if err != nil {
				t.Fatal(err)
			}
			defer pipe.Close()
			if c.want == belfry.RunInterrupted {
				if _, err := n.Cancel(t.Context(), "a"); err != nil {
					t.Fatal(err)
				}
			}
			_ = pipe.SetDeadline(time.Now().Add(time.Minute))
			if _, err := io.ReadAll(pipe); err != nil {
				t.Error("the child is alive:", err)
			}
			if run := n.ended(t, "a"); run.State != c.want {
				t.Errorf("%+v", run)
			}
		})
	}
}
