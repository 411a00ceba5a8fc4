// Package testenv starts throw-away PostgreSQL, MySQL, PgBouncer and Redis
// servers on loopback from the installed programs, and injects network faults
// in front of them.
//
// Tests call [Postgres], [MySQL] and their kin, which share one server of each
// kind per test binary. Programs, and tests that crash a server, start their
// own with [StartPostgres] and its kin. However the calling process ends, its
// servers end with it and their files are removed.
package testenv

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/url"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"
)

const (
	loopback = "127.0.0.1"
	username = "belfry"
	// patience bounds every wait. It is long because test machines are busy.
	patience = time.Minute
)

// Options choose how a server is set up. The zero value suits tests: quick
// and small, with commits that survive Kill but not a power loss.
type Options struct {
	// Durable syncs every commit to disk and sizes buffers for benchmarks.
	Durable bool
	// Skew sets a database server's wall clock off this machine's, in whole
	// seconds. It needs libfaketime.
	Skew time.Duration
}

// A Server is a running throw-away server. It is safe for concurrent use.
type Server struct {
	Addr    string // host:port, the same after Kill and Start
	Version string // product and release, such as "MariaDB 10.11.6"

	recipe recipe
	dir    *workdir
	port   string

	mu      sync.Mutex
	proc    *process // nil while the server is down
	stopped bool
}

// A recipe is what differs between kinds of server.
type recipe struct {
	product string
	program string
	skew    time.Duration
	ready   string         // what the log says once clients are served
	quit    syscall.Signal // ends it at once and leaves nothing outside the workdir
	admin   *url.URL       // the superuser's URL, with any host; nil without SQL

	prepare func(*workdir) error // makes the initial files; may be nil
	tidy    func(*workdir) error // frees what kill -9 leaves outside the workdir; may be nil
	args    func(d *workdir, port string) ([]string, error)
}

func launch(r recipe) (*Server, error) {
	v, err := describe(r.program)
	if err != nil {
		return nil, err
	}
	dir, err := newWorkdir(r.quit)
	if err != nil {
		return nil, err
	}
	s := &Server{Version: r.product + " " + v.release, recipe: r, dir: dir}
	if err := s.firstStart(); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *Server) firstStart() (err error) {
	if s.recipe.prepare != nil {
		if err := s.recipe.prepare(s.dir); err != nil {
			return err
		}
	}
	// Another process can take the port between freePort and the server's bind.
	for range 3 {
		if s.port, err = freePort(); err != nil {
			return err
		}
		s.Addr = net.JoinHostPort(loopback, s.port)
		if err = s.Start(); !errors.Is(err, errExited) {
			break
		}
	}
	return err
}

// freePort picks from below the range that systems give to outgoing
// connections, so that none takes the port while its server is down.
func freePort() (port string, err error) {
	for range 100 {
		port = strconv.Itoa(10000 + rand.IntN(22000))
		var l net.Listener
		if l, err = net.Listen("tcp", net.JoinHostPort(loopback, port)); err == nil {
			return port, l.Close()
		}
	}
	return "", fmt.Errorf("testenv: no free port: %w", err)
}

// Start brings a killed server back on the same port with the same data, and
// returns once it serves clients.
func (s *Server) Start() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return fmt.Errorf("testenv: Stop removed the data of %s; use Kill before Start", s.Version)
	}
	if s.proc != nil {
		return fmt.Errorf("testenv: %s is already running", s.Version)
	}
	args, err := s.recipe.args(s.dir, s.port)
	if err != nil {
		return err
	}
	env, err := skewed(s.recipe.skew)
	if err != nil {
		return err
	}
	p, err := s.dir.start(env, s.recipe.program, args...)
	if err != nil {
		return err
	}
	if err := s.awaitReady(p); err != nil {
		p.end(s.recipe.quit)
		return s.dir.explain("start "+s.Version, err)
	}
	s.proc = p
	return nil
}

var errExited = errors.New("it exited")

// awaitReady reads the log rather than dialling, since an answer on the port
// could come from another process that took it first.
func (s *Server) awaitReady(p *process) error {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		log, err := os.ReadFile(s.dir.log())
		if err != nil || bytes.Contains(log, []byte(s.recipe.ready)) {
			return err
		}
		select {
		case <-p.done:
			return errExited
		case <-time.After(5 * time.Millisecond):
		}
	}
	return fmt.Errorf("not ready after %v", patience)
}

// Kill crashes the server and its children with kill -9, and returns once they
// are gone. The data stays for Start.
func (s *Server) Kill() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.proc == nil {
		return fmt.Errorf("testenv: %s is not running", s.Version)
	}
	err := s.proc.crash()
	s.proc = nil
	if err != nil || s.recipe.tidy == nil {
		return err
	}
	return s.recipe.tidy(s.dir)
}

// Stop ends the server for good and removes its data. A second call does nothing.
func (s *Server) Stop() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return nil
	}
	s.stopped = true
	if s.proc != nil {
		s.proc.end(s.recipe.quit)
		s.proc = nil
	}
	return s.dir.remove()
}

// poll reports whether cond became true within patience.
func poll(cond func() bool) bool {
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !cond(); pause = min(2*pause, 20*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}
