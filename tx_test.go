package belfry_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry"
)

// ledger returns a node whose probe is transactional: it adds a row to a table, and then does as its argument says.
func (w *world) ledger(cfg belfry.Config) *node {
	w.Helper()
	n := w.client(cfg)
	_, err := n.store.DB().Exec("CREATE TABLE IF NOT EXISTS ledger (attempt INTEGER)")
	w.ok(err)
	probe.HandleTx(n.Scheduler, func(ctx context.Context, tx *sql.Tx, r *belfry.Run[string]) error {
		if _, err := tx.ExecContext(ctx, fmt.Sprintf("INSERT INTO ledger VALUES (%d)", r.Attempt)); err != nil {
			return err
		}
		switch r.Args {
		case "panic":
			panic("oh no")
		case "chain":
			return n.In(tx).Put(ctx, job("follow-up", belfry.Now, "ok"))
		case "forget In":
			return n.Put(ctx, job("follow-up", belfry.Now, "ok"))
		case "cancel itself":
			_, err := n.In(tx).Cancel(ctx, r.JobID)
			return err
		}
		return w.handler(n.name)(ctx, r)
	})
	return n
}

// wantLedger wants so many rows, written by attempts that add up to sum.
func (n *node) wantLedger(rows, sum int) {
	n.w.Helper()
	got := make([]int, 2)
	n.w.ok(n.store.DB().QueryRow("SELECT COUNT(*), COALESCE(SUM(attempt), 0) FROM ledger").Scan(&got[0], &got[1]))
	n.w.equal("the ledger's rows and sum", got, []int{rows, sum})
}

func (n *node) begin() *sql.Tx {
	n.w.Helper()
	tx, err := n.store.DB().BeginTx(n.w.ctx, nil)
	n.w.ok(err)
	return tx
}

func TestVerbsCommitAndRollBackWithTheCallersTransaction(t *testing.T) {
	on(t, databases, func(w *world) {
		n := w.start(job("declared", "@yearly", "ok"))
		n.put(job("edited", "@yearly", "ok"), job("cancelled", "@yearly", "ok"), job("paused", "@yearly", "ok"),
			job("resumed", "@yearly", "ok", `"paused": true`), job("asked", belfry.Manual, "ok"))
		w.ok(n.Pause(w.ctx, "declared"))
		snapshot := func() string {
			return join(collect(w, n.Jobs(w.ctx, belfry.JobFilter{})), func(j belfry.JobInfo) any { return j.ID + ":" + j.State + j.Description })
		}
		write := func() *sql.Tx {
			tx := n.begin()
			in := n.In(tx)
			// A refusal leaves the transaction usable, and nothing of its batch behind.
			w.is(in.Add(w.ctx, job("never", belfry.Now, "ok"), job("paused", belfry.Now, "ok")), belfry.ErrExists)
			_, err := in.Cancel(w.ctx, "cancelled")
			w.ok(errors.Join(err,
				in.Put(w.ctx, job("put", belfry.Now, "ok")), in.Add(w.ctx, job("added", "@yearly", "ok")),
				in.Update(w.ctx, "edited", func(j *belfry.Job) error { j.Description = "!"; return nil }),
				in.Pause(w.ctx, "paused"), in.Resume(w.ctx, "resumed"), in.RunNow(w.ctx, "asked"), in.Stop(w.ctx, "edited"),
				in.Reset(w.ctx, "declared"), in.PauseTask(w.ctx, "other"), in.ResumeTask(w.ctx, "other")))
			return tx
		}
		before := snapshot()
		w.ok(write().Rollback())
		n.quiet()
		w.equal("after a rollback", snapshot(), before)

		w.ok(write().Commit())
		w.equal("runs", sorted(w.take(2), func(c *call) any { return c.JobID }), "asked put")
		w.await("after a commit", func() any { return snapshot() },
			"added:scheduled asked:idle declared:scheduled edited:scheduled! paused:paused resumed:scheduled")
	})
}

func TestARowThatACallerHoldsDelaysNoOther(t *testing.T) {
	on(t, servers, func(w *world) {
		n := w.start()
		n.put(job("held", "@every 1h", "hold"))
		c := w.next()
		tx := n.begin()
		w.ok(n.In(tx).Pause(w.ctx, "held"))
		c.end(nil)
		n.flush()
		w.ok(tx.Commit())
		n.wantHistory("held", "succeeded")
		n.wantState("held", "paused")
	})
}

