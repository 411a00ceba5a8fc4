//go:build unix

package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestNext(t *testing.T) {
	m := newMachine(t).with("BELFRY_FROM=2027-03-01T00:00:00Z", "BELFRY_COUNT=2", "TZ=UTC")
	for want, args := range map[string][]string{
		"2027-03-26T10:15:00+08:00 2027-04-30T10:15:00+08:00": {"quartz:0 15 10 ? * 6L", "--zone", "Asia/Shanghai", "--describe"},
		"2027-03-02T09:00:00+09:00":                           {"CRON_TZ=Asia/Tokyo 0 9 * * *", "--count", "1"},
		"2027-03-01T01:30:00Z 2027-03-01T03:00:00Z":           {"@every 90m"},
		"2027-03-01T00:10:00Z":                                {"@in 10m"},
		"2027-05-01T09:00:00+08:00":                           {"@at 2027-05-01 09:00", "--zone", "GMT+08:00"},
		"":                                                    {"0 0 30 2 *"},
	} {
		if got := strings.Join(strings.Fields(m.ok(append([]string{"next"}, args...)...)), " "); got != want {
			t.Errorf("%q: got %q, want %q", args, got, want)
		}
	}
	m.fails("TZ=UTC", "next", "TZ=UTC")
	m.fails("hour", "next", "0 25 * * *")
	m.fails("in quotes", "next", "0", "9", "1", "1", "1")
}

func TestCheck(t *testing.T) {
	m := newMachine(t)
	m.write("jobs.yaml", "tables: [{db: 'mysql://me:hunter2@db.test/app'}]\njobs: [{id: 007, task: htpp, schedule: '@daily'}]")
	if out := m.ok("check", "jobs.yaml", "--json"); !strings.Contains(out, `"id": "007"`) || !strings.Contains(out, "db.test") || strings.Contains(out, "hunter2") {
		t.Error(out)
	}
	if out, _ := m.command("check", "jobs.yaml").CombinedOutput(); !strings.Contains(string(out), `task "htpp" is not http or exec`) {
		t.Errorf("%s", out)
	}
	m.write("jobs.yaml", execJob("a", "0 0 0 1 1 ? 2020", "date > out"))
	if out, _ := m.command("check", "jobs.yaml", "--json").CombinedOutput(); !strings.Contains(string(out), "last time has passed") || !strings.Contains(string(out), "date > out") {
		t.Errorf("%s", out)
	}
	m.write("jobs.yaml", "- {id: a}\n- {id: b}")
	m.fails("\njobs.yaml:2: ", "check", "jobs.yaml")
}

func TestImportedCrontabRuns(t *testing.T) {
	m := newMachine(t)
	m.write("mine", "GREETING=\" hi \"\n0 3 * * * { echo \"[$GREETING] 100\\%\"; cat; } > out%line one%line two\n@reboot true\n")
	cmd := m.command("import", "crontab", "mine")
	var notes strings.Builder
	cmd.Stderr = &notes
	file, err := cmd.Output()
	if m.must(err); !strings.Contains(notes.String(), "line 3: not imported") {
		t.Errorf("notes: %s", &notes)
	}
	m.write("jobs.yaml", string(file))
	_, rest, _ := strings.Cut(m.ok("check", "jobs.yaml", "--json"), `"id": "`)
	id, _, _ := strings.Cut(rest, `"`)
	m.serve("--jobs", "jobs.yaml").ok("jobs", "run", id)
	m.awaitFile("out", "[ hi ] 100%\nline one\nline two\n")
}

func TestImportedCommandOutlivesItsAmpersand(t *testing.T) {
	m := newMachine(t)
	m.write("mine", "# "+strings.Repeat("long ", 1000)+"\n0\u00a03 * *\u3000* (sleep 0.2; echo done > out) > /dev/null 2>&1 &\n")
	m.write("jobs.yaml", m.ok("import", "crontab", "mine"))
	_, rest, _ := strings.Cut(m.ok("check", "jobs.yaml", "--json"), `"id": "`)
	id, _, _ := strings.Cut(rest, `"`)
	m.serve("--jobs", "jobs.yaml").ok("jobs", "run", id)
	m.awaitFile("out", "done")
}

func TestBackupRestores(t *testing.T) {
	m := newMachine(t)
	n := m.serve()
	n.ok("jobs", "put", "kept", "--task", "t", "--schedule", "@daily")
	m.ok("backup", "copy.db")
	m.fails("exists", "backup", "copy.db")
	n.ok("jobs", "cancel", "kept")
	n.stop()
	m.serve("--db", "copy.db").ok("jobs", "get", "kept")
}

func TestAlertTest(t *testing.T) {
	m := newMachine(t)
	got := make(chan string, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got <- string(body)
	}))
	defer receiver.Close()
	m.write("jobs.yaml", "alerts:\n  channels: [{type: webhook, url: '${BELFRY_SECRET_URL}'}]")
	m.fails("BELFRY_SECRET_URL", "alert", "test", "--jobs", "jobs.yaml")
	m.with("BELFRY_SECRET_URL="+receiver.URL).ok("alert", "test", "--jobs", "jobs.yaml")
	if body := <-got; !strings.Contains(strings.ToLower(body), "test") {
		t.Error(body)
	}
}

func TestSmallCommands(t *testing.T) {
	m := newMachine(t)
	for want, args := range map[string][]string{
		"belfry_jobs": {"schema", "mysql"}, "belfry ": {"version"}, "complete": {"completion", "bash"}, "[BELFRY_ALLOW_EXEC]": {"serve", "--help"},
	} {
		if out := m.ok(args...); !strings.Contains(out, want) {
			t.Errorf("%q: %.200s", args, out)
		}
	}
	m.fails("unknown command", "import", "quartz")
}
