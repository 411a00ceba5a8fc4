//go:build unix

package chaos

import (
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/testenv"
)

// One death, and so one wait for a lease, serves all kinds of job.
func TestKilledNode(t *testing.T) {
	each(t, stores, func(t *testing.T, c *cluster) {
		a := c.start("a")
		atMostOnce := call.Job("at-most-once", belfry.Now, order{Hang: true})
		atMostOnce.AtMostOnce = true
		c.put(atMostOnce, call.Job("timer", belfry.Now, order{Hang: true}), call.Job("chain", belfry.Delay(200*time.Millisecond), order{Hang: true}))
		testenv.Eventually(t, "three runs begin", func() bool { return len(a.said(began)) == 3 })
		b := c.start("b")
		// The run under way keeps its arguments; those after it do not hang.
		c.must(c.client().Update(t.Context(), "chain", func(j *belfry.Job) error { j.Args = nil; return nil }))
		gate := t.TempDir() + "/never"
		shards := call.Job("shards", belfry.Now, order{Gate: gate})
		shards.Shards = 4
		c.put(shards)
		testenv.Eventually(t, "each node has two shards", func() bool { return len(a.said(began)) == 5 && len(b.said(began)) == 2 })
		a.kill()

		t.Run("a timer runs again with the same key", func(t *testing.T) {
			runs := c.succeeds("timer", 1)
			if wantStates(t, runs, "lost a", "succeeded b"); runs[0].Key != runs[len(runs)-1].Key {
				t.Errorf("the keys differ: %+v", runs)
			}
		})
		t.Run("a fixed-delay chain goes on", func(t *testing.T) {
			wantStates(t, c.succeeds("chain", 3), "lost a", "succeeded b", "succeeded b", "succeeded b")
		})
		t.Run("its shards move", func(t *testing.T) {
			held := count(a.events(func(e event) bool { return e.Job == "shards" }), func(e event) int { return e.Shard })
			for _, r := range c.succeeds("shards", 2) {
				if held[r.Shard] != 1 || (r.State == belfry.RunSucceeded) != (r.Node == "b") {
					t.Errorf("node a had shards %v, and history has %+v", held, r)
				}
			}
		})
		t.Run("at most once is recorded as lost", func(t *testing.T) {
			runs := c.runs(belfry.RunFilter{Job: atMostOnce.ID})
			if wantStates(t, runs, "lost a"); len(runs) != 1 || !runs[0].Retry.IsZero() {
				t.Errorf("want one final entry, got %+v", runs)
			}
			if again := b.events(func(e event) bool { return e.Job == atMostOnce.ID }); len(again) > 0 {
				t.Errorf("it ran again: %+v", again)
			}
		})
	})
}

func TestLoneNodeTakesItsRunsBackAtOnce(t *testing.T) {
	each(t, stores, func(t *testing.T, c *cluster) {
		var l ledger
		first := c.start("a")
		c.timer(&l, book, "timer", order{Hang: true})
		c.hear(first, began)
		first.kill()

		second := c.start("a")
		wantStates(t, c.succeeds("timer", 1), "lost a", "succeeded a")
		if c.verify(&l); len(second.said("stopped renewing")) > 0 {
			t.Error("it waited for its old lease to run out")
		}
	})
}

// The process that is killed is also the one that acknowledges.
func TestKillAtRandomMomentsLosesNoTimer(t *testing.T) {
	each(t, []database{onSQLite}, func(t *testing.T, c *cluster) {
		rng := rand.New(rand.NewPCG(*stormSeed, 0))
		owed := map[string]bool{}
		for life := range sized(8, 100) {
			p := c.startAll(settings{Name: "a" + strconv.Itoa(life), Puts: true})[0]
			c.hear(p, acknowledged)
			time.Sleep(time.Duration(rng.IntN(400)) * time.Millisecond)
			p.kill()
			for _, e := range p.said(acknowledged) {
				owed[e.Job] = true
			}
		}
		total := len(owed)
		c.start("last")
		testenv.Eventually(t, "no timer is left", func() bool { return c.number("SELECT COUNT(*) FROM belfry_jobs") == 0 })
		for _, r := range c.verify(new(ledger)).history {
			if r.State == belfry.RunSucceeded {
				delete(owed, r.Job)
			}
		}
		if len(owed) > 0 {
			t.Errorf("%d of %d acknowledged timers never ran: %v", len(owed), total, owed)
		}
	})
}

