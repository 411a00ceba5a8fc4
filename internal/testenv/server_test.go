package testenv

import (
	"bufio"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"runtime"
	"strings"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	code := m.Run()
	if err := errors.Join(Close(), goleak.Find()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func eachDatabase(t *testing.T, test func(t *testing.T, newURL func(testing.TB) string)) {
	t.Parallel()
	for name, newURL := range map[string]func(testing.TB) string{"postgres": Postgres, "mysql": MySQL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newURL)
		})
	}
}

func execute(t *testing.T, db *sql.DB, query string) {
	t.Helper()
	if _, err := db.Exec(query); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
}

func want(t *testing.T, db *sql.DB, query, value string) {
	t.Helper()
	var got string
	if err := db.QueryRow(query).Scan(&got); err != nil || got != value {
		t.Fatalf("%s = %q, %v; want %q", query, got, err, value)
	}
}

func gone(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func TestDatabasesAreSeparateAndDropped(t *testing.T) {
	eachDatabase(t, func(t *testing.T, newURL func(testing.TB) string) {
		execute(t, SQL(t, newURL(t)), "CREATE TABLE n (n int)")
		var second string
		t.Run("ends with an open transaction", func(inner *testing.T) {
			second = newURL(inner)
			db := SQL(t, second)
			execute(inner, db, "CREATE TABLE n (n int)")
			tx, err := db.Begin()
			Require(inner, err)
			t.Cleanup(func() { _ = tx.Rollback() })
			_, err = tx.Exec("INSERT INTO n VALUES (1)")
			Require(inner, err)
		})
		err := SQL(t, second).Ping()
		if msg := fmt.Sprint(err); !strings.Contains(msg, "does not exist") && !strings.Contains(msg, "Unknown database") {
			t.Errorf("ping after cleanup: %v; want no such database", err)
		}
	})
}

func TestPasswordIsChecked(t *testing.T) {
	eachDatabase(t, func(t *testing.T, newURL func(testing.TB) string) {
		u, err := url.Parse(newURL(t))
		Require(t, err)
		u.User = url.UserPassword(username, "wrong")
		if err := SQL(t, u.String()).Ping(); !strings.Contains(fmt.Sprint(err), "password") {
			t.Errorf("ping: %v; want a wrong password", err)
		}
	})
}

func TestDurableServerSurvivesKill(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		start func(Options) (*Server, error)
		syncs string
	}{
		"postgres": {StartPostgres, "SELECT (current_setting('fsync')::bool AND current_setting('synchronous_commit')::bool)::int"},
		"mysql":    {StartMySQL, "SELECT @@innodb_flush_log_at_trx_commit = 1 AND @@innodb_flush_method <> 'nosync'"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := Own(t, c.start, Options{Durable: true})
			url, err := s.NewDatabase()
			Require(t, err)
			db := SQL(t, url)
			var version string
			Require(t, db.QueryRow("SELECT version()").Scan(&version))
			if _, release, _ := strings.Cut(s.Version, " "); release == "" || !strings.Contains(version, release) {
				t.Errorf("Version = %q, but the server says %q", s.Version, version)
			}
			t.Log(s.Version)
			want(t, db, c.syncs, "1")
			execute(t, db, "CREATE TABLE n (n int)")
			execute(t, db, "INSERT INTO n VALUES (7)")

			Require(t, s.Kill())
			if _, err := db.Exec("SELECT 1"); err == nil {
				t.Fatal("a killed server answered")
			}
			Require(t, s.Start())
			want(t, SQL(t, url), "SELECT n FROM n", "7")

			Require(t, s.Stop())
			if !gone(s.dir.path) {
				t.Errorf("Stop left %s", s.dir.path)
			}
			if s.Start() == nil {
				t.Error("Start worked after Stop")
			}
		})
	}
}

func TestPgBouncerPoolsByTransaction(t *testing.T) {
	t.Parallel()
	direct := Postgres(t)
	execute(t, SQL(t, direct), "CREATE TABLE pids (pid int)")
	pooled := PgBouncer(t, direct)
	for range 3 { // three clients that stay connected
		execute(t, SQL(t, pooled), "INSERT INTO pids VALUES (pg_backend_pid())")
	}
	want(t, SQL(t, direct), "SELECT count(*) = 3 AND count(DISTINCT pid) < 3 FROM pids", "true")
}

func TestPgBouncerReachesNewDatabases(t *testing.T) {
	t.Parallel()
	s, err := StartPgBouncer(sharedPostgres.get(t, StartPostgres))
	Require(t, err)
	cleanUp(t, s.Stop)
	url, err := s.NewDatabase()
	Require(t, err)
	if !strings.Contains(url, s.Addr) {
		t.Errorf("%s does not go through %s", url, s.Addr)
	}
	want(t, SQL(t, url), "SELECT current_database() LIKE 'test%'", "true")
}

func TestRedis(t *testing.T) {
	t.Parallel()
	ask := func(addr, command, reply string) {
		t.Helper()
		c, err := net.Dial("tcp", addr)
		Require(t, err)
		defer c.Close()
		fmt.Fprintf(c, "%s\r\n", command)
		if got, err := bufio.NewReader(c).ReadString('\n'); got != reply+"\r\n" {
			t.Fatalf("%s = %q, %v; want %q", command, got, err, reply)
		}
	}
	ask(Redis(t), "PING", "+PONG")
	s := Own(t, StartRedis, Options{Durable: true})
	ask(s.Addr, "INCR n", ":1")
	Require(t, s.Kill())
	Require(t, s.Start())
	ask(s.Addr, "INCR n", ":2")
}

func TestChromium(t *testing.T) {
	t.Parallel()
	v, err := describe(Chromium(t))
	if !strings.Contains(v.text, "Chrom") {
		t.Errorf("version = %q, %v", v.text, err)
	}
}

// verdict records how Require ends a test.
type verdict struct {
	testing.TB
	said string
}

func (v *verdict) Skip(args ...any)  { v.said = "skip: " + fmt.Sprint(args...); runtime.Goexit() }
func (v *verdict) Fatal(args ...any) { v.said = "fail: " + fmt.Sprint(args...); runtime.Goexit() }

func TestMissingProgramSkipsExceptInCI(t *testing.T) {
	_, missing := find(MissingError{"no-such-server", "deb", "formula"})
	const advice = "no-such-server is not installed: apt-get install deb, or brew install formula"
	for _, c := range []struct {
		ci   string
		err  error
		want string
	}{
		{"", missing, "skip: " + advice},
		{"true", missing, "fail: " + advice},
		{"", errors.New("disk full"), "fail: disk full"},
		{"true", nil, ""},
	} {
		t.Setenv("CI", c.ci)
		v, done := &verdict{TB: t}, make(chan struct{})
		go func() {
			defer close(done)
			Require(v, c.err)
		}()
		if <-done; v.said != c.want {
			t.Errorf("CI=%q, %v: got %q, want %q", c.ci, c.err, v.said, c.want)
		}
	}
}
