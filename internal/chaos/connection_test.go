//go:build unix

package chaos

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/testenv"
)

func isCommit(message []byte) bool {
	return bytes.HasSuffix(bytes.TrimRight(bytes.ToUpper(message), "\x00"), []byte("COMMIT"))
}

func mentions(text string) func([]byte) bool {
	return func(message []byte) bool { return bytes.Contains(message, []byte(text)) }
}

// inTurn accepts one message: the first for the last test, after one for each test before it.
func inTurn(fired *atomic.Bool, tests ...func([]byte) bool) func([]byte) bool {
	return func(message []byte) bool {
		if len(tests) == 0 || !tests[0](message) {
			return false
		}
		tests = tests[1:]
		fired.Store(len(tests) == 0)
		return len(tests) == 0
	}
}

// timer puts a job that is due now, and expects it to take effect once.
func (c *cluster) timer(l *ledger, task *belfry.Task[order], id string, o order) {
	due := c.now()
	c.put(task.Job(id, belfry.At(due), o))
	if task != call {
		l.promise(id, o.Value, promise{due, 1, 1})
	}
}

func TestConnectionCutAroundATransactionalCommit(t *testing.T) {
	each(t, servers, func(t *testing.T, c *cluster) {
		var l ledger
		_, proxy := c.startBehindProxy("a")
		booking := mentions("INSERT INTO effects")
		proxy.Follow("INSERT INTO effects")
		for _, tc := range []struct {
			name    string
			cut     func(func([]byte) bool)
			at      []func([]byte) bool
			history []string
		}{
			{"after-the-write", proxy.CutAfter, []func([]byte) bool{booking}, []string{"lost a", "succeeded a"}},
			{"commit-never-arrives", proxy.CutBefore, []func([]byte) bool{booking, isCommit}, []string{"lost a", "succeeded a"}},
			{"reply-to-commit-is-lost", proxy.CutAfter, []func([]byte) bool{booking, isCommit}, []string{"succeeded a"}},
		} {
			var fired atomic.Bool
			tc.cut(inTurn(&fired, tc.at...))
			c.timer(&l, book, tc.name, order{})
			wantStates(t, c.succeeds(tc.name, 1), tc.history...)
			c.idle()
			if !fired.Load() {
				t.Errorf("%s: nothing was cut", tc.name)
			}
		}
		c.timer(&l, book, "after-the-commit", order{})
		testenv.Eventually(t, "the commit", func() bool { return c.number("SELECT COUNT(*) FROM effects WHERE job = 'after-the-commit'") > 0 })
		proxy.Cut()
		c.idle()
		c.verify(&l)
	})
}

// idle waits until the nodes have recorded all that they had to.
func (c *cluster) idle() {
	id := fmt.Sprint("idle-", time.Now().UnixNano())
	c.put(call.Job(id, belfry.Now, order{}))
	c.succeeds(id, 1)
}

func TestEachStatementOfARunFailsInTurn(t *testing.T) {
	t.Parallel()
	for _, task := range []*belfry.Task[order]{book, call} {
		for _, lost := range []string{"statement", "reply"} {
			t.Run(task.Name()+" loses "+lost, func(t *testing.T) {
				each(t, servers, func(t *testing.T, c *cluster) { cutEachStatement(t, c, task, lost == "reply") })
			})
		}
	}
}

// cutEachStatement cuts the nth message of the nth run, until runs have no more.
func cutEachStatement(t *testing.T, c *cluster, task *belfry.Task[order], afterwards bool) {
	var l ledger
	_, proxy := c.startBehindProxy("a")
	cut := proxy.CutBefore
	if afterwards {
		cut = proxy.CutAfter
	}
	// Polls and renewals, which go on all the time, read belfry_docs.
	ofTheRun := func(message []byte) bool { return !mentions("belfry_docs")(message) && !mentions("-- ping")(message) }
	steps := []func([]byte) bool{mentions("READ COMMITTED")}
	for ; ; steps = append(steps, ofTheRun) {
		var fired atomic.Bool
		cut(inTurn(&fired, steps...))
		id := fmt.Sprint("cut-", len(steps))
		c.timer(&l, task, id, order{})
		if c.succeeds(id, 1); !fired.Load() {
			break
		}
	}
	if cut(nil); len(steps) < 8 {
		t.Errorf("a run took only %d messages, so the cuts missed it", len(steps))
	}
	c.verify(&l)
}

// SQLite has no connection to cut, so triggers make each write fail.
func TestEachWriteOfARunFailsInTurnOnSQLite(t *testing.T) {
	t.Parallel()
	for _, write := range []string{"UPDATE ON belfry_jobs", "INSERT ON effects", "DELETE ON belfry_jobs", "INSERT ON belfry_runs"} {
		t.Run(write, func(t *testing.T) {
			t.Parallel()
			var l ledger
			c := newCluster(t, onSQLite.shared(t))
			a := c.start("a")
			c.exec("CREATE TRIGGER fault BEFORE " + write + " BEGIN SELECT RAISE(FAIL, 'injected'); END")
			c.timer(&l, book, "booking", order{})
			c.timer(&l, call, "calling", order{})
			testenv.Eventually(t, "the write fails", func() bool {
				return len(a.events(func(e event) bool { return strings.Contains(e.Error, "injected") })) > 0
			})
			c.exec("DROP TRIGGER fault")
			c.succeeds("calling", 1)
			c.verify(&l)
		})
	}
}