// On a server the frozen run holds a lock that its rerun needs. On SQLite it has
// no transaction, as that would hold up the takeover too.
func TestFrozenPastItsLeaseThenThawed(t *testing.T) {
	each(t, append(stores[:len(stores):len(stores)], onPgBouncer), func(t *testing.T, c *cluster) {
		var l ledger
		task, balance := settle, 1
		if c.local() {
			task, balance = call, 0
		}
		a := c.start("a")
		c.timer(&l, task, "timer", order{Hang: true})
		c.hear(a, began)
		c.start("b")
		c.freeze(a)
		c.succeeds("timer", 1)
		a.thaw()
		c.hear(a, cancelled)

		again := call.Job("again", belfry.Now, order{})
		again.RunOn = []string{"a"}
		c.put(again)
		wantStates(t, c.succeeds("again", 1), "succeeded a")
		c.verify(&l)
		wantStates(t, c.runs(belfry.RunFilter{}), "lost a", "succeeded b", "succeeded a")
		if got := c.number("SELECT balance FROM account"); got != balance {
			t.Errorf("the balance is %d, want %d", got, balance)
		}
	})
}

func TestFrozenInsideItsOwnTransaction(t *testing.T) {
	t.Parallel()
	for name, statement := range map[string]string{"claiming": "UPDATE belfry_jobs", "recording": "INSERT INTO belfry_runs"} {
		t.Run(name, func(t *testing.T) {
			each(t, servers, func(t *testing.T, c *cluster) {
				var (
					l      ledger
					frozen atomic.Bool
				)
				a, proxy := c.startBehindProxy("a")
				reached := inTurn(new(atomic.Bool), mentions(statement))
				proxy.CutBefore(func(message []byte) bool {
					if reached(message) {
						a.freeze()
						time.Sleep(100 * time.Millisecond) // a signal takes a moment to reach every thread
						frozen.Store(true)
					}
					return false
				})
				c.timer(&l, book, "held", order{})
				testenv.Eventually(t, "the node freezes with the row locked", frozen.Load)

				c.start("b")
				c.timer(&l, book, "other", order{})
				wantStates(t, c.succeeds("other", 1), "succeeded b")
				runs := c.succeeds("held", 1)
				wantStates(t, runs[len(runs)-1:], "succeeded b")
				a.thaw()
				c.verify(&l)
			})
		})
	}
}

func TestNodeThatCannotRenewCancelsBeforeAnotherStarts(t *testing.T) {
	each(t, servers, func(t *testing.T, c *cluster) {
		a, proxy := c.startBehindProxy("a")
		c.put(call.Job("timer", belfry.Now, order{Hang: true}))
		c.hear(a, began)
		b := c.start("b")
		proxy.Stall(true)
		if rerun, gaveUp := c.hear(b, began), c.hear(a, cancelled); !gaveUp.Time.Before(rerun.Time) {
			t.Errorf("node a cancelled its run %v after node b began it", gaveUp.Time.Sub(rerun.Time))
		}
		proxy.Stall(false)
		c.hear(a, "joins anew")
		wantStates(t, c.succeeds("timer", 1), "lost a", "succeeded b")
	})
}

// One process's tasks hold SQLite's write lock nearly all the time, while another has a long run.
func TestABusyNeighbourOnSQLiteCausesNoFalseDeath(t *testing.T) {
	each(t, []database{onSQLite}, func(t *testing.T, c *cluster) {
		a, b := c.start("a"), c.start("b")
		long := call.Job("long", belfry.Now, order{Hang: true})
		long.RunOn = []string{b.Name}
		c.put(long)
		c.hear(b, began)
		busy := book.Job("busy", belfry.Now, order{Takes: 3 * time.Second})
		busy.RunOn, busy.Shards = []string{a.Name}, 6
		c.put(busy)
		c.succeeds(busy.ID, busy.Shards)
		if said := a.said("stopped renewing"); len(said) > 0 {
			t.Errorf("node b was taken for dead: %+v", said)
		}
	})
}
