package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/spell"
	"github.com/belfry/belfry/internal/testenv"
	"github.com/belfry/belfry/web"
)

const (
	adminToken = "the-admin-token-of-these-tests"
	// hostile would clear the screen, set the title and reverse the line.
	hostile = "x\x1b[2J\x1b]0;title\a\u009b\u202e\r"
)

// A shell runs commands against a real server, which it finds by BELFRY_LISTEN.
type shell struct {
	t      testing.TB
	s      *belfry.Scheduler
	server *httptest.Server
	stdin  string
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newShell(t testing.TB) *shell {
	s, err := belfry.New(belfry.Config{Node: "one", Zone: "UTC", Labels: map[string]string{"region": "east"}, Logger: slog.New(slog.DiscardHandler)})
	check(t, err)
	belfry.NewTask[string]("say").Handle(s, func(_ context.Context, r *belfry.Run[string]) error {
		r.Log.Info("said " + r.Args)
		return belfry.Permanent(errors.New("broke: " + r.Args + "\nsecond line"))
	})
	handler, err := web.Handler(s, web.Options{Token: adminToken})
	check(t, err)
	var running sync.WaitGroup
	running.Go(func() { _ = s.Run(t.Context()) })
	server := httptest.NewServer(handler)
	t.Cleanup(func() { server.Close(); running.Wait() })
	t.Setenv("BELFRY_URL", "")
	t.Setenv("BELFRY_TLS_CERT", "")
	t.Setenv("BELFRY_TOKEN", "")
	t.Setenv("BELFRY_LISTEN", strings.TrimPrefix(server.URL, "http://127.0.0.1"))
	testenv.Eventually(t, "the node to join", func() bool { return s.Ready() == nil })
	return &shell{t: t, s: s, server: server}
}

func (sh *shell) try(args ...string) (stdout, stderr string, err error) {
	root := &cobra.Command{Use: "belfry", SilenceUsage: true, SilenceErrors: true}
	root.AddCommand(Commands(func(*url.URL) (string, error) { return adminToken + "\n", nil })...)
	var out, errs strings.Builder
	root.SetArgs(args)
	root.SetIn(strings.NewReader(sh.stdin))
	root.SetOut(&out)
	root.SetErr(&errs)
	err = root.ExecuteContext(sh.t.Context())
	if all := fmt.Sprint(&out, &errs, err); strings.ContainsAny(all, "\x1b\a\r\u009b\u202e") {
		sh.t.Errorf("%q steers the terminal: %q", args, all)
	}
	return out.String(), errs.String(), err
}

// prints runs a command whose output, with single spaces, must hold want.
func (sh *shell) prints(want string, args ...string) string {
	sh.t.Helper()
	out, _, err := sh.try(args...)
	if err != nil || !strings.Contains(strings.Join(strings.Fields(out), " "), want) {
		sh.t.Fatalf("%q: got %.900s%v, want %s", args, out, err, want)
	}
	return out
}

func (sh *shell) fails(want string, args ...string) {
	sh.t.Helper()
	if _, _, err := sh.try(args...); err == nil || !strings.Contains(err.Error(), want) {
		sh.t.Errorf("%q: got the error %v, want %s", args, err, want)
	}
}

func TestJobs(t *testing.T) {
	sh := newShell(t)
	for _, id := range []string{"a", "订单/1 %", ".."} {
		sh.prints(`args "a > b" schedule 0 0 1 1 *`, "jobs", "put", id, "--task", "say", "--schedule", "0 0 1 1 *", "--args", `"a > b"`)
		sh.fails("taken", "jobs", "put", id, "--new", "--task", "say", "--schedule", "@daily")
		sh.prints(`timeout 5s attempts 3 run_on ["one","region=east"]`, "jobs", "edit", id, "--timeout", "5s", "--attempts", "3", "--run-on", "one,region=east")
		sh.prints("zone UTC attempts 3 state", "jobs", "edit", id, "--unset", "timeout,run-on")
		sh.prints(id+": paused", "jobs", "pause", id)
		sh.prints(id+" say 0 0 1 1 * paused", "jobs", "--only", "paused")
		sh.prints("resumed", "jobs", "resume", id)
		sh.prints("stopped", "jobs", "stop", id)
		sh.prints("state scheduled", "jobs", "get", id)
		sh.prints("admin pause "+id+" paused: unset → true", "audit", "--job", id)
		sh.fails("only declared jobs", "jobs", "reset", id)
		sh.fails("hour", "jobs", "edit", id, "--schedule", "0 25 * * *")
		sh.prints(id+": removed", "jobs", "cancel", id)
		sh.fails("not found", "jobs", "get", id)
	}
	sh.fails("not JSON", "jobs", "put", "a", "--args", "{url: x}")
	sh.fails("nothing to change", "jobs", "edit", "a")
	sh.fails("both", "jobs", "edit", "a", "--zone", "UTC", "--unset", "zone")
	sh.fails("either", "jobs", "put")
	sh.fails("empty", "jobs", "get", "")
	sh.fails("unknown command", "jobs", "puase", "a")
}

func TestEveryFieldHasAFlag(t *testing.T) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	jobFlags(flags)
	for _, name := range spell.Fields(reflect.TypeFor[belfry.Job]()) {
		if name != "id" && name != "overwrite" && flags.Lookup(strings.ReplaceAll(name, "_", "-")) == nil {
			t.Errorf("%s has no flag", name)
		}
	}
}

