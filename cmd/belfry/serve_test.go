//go:build unix

package main

import (
	"crypto/x509"
	"database/sql"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/testenv"
)

const jobs = "/api/v1/jobs/"

func execJob(id, schedule, command string) string {
	return fmt.Sprintf("- {id: %s, schedule: %q, task: exec, args: {command: %q}}\n", id, schedule, command)
}

func TestExampleFileRuns(t *testing.T) {
	m := newMachine(t)
	text, err := os.ReadFile("../../examples/jobs.yaml")
	m.must(err)
	// Its request to the default port is held back until this server's port is known.
	m.write("jobs.yaml", strings.Replace(string(text), `"@every 30s"`, `"@manual"`, 1))
	n := m.serve("--jobs", "jobs.yaml")
	m.write("jobs.yaml", strings.Replace(string(text), "http://127.0.0.1:7070", n.url, 1))
	n.awaitOutput("reloaded")
	for id, log := range map[string]string{"ping": "200 OK", "hello": "hello from hello", "disk-report": "Filesystem", "greet-regions": "shard 1 of 3 is 上海"} {
		n.ok("jobs", "run", id)
		n.await("/api/v1/runs?state=succeeded&job="+id, 200, log)
	}
	for _, fact := range []string{"belfry.db\n", "zone ", "belfry.db.token\n"} {
		n.awaitOutput(fact)
	}
	n.want("GET", "/metrics", "", 200, "belfry_")
	n.stop()
}

func TestPatchedCronSurvivesARestart(t *testing.T) {
	for name, db := range map[string]func(testing.TB) string{
		"sqlite": func(testing.TB) string { return "belfry.db" }, "postgres": testenv.Postgres, "mysql": testenv.MySQL,
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t).with("BELFRY_DB="+db(t), "BELFRY_JOBS=jobs.yaml")
			m.write("jobs.yaml", execJob("a", "0 0 0 1 1 ? 2099", "echo ran >> out"))
			n := m.serve()
			n.want("PATCH", jobs+"a", `{"schedule": "* * * * * ?"}`, 200, `"edited":["schedule"]`)
			m.awaitFile("out", "ran\nran\n")
			n.stop()
			m.write("out", "")
			again := m.serve()
			m.awaitFile("out", "ran\nran\n")
			if again.stop(); again.token != n.token {
				t.Error("the token changed")
			}
		})
	}
}

func TestReloadStartsCommands(t *testing.T) {
	m := newMachine(t)
	m.write("jobs.yaml", "jobs: []")
	n := m.serve("--jobs", "jobs.yaml")
	m.write("jobs.yaml", execJob("a", "@every 100ms", "echo one >> out"))
	m.awaitFile("out", "one")
	m.write("jobs.yaml", "\n"+execJob("a", "@every 100", "echo two >> out"))
	n.awaitOutput("jobs.yaml:2: ")
	m.write("out", "")
	m.awaitFile("out", "one")
	m.write("jobs.yaml", execJob("a", "@every 100ms", "echo three >> out"))
	m.awaitFile("out", "three")
}

func TestEarlierFilesJobs(t *testing.T) {
	m := newMachine(t)
	m.write("old.yaml", execJob("dropped", "@daily", "true")+execJob("moved", "@daily", "true"))
	m.write("new.yaml", execJob("moved", "@daily", "true"))
	n := m.serve("--jobs", "old.yaml")
	n.ok("jobs", "pause", "moved")
	db, err := sql.Open("sqlite", filepath.Join(m.dir, "belfry.db")+"?_pragma=busy_timeout(60000)")
	m.must(err)
	defer db.Close()
	testenv.Eventually(t, "the file to be remembered", func() bool {
		return db.QueryRow("SELECT 1 FROM belfry_docs WHERE kind = 'jobs-file'").Scan(new(int)) == nil
	})
	n.stop()

	n = m.serve()
	n.awaitOutput("those of file:old stay")
	n.want("GET", jobs+"dropped", "", 200, "")
	n.stop()

	n = m.serve("--jobs", "new.yaml")
	n.await(jobs+"dropped", 404, "")
	n.await(jobs+"moved", 200, `"source":"file:new"`)
	n.want("GET", jobs+"moved", "", 200, `"paused":true`)
}

