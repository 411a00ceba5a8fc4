//go:build unix

package chaos

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// event is a line of a node's log. Its time is this machine's.
type event struct {
	Time                        time.Time
	Level, Msg, Job, Key, Error string
	While                       string
	Value, Shard                int
}

// process is one life of a node.
type process struct {
	settings
	cmd    *exec.Cmd
	input  io.WriteCloser
	stderr strings.Builder // to be read once done is closed
	done   chan struct{}

	mu  sync.Mutex
	log []event
}

// launch starts a process, which waits for release.
func launch(set settings) (*process, error) {
	text, err := json.Marshal(set)
	if err != nil {
		return nil, err
	}
	p := &process{settings: set, cmd: exec.Command(cmp.Or(set.program, os.Args[0])), done: make(chan struct{})}
	p.cmd.Env = append(os.Environ(), nodeVariable+"="+string(text), "TZ="+cmp.Or(set.zone, "UTC"), "GORACE=atexit_sleep_ms=0")
	p.cmd.Stderr = &p.stderr
	// If the tests die, the system hangs up on a frozen group that has lost its parent.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if p.input, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	output, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go p.follow(output)
	return p, nil
}

func (p *process) follow(output io.Reader) {
	defer close(p.done)
	for lines := bufio.NewScanner(output); lines.Scan(); {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			e = event{Level: "ERROR", Msg: lines.Text()}
		}
		p.mu.Lock()
		p.log = append(p.log, e)
		p.mu.Unlock()
	}
	_ = p.cmd.Wait() // what went wrong is on stderr
}

func (p *process) release() { _, _ = io.WriteString(p.input, "\n") }

func (p *process) freeze() { _ = p.cmd.Process.Signal(syscall.SIGSTOP) }

func (p *process) thaw() { _ = p.cmd.Process.Signal(syscall.SIGCONT) }

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	<-p.done
}

// stop shuts the node down cleanly.
func (p *process) stop() {
	p.input.Close()
	<-p.done
}

func (p *process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *process) events(match func(event) bool) []event {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.log), func(e event) bool { return !match(e) })
}

// said returns the events whose message has text in it.
func (p *process) said(text string) []event {
	return p.events(func(e event) bool { return strings.Contains(e.Msg, text) })
}

func (p *process) complaints() []event {
	return p.events(func(e event) bool { return e.Level != "INFO" })
}