func TestPutFile(t *testing.T) {
	sh := newShell(t)
	sh.stdin = "\ufeffjobs:\r\n  - {id: 007, task: say, schedule: '@yearly'}\r\n---\r\nid: b\r\ntask: say\r\nschedule: '@manual'\r\n"
	sh.prints("jobs put: 2", "jobs", "put", "-f", "-")
	for _, args := range [][]string{{"jobs", "--json"}, {"jobs", "get", "007", "--json"}} {
		sh.stdin = sh.prints(`"id":"007"`, args...)
		sh.prints("jobs put:", "jobs", "put", "-f", "-")
	}
	for file, want := range map[string]string{
		"- id: a\n  task: say\n  scedule: x\n": "-:3: ",
		"jobs: []\ntables: []\n":               "-:2: tables",
		"- words\n":                            "-:1: ",
		"# nothing\n":                          "empty",
	} {
		sh.stdin = file
		sh.fails(want, "jobs", "put", "-f", "-")
	}
	sh.fails("none.yaml", "jobs", "put", "-f", "none.yaml")
}

func TestLongLists(t *testing.T) {
	sh := newShell(t)
	var jobs []belfry.Job
	for i := range pageSize + 5 {
		jobs = append(jobs, belfry.Job{ID: fmt.Sprintf("n%04d", i), Task: "say", Schedule: belfry.Manual})
	}
	check(t, sh.s.Put(t.Context(), jobs...))
	if lines := strings.Count(sh.prints("n1004", "jobs", "list"), "\n"); lines != len(jobs)+1 {
		t.Errorf("the table has %d lines", lines)
	}
	for limit, want := range map[int]int{0: len(jobs), 3: 3, pageSize + 1: pageSize + 1, len(jobs): len(jobs)} {
		out, notice, err := sh.try("jobs", "--json", "-n", fmt.Sprint(limit))
		var list struct{ Jobs []struct{ ID string } }
		if check(t, errors.Join(err, json.Unmarshal([]byte(out), &list))); len(list.Jobs) != want || (notice != "") != (want < len(jobs)) {
			t.Errorf("--limit %d gave %d jobs and the notice %q", limit, len(list.Jobs), notice)
		}
	}
	sh.prints("n1000 n1001 n1002 n1003 n1004 :4", "__complete", "jobs", "pause", "n100")
}

func TestUsersTextStaysText(t *testing.T) {
	sh := newShell(t)
	check(t, sh.s.Put(t.Context(), belfry.NewTask[string]("say").Job(hostile, belfry.Manual, hostile)))
	sh.fails("no runs", "runs", "show", hostile)
	sh.prints("asked to run", "jobs", "run", hostile)
	testenv.Eventually(t, "the run to fail", func() bool { return strings.Contains(sh.prints("JOB", "runs", "--state", "failed"), "broke") })
	sh.prints(`x\x1b[2J`, "jobs")
	sh.prints(`x\x1b[2J`, "jobs", "get", hostile)
	sh.prints(`second line log:`, "runs", "show", hostile)
	sh.prints("said x", "runs", "show", hostile, "--attempt", "1")
	sh.fails("not found", "runs", "show", hostile, "--attempt", "2")
	sh.prints("admin run", "audit")
	sh.prints(":4", "__complete", "jobs", "get", "")
	var job belfry.JobInfo
	if check(t, json.Unmarshal([]byte(sh.prints("", "jobs", "get", hostile, "--json")), &job)); job.ID != hostile {
		t.Errorf("the id came back as %q", job.ID)
	}
}