func TestFreshServerIsClosed(t *testing.T) {
	m := newMachine(t).with("BELFRY_SECRET_KEY=value")
	m.write("jobs.yaml", "secret_hosts: [listed.test]\ntables: [{classes: {A: {task: exec, args: {command: class}}}}]\njobs:\n"+execJob("mine", "@manual", "true"))
	n := m.serve("--jobs", "jobs.yaml")
	info, err := os.Stat(filepath.Join(m.dir, "belfry.db.token"))
	if m.must(err); info.Mode() != 0o600 || len(n.token) < 20 || strings.Contains(n.output(), n.token) {
		t.Errorf("the token is in a file of mode %v, and the server printed %s", info.Mode(), n.output())
	}
	job := func(task, args string) string {
		return `{"schedule": "@manual", "task": "` + task + `", "args": ` + args + `}`
	}
	for _, command := range []string{"touch out", "true", "class"} {
		n.want("PUT", jobs+"x", job("exec", `{"command": "`+command+`"}`), 403, "--allow-exec")
	}
	n.want("PATCH", jobs+"mine", `{"args": {"command": "touch out"}}`, 403, "--allow-exec")
	n.want("PUT", jobs+"x", job("http", `{"url": "http://other.test/?${BELFRY_SECRET_KEY}"}`), 403, "secret_hosts")
	if status, answer := n.call("PUT", jobs+"x", job("http", `{"url": "http://listed.test/?${BELFRY_SECRET_KEY}"}`)); status/100 != 2 {
		t.Error(answer)
	}

	elsewhere := n.with()
	elsewhere.dir = t.TempDir()
	if out := elsewhere.ok("jobs"); !strings.Contains(out, "mine") {
		t.Error(out)
	}
	n.token = ""
	for _, path := range []string{"/api/v1/jobs", "/api/v1/runs", "/metrics"} {
		n.want("GET", path, "", 401, "")
	}
	n.want("GET", "/healthz", "", 200, "")
}

func TestStoredCommandNeedsAllowExec(t *testing.T) {
	m := newMachine(t)
	m.write("jobs.yaml", execJob("mine", "@manual", "true"))
	n := m.serve("--allow-exec")
	n.ok("jobs", "put", "a", "--task", "exec", "--schedule", "@manual", "--args", `{"command": "echo ran >> out"}`)
	n.stop()
	n = m.serve("--jobs", "jobs.yaml")
	n.ok("jobs", "edit", "a", "--schedule", "@every 1h")
	n.ok("jobs", "run", "a")
	n.await(jobs+"a", 200, "--allow-exec")
	if n.stop(); m.read("out") != "" {
		t.Fatal("the command ran")
	}
	m.with("BELFRY_ALLOW_EXEC=true").serve()
	m.awaitFile("out", "ran")
}

func TestEachServerRunsTheCommandsOfItsOwnFile(t *testing.T) {
	for name, files := range map[string][2]string{"two names": {"a.yaml", "b.yaml"}, "one name": {"jobs.yaml", "jobs.json"}} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			nodes := map[string]*node{}
			for i, id := range []string{"a", "b"} {
				m.write(files[i], execJob(id, "@manual", "echo $SERVER >> $BELFRY_JOB.out"))
				nodes[id] = m.with("SERVER="+id).serve("--node", id, "--jobs", files[i])
			}
			for id, other := range map[string]*node{"a": nodes["b"], "b": nodes["a"]} {
				for i := range 3 {
					// The server that is asked would be the first to claim it, only to decline.
					other.want("POST", jobs+id+"/run", "", 200, "")
					other.awaitCalm(id, func() bool { return m.read(id+".out") == strings.Repeat(id+"\n", i+1) })
				}
			}
		})
	}
}

// awaitCalm waits for done, and wants a job to have no problem meanwhile.
func (n *node) awaitCalm(id string, done func() bool) {
	n.t.Helper()
	testenv.Eventually(n.t, "a run of "+id, func() bool {
		if _, job := n.call("GET", jobs+id, ""); strings.Contains(job, `"problem"`) {
			n.t.Fatal(job)
		}
		return done()
	})
}

func TestSIGTERMDrainsThenHandsBack(t *testing.T) {
	m := newMachine(t).with("BELFRY_JOBS=jobs.yaml")
	m.write("jobs.yaml", execJob("short", "@every 1h", "echo started >> short; until [ -e go ]; do sleep 0.05; done; echo finished >> short")+
		execJob("long", "@every 1h", "echo $BELFRY_IDEMPOTENCY_KEY >> long; sleep 600"))
	n := m.serve("--drain", "5s")
	m.awaitFile("short", "started")
	m.awaitFile("long", "\n")
	m.must(n.cmd.Process.Signal(syscall.SIGTERM))
	n.await("/readyz", 503, "")
	m.write("go", "")
	m.must(n.cmd.Wait())
	key := m.read("long")

	n = m.serve()
	m.awaitFile("long", key+key)
	n.want("GET", "/api/v1/runs?job=short", "", 200, `"succeeded"`)
	if got := m.read("short"); got != "started\nfinished\n" {
		t.Errorf("the short job wrote %q", got)
	}
	m.must(n.cmd.Process.Signal(syscall.SIGTERM))
	n.awaitOutput("signal again")
	m.must(n.cmd.Process.Signal(syscall.SIGINT))
	if err := n.cmd.Wait(); err == nil || !strings.Contains(n.output(), "stopping at once") {
		t.Errorf("after a second signal: %v", err)
	}
}

