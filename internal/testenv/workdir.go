package testenv

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

// A workdir is a temporary directory in which one program runs at a time.
type workdir struct {
	path    string
	owner   *account // nil means the current user
	quit    syscall.Signal
	janitor *exec.Cmd
	running io.WriteCloser // tells the janitor which process runs; an empty line means none
}

// An account is a user of the operating system.
type account struct{ uid, gid int }

// janitorScript cleans up when its input closes, which the kernel sees to
// however this process ends. A dying server may still be writing files, so
// removal is tried more than once.
const janitorScript = `
while read -r line; do pid=$line; done
if [ -n "$pid" ]; then kill "-$2" "-$pid"; sleep 1; fi
for try in 1 2 3 4 5; do rm -rf "$1" && exit; sleep 1; done
exit 1`

func newWorkdir(quit syscall.Signal) (*workdir, error) {
	owner, err := serverAccount()
	if err != nil {
		return nil, err
	}
	path, err := os.MkdirTemp("", "belfry-testenv-")
	if err != nil {
		return nil, err
	}
	d := &workdir{path: path, owner: owner, quit: quit}
	if err = d.give(path); err == nil {
		err = d.startJanitor()
	}
	if err != nil {
		_ = os.Remove(path)
		return nil, err
	}
	return d, nil
}

func (d *workdir) startJanitor() (err error) {
	d.janitor = exec.Command("/bin/sh", "-c", janitorScript, "janitor", d.path, strconv.Itoa(int(d.quit)))
	d.janitor.SysProcAttr = ownGroup(nil) // out of reach of Ctrl-C
	if d.running, err = d.janitor.StdinPipe(); err != nil {
		return err
	}
	return d.janitor.Start()
}

func (d *workdir) remove() error {
	d.running.Close()
	if err := d.janitor.Wait(); err != nil {
		return fmt.Errorf("testenv: remove %s: %w", d.path, err)
	}
	return nil
}

func (d *workdir) give(path string) error {
	if d.owner == nil {
		return nil
	}
	return os.Chown(path, d.owner.uid, d.owner.gid)
}

func (d *workdir) file(name string) string { return filepath.Join(d.path, name) }

func (d *workdir) log() string { return d.file("log") }

func (d *workdir) write(name, text string) error {
	if err := os.WriteFile(d.file(name), []byte(text), 0o600); err != nil {
		return err
	}
	return d.give(d.file(name))
}

// explain adds the end of the last program's output to err.
func (d *workdir) explain(doing string, err error) error {
	log, _ := os.ReadFile(d.log())
	return fmt.Errorf("testenv: %s: %w\n%s", doing, err, log[max(0, len(log)-4096):])
}

// A process is a program started in a workdir. It leads its own process group.
type process struct {
	pid  int
	done chan struct{}
	err  error // set before done closes
}

// run runs a program to its end.
func (d *workdir) run(program string, args ...string) error {
	p, err := d.start(nil, program, args...)
	if err != nil {
		return err
	}
	if <-p.done; p.err != nil {
		return d.explain(program, p.err)
	}
	return nil
}

// start starts a program with a new log and none of the user's settings.
func (d *workdir) start(env []string, program string, args ...string) (*process, error) {
	log, err := os.Create(d.log())
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(program, args...)
	cmd.Dir = d.path
	cmd.Env = append(env, "PATH="+os.Getenv("PATH"), "LC_ALL=C", "HOME="+d.path, "TMPDIR="+d.path)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = ownGroup(d.owner)
	dieWithParent(cmd.SysProcAttr, d.quit)

	p := &process{done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The parent-death signal fires when the forking thread ends, so keep
		// that thread for as long as the program runs.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		if err := cmd.Start(); err != nil {
			started <- err
			return
		}
		p.pid = cmd.Process.Pid
		fmt.Fprintln(d.running, p.pid)
		started <- nil
		p.err = cmd.Wait()
		fmt.Fprintln(d.running)
		close(p.done)
	}()
	if err := <-started; err != nil {
		if d.owner != nil {
			err = fmt.Errorf("%w (root runs servers as nobody, who must be able to reach the program and %s)", err, d.path)
		}
		return nil, fmt.Errorf("testenv: %w", err)
	}
	return p, nil
}