func TestWideCharactersAlign(t *testing.T) {
	var (
		tab table
		out strings.Builder
	)
	tab.add("ID", "TASK", "PROBLEM")
	tab.add("日报", "", "")
	tab.add("a\tb", "say", "none")
	tab.flush(&out)
	if want := "ID    TASK  PROBLEM\n日报  -\na\\tb  say   none\n"; out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

func TestClusterCommands(t *testing.T) {
	sh := newShell(t)
	sh.prints("draining", "nodes", "drain", "region=east")
	sh.prints("one draining 0/100", "nodes")
	sh.prints("{}", "nodes", "disable", "one", "--json")
	sh.prints("enabled", "nodes", "enable", "one")
	sh.prints(`"state":"active"`, "nodes", "--json")
	sh.prints("paused", "tasks", "pause", "say")
	sh.prints("say paused 0", "tasks")
	sh.prints("resumed", "tasks", "resume", "say")

	sh.stdin = "weekdays: [mon, tue]\noff: [2027-01-01]\n"
	sh.prints("office: put", "calendars", "put", "office", "-")
	sh.stdin = `{"year":2027,"days":[{"name":"元旦","date":"2027-01-01","isOffDay":true}]}`
	sh.prints("cn: put", "calendars", "put", "cn", "--holiday-cn", "-")
	sh.prints("off 2027-01-01 元旦", "calendars", "get", "cn")
	sh.prints("office mon,tue 1 0 2027", "calendars")
	sh.prints("deleted", "calendars", "delete", "cn")

	secret := strings.TrimSpace(sh.prints("belfry_", "tokens", "create", "ci"))
	sh.prints("ci viewer", "tokens")
	sh.fails("needs the role operator", "tasks", "pause", "say", "--token", secret)
	sh.prints("revoked", "tokens", "revoke", "ci")
	t.Setenv("BELFRY_TOKEN", secret)
	sh.fails("wrong or has been revoked; set BELFRY_TOKEN", "jobs")
}

func TestWrongServer(t *testing.T) {
	sh := newShell(t)
	other := httptest.NewServer(http.RedirectHandler(sh.server.URL+"/api/v1/jobs", http.StatusFound))
	sh.fails("302 Found, and not as Belfry's API would", "jobs", "--url", other.URL)
	other.Close()
	sh.fails(`is "belfry serve" running`, "jobs", "--url", other.URL)
	sh.fails("--url must be", "jobs", "--url", "ftp://127.0.0.1")
	sh.prints("ID", "jobs", "--url", strings.TrimPrefix(sh.server.URL, "http://")+"/")
	t.Setenv("BELFRY_TLS_CERT", "cert.pem")
	sh.fails("cannot reach https://", "jobs")
}

func TestServerWithTLS(t *testing.T) {
	sh, server := newShell(t), httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.StartTLS()
	defer server.Close()
	sh.fails("SSL_CERT_FILE", "jobs", "--url", server.URL)
	sh.fails("uses TLS; give --url "+server.URL, "jobs", "--url", server.Listener.Addr().String())
}

// Nothing is dialled here.
func TestTokenFileStaysOnThisMachine(t *testing.T) {
	t.Setenv("BELFRY_TOKEN", "")
	c := client{defaultToken: func(*url.URL) (string, error) { return "from the file", nil }}
	for host, local := range map[string]bool{
		"127.0.0.1:7070": true, "[::1]:7070": true, "LocalHost": true,
		"203.0.113.9:7070": false, "example.com": false, "localhost.example.com": false, "127.0.0.1.example.com": false,
	} {
		if token, err := c.tokenFor(&url.URL{Host: host}); (token != "") != local || (err == nil) != local {
			t.Errorf("%s gets %q, %v", host, token, err)
		}
	}
}

func BenchmarkList(b *testing.B) {
	sh := newShell(b)
	for i := range 20 * pageSize {
		check(b, sh.s.Put(b.Context(), belfry.NewTask[string]("say").Job(fmt.Sprint("sms-", i), "@in 1h", "hello")))
	}
	for _, format := range []string{"--json=false", "--json=true"} {
		b.Run(format, func(b *testing.B) {
			for b.Loop() {
				_, _, err := sh.try("jobs", "--limit", "0", format)
				check(b, err)
			}
		})
	}
}