func TestKilledNodeTakesItsCommandsAlong(t *testing.T) {
	m := newMachine(t)
	path := filepath.Join(m.dir, "pipe")
	m.must(syscall.Mkfifo(path, 0o600))
	m.write("jobs.yaml", execJob("a", "@every 1h", "(trap '' TERM HUP; sleep 600) > pipe & wait"))
	n := m.serve("--jobs", "jobs.yaml")
	pipe, err := os.Open(path)
	m.must(err)
	defer pipe.Close()
	m.must(n.cmd.Process.Kill())
	_ = pipe.SetDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(pipe); err != nil { // it ends when its last writer is dead
		t.Error("the grandchild is alive:", err)
	}
}

func TestTableInAnotherDatabase(t *testing.T) {
	m := newMachine(t)
	pg := testenv.Postgres(t)
	lite, err := sql.Open("sqlite", filepath.Join(m.dir, "app.db"))
	m.must(err)
	defer lite.Close()
	for code, db := range map[string]*sql.DB{"lite": lite, "pg": testenv.SQL(t, pg)} {
		_, err := db.Exec(`CREATE TABLE t AS SELECT '` + code + `' AS task_code, '* * * * * ?' AS task_conf, 'A' AS task_class, '127.0.0.1' AS task_server_ip`)
		m.must(err)
	}
	m.write("jobs.yaml", `tables:
  - {db: app.db, table: t, classes: &classes {A: {task: exec, args: {command: "echo $BELFRY_JOB >> out"}}}}
  - {db: "${BELFRY_SECRET_DB}", table: t, name: other, classes: *classes}
  - {db: missing.db}`)
	m.fails("BELFRY_SECRET_DB is not set", "serve", "--jobs", "jobs.yaml")
	n := m.with("BELFRY_SECRET_DB="+pg).serve("--jobs", "jobs.yaml")
	m.awaitFile("out", "lite")
	m.awaitFile("out", "pg")
	n.want("PATCH", jobs+"pg", `{"schedule": "@daily"}`, 200, "@daily")
	n.awaitOutput("0 and the rows of 3 table(s)")
	n.awaitOutput("cannot scan the table")
	if _, err := os.Stat(filepath.Join(m.dir, "missing.db")); err == nil {
		t.Error("the missing database was made")
	}
}

func TestBadStartChangesNothing(t *testing.T) {
	m := newMachine(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	m.must(err)
	defer taken.Close()
	m.write("bad.yaml", "jobs:\n  - id: a\n    task: exec\n    args: {command: x}\n    schedule: TZ=UTC\n")
	m.write("junk.db", strings.Repeat("this is no database", 100))
	for cause, args := range map[string][]string{
		"already in use":      {"--listen", taken.Addr().String()},
		"is not HOST:PORT":    {"--listen", "7070"},
		"bad.yaml:5: ":        {"--jobs", "bad.yaml"},
		"none.yaml":           {"--jobs", "none.yaml"},
		"Mars":                {"--zone", "Mars"},
		"--drain":             {"--drain", "5"},
		"--log-format":        {"--log-format", "xml"},
		"needs both":          {"--tls-cert", "c"},
		"--tls-cert and":      {"--tls-cert", "bad.yaml", "--tls-key", "bad.yaml"},
		"restore the file":    {"--db", "junk.db"},
		"needs a file or":     {"--db", ":memory:"},
		"plain path":          {"--db", "file:x.db"},
		"takes no arguments":  {"jobs.yaml"},
		"is not a database t": {"--db", "oracle://db/x"},
	} {
		m.fails(cause, append([]string{"serve"}, args...)...)
	}
	m.with("BELFRY_WORKERS=many").fails("BELFRY_WORKERS: ", "serve")
	for cause, db := range map[string]string{"password authentication failed": testenv.Postgres(t), "Access denied": testenv.MySQL(t)} {
		u, err := url.Parse(db)
		m.must(err)
		u.User = url.UserPassword(u.User.Username(), "hunter2")
		if shown := m.fails(cause, "serve", "--db", u.String()); strings.Contains(shown, "hunter2") {
			t.Error(shown)
		}
	}
	if files, _ := filepath.Glob(filepath.Join(m.dir, "*")); len(files) != 2 {
		t.Errorf("files were made: %v", files)
	}
}

func TestTLSAndJSONLogs(t *testing.T) {
	m := newMachine(t)
	donor := httptest.NewTLSServer(http.NotFoundHandler()) // for its certificate, and a client that trusts it
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	m.must(err)
	m.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})))
	m.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	const token = "a-long-enough-admin-token"
	n := m.with("BELFRY_TOKEN="+token, "BELFRY_LABEL=region=eu").serve("--tls-cert", "cert.pem", "--tls-key", "key.pem", "--log-format", "json", "--node", "n1")
	if n.token != "" {
		t.Error("a token file was made")
	}
	n.client, n.token = donor.Client(), token
	n.await("/api/v1/nodes", 200, `"region":"eu"`)
	n.stop()
	for line := range strings.Lines(n.output()) {
		if !json.Valid([]byte(line)) || strings.Contains(line, token) {
			t.Error(line)
		}
	}
}