func TestATransactionalTaskCommitsOnce(t *testing.T) {
	on(t, databases, func(w *world) {
		n := w.ledger(belfry.Config{}).run()
		n.put(job("retried", belfry.Now, "hold"))
		w.next().end(belfry.RetryAfter(0, errBoom))
		w.next().end(nil)
		n.wantHistory("retried", "failed succeeded")
		n.wantLedger(1, 2)

		n.put(job("panics", belfry.Now, "panic", `"attempts": 1`))
		n.wantHistory("panics", "failed")
		n.put(job("cancelled", belfry.Now, "hold"))
		w.next()
		n.cancel("cancelled", belfry.Interrupted) // on SQLite, while the task holds the one write lock
		n.wantHistory("cancelled", "interrupted")
		n.wantLedger(1, 2)
	})
}

func TestATaskThatIgnoresARollbackDoesNotSucceed(t *testing.T) {
	on(t, []string{"sqlite", "mysql"}, func(w *world) {
		n, careless := w.client(belfry.Config{}), belfry.NewTask[string]("careless")
		_, err := n.store.DB().Exec("CREATE TABLE seats (n INTEGER PRIMARY KEY)")
		w.ok(err)
		careless.HandleTx(n.Scheduler, func(_ context.Context, tx *sql.Tx, _ *belfry.Run[string]) error {
			if _, err := tx.Exec("INSERT INTO seats VALUES (0)"); err != nil {
				return err
			}
			if w.kind == "sqlite" {
				_, _ = tx.Exec("INSERT OR ROLLBACK INTO seats VALUES (0)")
				return nil
			}
			// Of two transactions in a deadlock, the one that has written less is rolled back.
			rival := n.begin()
			_, err := rival.Exec("INSERT INTO seats VALUES (1), (2), (3), (4), (5), (6), (7), (8), (9)")
			var wg sync.WaitGroup
			wg.Go(func() { _, _ = rival.Exec("INSERT INTO seats VALUES (0)") })
			_, _ = tx.Exec("INSERT INTO seats VALUES (1)")
			wg.Wait()
			return errors.Join(err, rival.Rollback())
		})
		n.run().put(careless.Job("j", belfry.Now, ""))
		run := n.wantHistory("j", "failed")[0]
		w.contains(run.Error, "return every error")
		w.equal("is final", run.Retry.IsZero(), true)
	})
}

func TestVerbsInsideATransactionalTask(t *testing.T) {
	on(t, databases, func(w *world) {
		n := w.ledger(belfry.Config{}).run()
		n.put(job("wrong", belfry.Now, "forget In", `"attempts": 1`))
		w.contains(n.wantHistory("wrong", "failed")[0].Error, "s.In(tx)")
		n.put(job("right", belfry.Now, "chain"))
		n.wantHistory("follow-up", "succeeded")
		n.put(job("last", "@delay 1ms", "cancel itself"))
		n.wantState("last", "gone")
		n.wantHistory("last", "succeeded")
		n.wantLedger(3, 3)
	})
}

func TestMisuseFailsLoudly(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.node(belfry.Config{})
		panicOf := func(fn func()) (text string) {
			defer func() { text = fmt.Sprint(recover()) }()
			fn()
			return ""
		}
		w.contains(panicOf(func() { probe.Handle(n.Scheduler, w.handler("a")) }), "already has a handler")
		w.contains(panicOf(func() { belfry.NewTask[string]("").Handle(n.Scheduler, w.handler("a")) }), "task: is required")
		if w.kind == "memory" {
			w.contains(panicOf(func() { belfry.NewTask[string]("tx").HandleTx(n.Scheduler, nil) }), "needs a database")
		}
		for _, notTx := range []any{nil, (*sql.Tx)(nil), n.store.DB(), "tx"} {
			w.contains(fmt.Sprint(n.In(notTx).Put(w.ctx, job("j", belfry.Now, "ok"))), "transaction")
		}
		ended, cancel := context.WithCancel(w.ctx)
		cancel()
		w.is(n.Put(ended, job("j", belfry.Now, "ok")), context.Canceled)
		w.equal("jobs", n.ids(belfry.JobFilter{}), "")
	})
}

func TestHoldingSQLitesWriteLockPastTheLeaseIsNoDeath(t *testing.T) {
	on(t, inSQLite, func(w *world) {
		a := w.ledger(belfry.Config{Node: "a"}).run()
		b := w.ledger(belfry.Config{Node: "b", Store: a.store}).run()
		a.put(job("j", belfry.Now, "sleep 25s"))
		w.until(45 * time.Second)
		a.wantHistory("j", "succeeded")
		b.wantLedger(1, 1)
		w.equal("nodes", b.nodes(), "a:active b:active")
	})
}

func TestATransactionalTaskOnSQLiteHasATimeout(t *testing.T) {
	on(t, inSQLite, func(w *world) {
		n := w.ledger(belfry.Config{}).run()
		n.put(job("j", belfry.Now, "hold", `"attempts": 1`))
		w.until(30 * time.Second)
		w.contains(n.wantHistory("j", "failed")[0].Error, "timed out after 30s")
		n.wantLedger(0, 0)
	})
}
