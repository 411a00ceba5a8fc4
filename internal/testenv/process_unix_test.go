//go:build unix

package testenv

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"testing"
)

// The test runs itself as a child, which starts servers and is then killed.
func TestServersEndWithTheirProcess(t *testing.T) {
	t.Parallel()
	starts := []func(Options) (*Server, error){StartPostgres, StartMySQL, StartRedis}
	if os.Getenv("TESTENV_CHILD") != "" {
		for _, start := range starts {
			s := Own(t, start, Options{})
			fmt.Println(s.proc.pid, s.dir.path)
		}
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	_, _, _ = Postgres(t), MySQL(t), Redis(t) // skip here if one is missing

	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "TESTENV_CHILD=1")
	in, err := child.StdinPipe()
	Require(t, err)
	defer in.Close()
	out, err := child.StdoutPipe()
	Require(t, err)
	Require(t, child.Start())

	var pids []int
	dirs := make([]string, len(starts))
	for i := range starts {
		var pid int
		_, err := fmt.Fscanln(out, &pid, &dirs[i])
		Require(t, err)
		if !alive(pid) || gone(dirs[i]) {
			t.Fatalf("no server %d in %s", pid, dirs[i])
		}
		workers, err := children(pid)
		Require(t, err)
		pids = append(append(pids, pid), workers...)
	}
	if len(pids) == len(starts) {
		t.Error("found none of PostgreSQL's workers")
	}

	Require(t, child.Process.Kill())
	_ = child.Wait()
	Eventually(t, "the servers end", func() bool { return !slices.ContainsFunc(pids, alive) })
	for _, dir := range dirs {
		Eventually(t, dir+" is removed", func() bool { return gone(dir) })
	}
}
