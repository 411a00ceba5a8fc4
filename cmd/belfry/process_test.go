//go:build unix

package main

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/belfry/belfry/internal/testenv"
)

// asBinary makes the test binary act as belfry itself.
const asBinary = "RUN_AS_BELFRY"

func TestMain(m *testing.M) {
	if os.Getenv(asBinary) != "" {
		main()
		return
	}
	testenv.Main(m)
}

// machine is a user's home, which is also where commands run, and their environment.
type machine struct {
	t   *testing.T
	dir string
	env []string
}

func newMachine(t *testing.T) *machine {
	t.Parallel()
	dir := t.TempDir()
	return &machine{t, dir, []string{asBinary + "=1", "HOME=" + dir, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0", "BELFRY_LISTEN=127.0.0.1:0"}}
}

func (m *machine) with(env ...string) *machine {
	return &machine{m.t, m.dir, slices.Concat(m.env, env)}
}

func (m *machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m *machine) write(name, text string) {
	m.t.Helper()
	m.must(os.WriteFile(filepath.Join(m.dir, name), []byte(text), 0o600))
}

// read returns "" for a missing file.
func (m *machine) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(m.dir, name))
	return string(data)
}

func (m *machine) awaitFile(name, text string) {
	m.t.Helper()
	testenv.Eventually(m.t, name+" to hold "+text, func() bool { return strings.Contains(m.read(name), text) })
}

func (m *machine) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	m.must(err)
	cmd := exec.CommandContext(m.t.Context(), self, args...)
	cmd.Dir, cmd.Env = m.dir, m.env
	return cmd
}

// ok runs a command that must succeed, and returns its stdout.
func (m *machine) ok(args ...string) string {
	m.t.Helper()
	out, err := m.command(args...).Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		m.t.Fatalf("belfry %q: %v: %s", args, err, exit.Stderr)
	}
	m.must(err)
	return string(out)
}

// fails runs a command that must exit with 1, print nothing on stdout and give the cause on stderr.
func (m *machine) fails(cause string, args ...string) string {
	m.t.Helper()
	out, err := m.command(args...).Output()
	exit, failed := errors.AsType[*exec.ExitError](err)
	if !failed {
		m.t.Fatalf("belfry %q: got %v and %s", args, err, out)
	}
	if exit.ExitCode() != 1 || len(out) > 0 || !strings.Contains(string(exit.Stderr), cause) {
		m.t.Errorf("belfry %q: %v: %s%s, want %q", args, err, out, exit.Stderr, cause)
	}
	return string(exit.Stderr)
}

// node is a belfry serve process.
type node struct {
	*machine
	cmd        *exec.Cmd
	url, token string
	client     *http.Client

	mu  sync.Mutex
	out bytes.Buffer
}

func (n *node) Write(p []byte) (int, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.out.Write(p)
}

func (n *node) output() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.out.String()
}

func (n *node) awaitOutput(text string) {
	n.t.Helper()
	testenv.Eventually(n.t, "the server to print "+text, func() bool { return strings.Contains(n.output(), text) })
}

var address = regexp.MustCompile(`address\W+(https?://[\d.:]+)`)

func (m *machine) serve(args ...string) *node {
	m.t.Helper()
	n := &node{cmd: m.command(append([]string{"serve"}, args...)...), client: &http.Client{}}
	n.cmd.Stdout, n.cmd.Stderr = n, n
	m.must(n.cmd.Start())
	m.t.Cleanup(func() {
		if _ = n.cmd.Wait(); m.t.Failed() || strings.Contains(n.output(), "DATA RACE") { // the test's context has killed it
			m.t.Error(n.output())
		}
	})
	testenv.Eventually(m.t, "the server's address", func() bool { return address.MatchString(n.output()) })
	n.url, n.token = address.FindStringSubmatch(n.output())[1], strings.TrimSpace(m.read("belfry.db.token")+m.read("belfry.token"))
	n.machine = m.with("BELFRY_URL=" + n.url)
	if strings.HasPrefix(n.url, "http:") {
		n.await("/readyz", http.StatusOK, "")
	}
	return n
}

func (n *node) stop() {
	n.t.Helper()
	n.must(n.cmd.Process.Signal(syscall.SIGTERM))
	n.must(n.cmd.Wait())
}

func (n *node) call(method, path, body string) (int, string) {
	n.t.Helper()
	req, err := http.NewRequest(method, n.url+path, strings.NewReader(body))
	n.must(err)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+n.token)
	resp, err := n.client.Do(req)
	n.must(err)
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	n.must(err)
	return resp.StatusCode, string(answer)
}

func (n *node) want(method, path, body string, status int, text string) {
	n.t.Helper()
	if got, answer := n.call(method, path, body); got != status || !strings.Contains(answer, text) {
		n.t.Errorf("%s %s: got %d %s, want %d and %q", method, path, got, answer, status, text)
	}
}

func (n *node) await(path string, status int, text string) {
	n.t.Helper()
	testenv.Eventually(n.t, path+" to show "+text, func() bool {
		got, answer := n.call("GET", path, "")
		return got == status && strings.Contains(answer, text)
	})
}