func TestDatabaseOutage(t *testing.T) {
	eachDatabase(t, servers, func(t *testing.T, d database) {
		var l ledger
		c := ownCluster(t, d, testenv.Options{})
		nodes := c.startAll(settings{Name: "a"}, settings{Name: "b"})
		c.putRecurring(&l, l.recurring("tick", c.now().Add(time.Second), 500*time.Millisecond, 0))
		c.succeeds("tick", 1)
		due := c.now().Add(5 * time.Second)
		c.put(book.Job("meanwhile", belfry.At(due), order{}))
		l.promise("meanwhile", 0, promise{due, 1, 1})

		c.must(c.server.Kill())
		time.Sleep(sized(pastLease, 2*time.Minute))
		c.must(c.server.Start())

		for _, p := range nodes {
			c.hear(p, "works again")
			if lines := p.complaints(); len(lines) == 0 || len(lines) > 5 {
				t.Errorf("node %s complained %d times, want a few: %+v", p.Name, len(lines), lines)
			}
			if len(p.said("taken for dead")) > 0 {
				t.Errorf("node %s was taken for dead, though it was the database that was down", p.Name)
			}
		}
		c.verify(&l)
	})
}

// The pool is full of connections that will never answer, nor fail.
func TestConnectionsFallSilent(t *testing.T) {
	each(t, servers, func(t *testing.T, c *cluster) {
		var l ledger
		_, proxy := c.startBehindProxy("a")
		client := c.connect(proxy.URL())
		warm := book.Job("warm", belfry.Now, order{Takes: 300 * time.Millisecond})
		warm.Shards = 12
		c.must(client.Put(t.Context(), warm))
		c.succeeds(warm.ID, warm.Shards)
		proxy.Strand()

		c.timer(&l, book, "booking", order{})
		// As with any query, it is the caller's deadline that ends a wait on such a connection.
		testenv.Eventually(t, "a Put gets through", func() bool {
			ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
			defer cancel()
			return client.Put(ctx, call.Job("calling", belfry.Now, order{})) == nil
		})
		c.succeeds("booking", 1)
		c.succeeds("calling", 1)
		proxy.Cut() // or closing them would wait
		c.verify(&l)
	})
}

func TestBehindPgBouncer(t *testing.T) {
	each(t, []database{onPgBouncer}, func(t *testing.T, c *cluster) {
		nodes := c.startAll(settings{Name: "a"}, settings{Name: "b"}, settings{Name: "c"})
		l := &load{s: c.client()}
		c.put(l.standing(false)...)
		l.run(1, 20*time.Millisecond, func() bool { return l.timers.Load() >= 150 || l.unanswered.Load() > 0 })
		c.must(c.client().Resume(t.Context(), "paused"))

		// No notification gets through, so this takes a poll.
		job := call.Job("hangs", belfry.Now, order{Hang: true})
		job.RunOn = []string{"b"}
		c.put(job)
		testenv.Eventually(t, "the run begins", func() bool { return len(nodes[1].events(func(e event) bool { return e.Job == job.ID })) > 0 })
		_, err := c.client().Cancel(t.Context(), job.ID)
		c.must(err)
		c.hear(nodes[1], cancelled)

		c.verify(&l.ledger)
		for _, p := range nodes {
			if lines := p.complaints(); len(lines) > 0 {
				t.Errorf("node %s: %+v", p.Name, lines)
			}
		}
		if n := l.unanswered.Load() + l.doubtfulEdits.Load(); n > 0 {
			t.Errorf("%d calls failed", n)
		}
	})
}

// After a failover, connections made meanwhile may stay open to a server that only reads.
func TestSessionsThatRefuseWritesAreReplaced(t *testing.T) {
	each(t, []database{onPostgres}, func(t *testing.T, c *cluster) {
		a, proxy := c.startBehindProxy("a")
		client := c.connect(proxy.URL())
		put := func() error { return client.Put(t.Context(), call.Job("later", belfry.Manual, order{})) }
		c.db.SetMaxOpenConns(1) // this session stays as it is
		u, err := url.Parse(c.url)
		c.must(err)
		c.put(call.Job("timer", belfry.After(3*time.Second), order{}))
		c.exec("ALTER DATABASE " + u.Path[1:] + " SET default_transaction_read_only = on")
		proxy.Cut()
		c.hear(a, "the store is failing")
		if err := put(); !strings.Contains(fmt.Sprint(err), "read-only") {
			t.Fatalf("Put returned %v, want the server's refusal", err)
		}
		c.exec("ALTER DATABASE " + u.Path[1:] + " RESET default_transaction_read_only")
		c.succeeds("timer", 1)
		testenv.Eventually(t, "a process that is no node can write again", func() bool { return put() == nil })
	})
}
