// Package demotest runs an example as a real process, by starting its test binary again.
package demotest

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/testenv"
)

const (
	asProgram = "BELFRY_TEST_AS_PROGRAM"
	token     = "a-token-for-the-tests-only"
)

var listening = regexp.MustCompile(`listening url=(\S+)\n`)

// Main is a whole TestMain. In a process made by Start, it calls main instead of the tests.
func Main(m *testing.M, main func()) {
	if os.Getenv(asProgram) == "" {
		testenv.Main(m)
	}
	go func() { // the pipe closes however the tests end
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	main()
}

// Process is a running example.
type Process struct {
	URL string

	t   *testing.T
	cmd *exec.Cmd
	log string
}

// Start runs the example on a free port, and returns once it listens. Its
// environment is only env, so that no real credential reaches it.
func Start(t *testing.T, env []string, args ...string) *Process {
	t.Helper()
	self, err := os.Executable()
	Must(t, err)
	dir := t.TempDir()
	p := &Process{t: t, log: filepath.Join(dir, "log"), cmd: exec.Command(self, append(args, "-listen", "127.0.0.1:0")...)}
	out, err := os.Create(p.log)
	Must(t, err)
	defer out.Close()
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = dir, out, out
	p.cmd.Env = append([]string{asProgram + "=1", "BELFRY_TOKEN=" + token, "TMPDIR=" + dir, "GORACE=atexit_sleep_ms=0"}, env...)
	_, err = p.cmd.StdinPipe()
	Must(t, err)
	Must(t, p.cmd.Start())
	t.Cleanup(func() {
		if p.Kill(); t.Failed() || strings.Contains(p.Output(), "DATA RACE") {
			t.Errorf("the output of %v:\n%s", args, p.Output())
		}
	})
	p.Await("listening url=")
	p.URL = listening.FindStringSubmatch(p.Output())[1]
	return p
}

// Output is all that the process has printed.
func (p *Process) Output() string {
	text, err := os.ReadFile(p.log)
	Must(p.t, err)
	return string(text)
}

// Await waits until the process has printed text.
func (p *Process) Await(text string) {
	p.t.Helper()
	testenv.Eventually(p.t, "the output "+text, func() bool { return strings.Contains(p.Output(), text) })
}

// Kill is kill -9. It does nothing to a process that has ended.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// Stop sends SIGTERM and expects a clean exit.
func (p *Process) Stop() {
	p.t.Helper()
	Must(p.t, p.cmd.Process.Signal(syscall.SIGTERM))
	Must(p.t, p.cmd.Wait())
}

// Call sends a request, such as "GET /path", with the token and any "Name: value"
// headers, and returns the reply's body. Any other status than want ends the test.
func (p *Process) Call(want int, request, body string, headers ...string) string {
	p.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequest(method, p.URL+path, strings.NewReader(body))
	Must(p.t, err)
	req.Header.Set("Authorization", "Bearer "+token)
	if strings.HasPrefix(body, "{") {
		req.Header.Set("Content-Type", "application/json")
	} else if body != "" {
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		req.Header.Set(name, value)
	}
	resp, err := http.DefaultClient.Do(req)
	Must(p.t, err)
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	Must(p.t, err)
	if resp.StatusCode != want {
		p.t.Fatalf("%s %s: status %d, want %d: %s", request, body, resp.StatusCode, want, reply)
	}
	return string(reply)
}

// Get reads the JSON at path into v.
func (p *Process) Get(path string, v any) {
	p.t.Helper()
	Must(p.t, json.Unmarshal([]byte(p.Call(http.StatusOK, "GET "+path, "")), v))
}

// Job asks Belfry's API for a job. It returns the zero value if there is none.
func (p *Process) Job(id string) belfry.JobInfo {
	p.t.Helper()
	var page struct{ Jobs []belfry.JobInfo }
	p.Get("/api/v1/jobs", &page)
	for _, job := range page.Jobs {
		if job.ID == id {
			return job
		}
	}
	return belfry.JobInfo{}
}

// AwaitRuns waits until Belfry's API lists n or more runs of a job in a state, and
// returns them, newest first.
func (p *Process) AwaitRuns(id string, state belfry.RunState, n int) []belfry.RunInfo {
	p.t.Helper()
	var page struct{ Runs []belfry.RunInfo }
	testenv.Eventually(p.t, "runs of "+id+" in state "+string(state), func() bool {
		page.Runs = nil
		p.Get("/api/v1/runs?job="+id+"&state="+string(state), &page)
		return len(page.Runs) >= n
	})
	return page.Runs
}

// Must ends the test if err is not nil.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
