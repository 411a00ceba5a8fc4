package testenv

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"strings"
	"testing"
	"time"
)

// proxied makes a table n, with a direct pool and a connection through a proxy.
func proxied(t *testing.T, url string) (*Proxy, *sql.DB, *sql.Conn) {
	t.Helper()
	direct := SQL(t, url)
	execute(t, direct, "CREATE TABLE n (n int)")
	p := NewProxy(t, url)
	return p, direct, connect(t, p)
}

func connect(t *testing.T, p *Proxy) *sql.Conn {
	t.Helper()
	conn, err := SQL(t, p.URL()).Conn(t.Context())
	Require(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

// insert is a prepared statement whose argument travels as plain bytes.
func insert(p *Proxy) string {
	if p.upstream.Scheme == "postgres" {
		return "INSERT INTO n VALUES (length($1::text))"
	}
	return "INSERT INTO n VALUES (length(?))"
}

func containing(text string) func([]byte) bool {
	return func(message []byte) bool { return bytes.Contains(bytes.ToLower(message), []byte(text)) }
}

func TestProxyCutsAroundAMessage(t *testing.T) {
	eachDatabase(t, func(t *testing.T, newURL func(testing.TB) string) {
		p, direct, _ := proxied(t, newURL(t))
		commit := func(conn *sql.Conn) error {
			tx, err := conn.BeginTx(t.Context(), nil)
			Require(t, err)
			_, err = tx.Exec("INSERT INTO n VALUES (1)")
			Require(t, err)
			return tx.Commit()
		}
		large := func(conn *sql.Conn) error {
			_, err := conn.ExecContext(t.Context(), insert(p), strings.Repeat("x", 1<<20)+"marker")
			return err
		}
		for _, c := range []struct {
			cut   func(func([]byte) bool)
			match string
			write func(*sql.Conn) error
			rows  string
		}{
			{p.CutBefore, "commit", commit, "0"},
			{p.CutAfter, "commit", commit, "1"},
			{p.CutBefore, "marker", large, "1"},
			{p.CutAfter, "marker", large, "2"},
		} {
			conn := connect(t, p)
			c.cut(containing(c.match))
			if c.write(conn) == nil {
				t.Errorf("a cut at %q went unnoticed", c.match)
			}
			c.cut(nil)
			want(t, direct, "SELECT count(*) FROM n", c.rows)
		}
		Require(t, commit(connect(t, p)))
	})
}

func TestProxyCountsMessages(t *testing.T) {
	eachDatabase(t, func(t *testing.T, newURL func(testing.TB) string) {
		// Without sslmode=disable, a PostgreSQL client opens by asking for TLS.
		p, _, conn := proxied(t, strings.TrimSuffix(newURL(t), "?sslmode=disable"))
		stmt, err := conn.PrepareContext(t.Context(), insert(p))
		Require(t, err)
		defer stmt.Close()
		before := p.Messages()
		for _, size := range []int{1, 1 << 20, 1} {
			_, err := stmt.Exec(strings.Repeat("x", size))
			Require(t, err)
		}
		if got := p.Messages() - before; got != 3 {
			t.Errorf("3 statements counted as %d messages", got)
		}
	})
}

func TestProxyRefusesAndCuts(t *testing.T) {
	eachDatabase(t, func(t *testing.T, newURL func(testing.TB) string) {
		p, _, conn := proxied(t, newURL(t))
		p.Refuse(true)
		if SQL(t, p.URL()).Ping() == nil {
			t.Error("a new connection was not refused")
		}
		Require(t, conn.PingContext(t.Context()))
		p.Cut()
		if conn.PingContext(t.Context()) == nil {
			t.Error("a connection survived Cut")
		}
		p.Refuse(false)
		Require(t, SQL(t, p.URL()).Ping())
	})
}

func TestProxyStalls(t *testing.T) {
	eachDatabase(t, func(t *testing.T, newURL func(testing.TB) string) {
		p, direct, conn := proxied(t, newURL(t))
		done := make(chan error, 1)
		write := func() {
			_, err := conn.ExecContext(t.Context(), "INSERT INTO n VALUES (1)")
			done <- err
		}
		wantHeld := func() {
			t.Helper()
			ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
			defer cancel()
			if err := SQL(t, p.URL()).PingContext(ctx); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("a new connection in a stall: %v; want a timeout", err)
			}
			if len(done) > 0 {
				t.Fatalf("a write returned in a stall: %v", <-done)
			}
		}

		p.Stall(true)
		go write()
		wantHeld()
		want(t, direct, "SELECT count(*) FROM n", "0")
		p.Stall(false)
		Require(t, <-done)

		// A stall that starts as the message passes holds only the reply.
		p.CutBefore(func(message []byte) bool {
			if containing("insert")(message) {
				p.Stall(true)
			}
			return false
		})
		go write()
		Eventually(t, "the second row", func() bool {
			var rows int
			return direct.QueryRow("SELECT count(*) FROM n").Scan(&rows) == nil && rows == 2
		})
		wantHeld()
		p.Cut()
		if <-done == nil {
			t.Error("Cut delivered a stalled reply")
		}
	})
}
