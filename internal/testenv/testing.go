package testenv

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"
)

// A sharedServer is started by the first test that asks for it.
type sharedServer struct {
	mu     sync.Mutex
	server *Server
	err    error
}

var sharedPostgres, sharedMySQL, sharedRedis sharedServer

func (s *sharedServer) get(t testing.TB, start func(Options) (*Server, error)) *Server {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.server == nil && s.err == nil {
		s.server, s.err = start(Options{})
	}
	Require(t, s.err)
	return s.server
}

func (s *sharedServer) stop() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	server := s.server
	if s.server = nil; server == nil {
		return nil
	}
	return server.Stop()
}

// Main is a whole TestMain: it runs the tests, calls [Close] and exits.
func Main(m *testing.M) {
	code := m.Run()
	if err := Close(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// Close stops the shared servers and the goroutines that watch them. A TestMain
// that checks for leaked goroutines calls it between m.Run and the check.
func Close() error {
	return errors.Join(sharedPostgres.stop(), sharedMySQL.stop(), sharedRedis.stop())
}

// Require ends the test if err is not nil. A missing program or an unsupported
// system is a skip, unless CI=true; any other error is a failure.
func Require(t testing.TB, err error) {
	t.Helper()
	if err == nil {
		return
	}
	_, missing := errors.AsType[*MissingError](err)
	if (missing || errors.Is(err, errors.ErrUnsupported)) && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	t.Fatal(err)
}

// Own starts a server for this test alone, which may kill it, and stops it at
// cleanup. For start, pass [StartPostgres] or one of its kin.
func Own(t testing.TB, start func(Options) (*Server, error), opts Options) *Server {
	t.Helper()
	s, err := start(opts)
	Require(t, err)
	cleanUp(t, s.Stop)
	return s
}

// Postgres returns the URL of an empty database on the shared PostgreSQL
// server, and drops it at cleanup.
func Postgres(t testing.TB) string {
	t.Helper()
	return database(t, sharedPostgres.get(t, StartPostgres))
}

// MySQL returns the URL of an empty database on the shared server of
// [StartMySQL], and drops it at cleanup.
func MySQL(t testing.TB) string {
	t.Helper()
	return database(t, sharedMySQL.get(t, StartMySQL))
}

func database(t testing.TB, s *Server) string {
	t.Helper()
	url, err := s.NewDatabase()
	Require(t, err)
	cleanUp(t, func() error { return s.dropDatabase(url) })
	return url
}

// PgBouncer returns a URL that reaches the database of pgURL through a
// PgBouncer in transaction mode, which stops at cleanup. Only the port differs:
// coping with the pooler is left to the client.
func PgBouncer(t testing.TB, pgURL string) string {
	t.Helper()
	u, err := parseURL(pgURL)
	Require(t, err)
	s, err := startPgBouncer(u)
	Require(t, err)
	cleanUp(t, s.Stop)
	return withHost(u, s.Addr).String()
}

// Redis returns the host:port of the shared Redis server. Its keys are shared too.
func Redis(t testing.TB) string {
	t.Helper()
	return sharedRedis.get(t, StartRedis).Addr
}

// Chromium returns the path of Chromium, or else of Google Chrome.
func Chromium(t testing.TB) string {
	t.Helper()
	path, err := find(MissingError{"chromium", "chromium", "chromium"},
		"chromium-browser", "Chromium", "google-chrome", "Google Chrome")
	Require(t, err)
	return path
}

// SQL is [OpenSQL] for a test: the pool closes at cleanup.
func SQL(t testing.TB, url string) *sql.DB {
	t.Helper()
	db, err := OpenSQL(url)
	Require(t, err)
	t.Cleanup(func() { db.Close() }) // closing a cut connection is an error, and no fault
	return db
}

// NewProxy is [StartProxy] for a test: the proxy closes at cleanup.
func NewProxy(t testing.TB, url string) *Proxy {
	t.Helper()
	p, err := StartProxy(url)
	Require(t, err)
	cleanUp(t, p.Close)
	return p
}

// Eventually polls cond until it is true, and fails the test after a minute.
func Eventually(t testing.TB, what string, cond func() bool) {
	t.Helper()
	if !poll(cond) {
		t.Fatalf("waited %v in vain for: %s", patience, what)
	}
}

func cleanUp(t testing.TB, f func() error) {
	t.Cleanup(func() {
		if err := f(); err != nil {
			t.Errorf("testenv: clean up: %v", err)
		}
	})
}
