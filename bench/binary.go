package main

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/belfry/belfry"
)

// furnish leaves n waiting timers and n runs in the history. One of the runs is of the job "done".
func (t *trial) furnish(n int) {
	s, task, db := t.scheduler(belfry.Config{}), belfry.NewTask[struct{}]("noop"), t.database()
	task.Handle(s, noop)
	check(s.Put(t.ctx, task.Job("done", belfry.Now, struct{}{})))
	stop := t.run(s)
	await("the run to be recorded", func() bool { return db.count(succeeded) == 1 })
	stop()
	db.clone("belfry_runs", "job", n)
	t.fill("http", tomorrow(), n)
}

// A served is a running "belfry serve", with what its users hold.
type served struct {
	program, dir, url, token string
	client                   *http.Client
}

// binary times the real program's routes, pages and commands. Each figure is the
// slowest of three passes, so that a cache hides nothing. A step that fails is left out.
func binary(t *trial) {
	b := &served{program: filepath.Join(t.Dir, "belfry"), dir: t.Dir, token: rand.Text(),
		client: &http.Client{Jar: must(cookiejar.New(nil)), Timeout: patience}}
	root := output(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/belfry/belfry"))
	output(exec.Command("go", "-C", strings.TrimSpace(string(root)), "build", "-o", b.program, "./cmd/belfry"))
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer hook.Close()
	for name, text := range userFiles(hook.URL) {
		check(os.WriteFile(filepath.Join(t.Dir, name), []byte(text), 0o600))
	}

	logPath := filepath.Join(t.Dir, "serve.log")
	server := b.command("serve", "--db", t.DB, "--jobs", "jobs.yaml", "--listen", "127.0.0.1:0", "--node", "bench",
		"--history-runs", "2000000") // or the first new run would prune the oldest, which the steps read
	server.Stderr = must(os.Create(logPath))
	server.Stdout = server.Stderr
	check(server.Start())
	defer func() { _ = server.Process.Kill() }() // it may have exited
	t.millis("belfry serve, until ready", t.timed(func() {
		exited := make(chan error, 1)
		go func() { exited <- server.Wait() }()
		await("the server's address", func() bool {
			text := must(os.ReadFile(logPath))
			expect(len(exited) == 0, "the server exited: %s", text)
			b.url = string(regexp.MustCompile(`http://127\.0\.0\.1:\d+`).Find(text))
			return b.url != ""
		})
		await("the server to be ready", func() bool {
			status, _ := b.request("GET /readyz", "")
			return status == http.StatusOK
		})
	}))
	check(os.WriteFile(filepath.Join(t.Dir, "put.json"), []byte(`{"jobs": [`+pingJob("cli", b.url)+`]}`), 0o600))

	var done struct{ Runs []struct{ Key string } }
	check(json.Unmarshal([]byte(b.do(step{do: "GET /api/v1/runs?job=done"})), &done))
	expectCount("runs of the job done", len(done.Runs), 1)
	list := steps(b.url, b.token, t.Store == lite)
	slowest, failed := make([]time.Duration, len(list)), make([]bool, len(list))
	for pass := range 3 {
		for i, s := range list {
			if failed[i] || s.once && pass > 0 {
				continue
			}
			s.do = strings.ReplaceAll(s.do, "KEY", done.Runs[0].Key)
			failed[i] = !t.try(func() { slowest[i] = max(slowest[i], t.timed(func() { b.do(s) })) })
		}
	}
	for i, s := range list {
		if !failed[i] {
			t.millis("`"+s.do+"`", slowest[i])
		}
	}
}

// do takes a step, which must succeed, and returns its output.
func (b *served) do(s step) (out string) {
	if args, ok := strings.CutPrefix(s.do, "belfry "); ok {
		out = string(output(b.command(strings.Fields(args)...)))
	} else {
		var status int
		status, out = b.request(s.do, s.body)
		expect(status/100 == 2, "%s: status %d: %.300s", s.do, status, out)
	}
	expect(strings.Contains(out, s.want), "%s: no %q in %.300s", s.do, s.want, out)
	return out
}

func (b *served) command(args ...string) *exec.Cmd {
	cmd := exec.Command(b.program, args...)
	cmd.Dir = b.dir
	// None of the user's own BELFRY_ settings may lead a command to another server.
	cmd.Env = []string{"HOME=" + b.dir, "BELFRY_TOKEN=" + b.token, "BELFRY_URL=" + b.url}
	return cmd
}

func (b *served) request(line, body string) (status int, reply string) {
	method, path, _ := strings.Cut(line, " ")
	r := must(http.NewRequest(method, b.url+path, strings.NewReader(body)))
	r.Header.Set("Authorization", "Bearer "+b.token)
	r.Header.Set("Origin", b.url)
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if json.Valid([]byte(cmp.Or(body, "{}"))) {
		r.Header.Set("Content-Type", "application/json")
	} else if body == upload {
		r.Header.Set("Content-Type", "multipart/form-data; boundary=part")
	}
	resp, err := b.client.Do(r)
	check(err)
	defer resp.Body.Close()
	expect(resp.Request.URL.Path != "/signin" || path == "/signin" || path == "/signout", "%s: led to the sign-in page", line)
	return resp.StatusCode, string(must(io.ReadAll(resp.Body)))
}
