package storetest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry"
)

// Exercise uses most of a store's statements, with awkward text, and wants no complaint from it.
func Exercise(t *testing.T, store *belfry.Store) {
	ctx, n := t.Context(), NewNode(t, store)
	if _, err := store.DB().Exec("SELECT n FROM orders"); err != nil { // a DBA may have made it
		Exec(t, store.DB(), Orders)
	}
	defer n.Start()()

	const text = `it's "北京" 🔔 é \ \' ? $1 %_ {a,b} NULL`
	ids := []string{text, "job", "Job", "job ", "jöb", "NULL"}
	for _, id := range ids {
		Must(t, n.Put(belfry.WithActor(ctx, text), Echo.Job(id, belfry.Manual, "old")))
		Must(t, n.Put(ctx, Echo.Job(id, belfry.Manual, id)))
		Must(t, n.RunNow(ctx, id))
	}
	for _, id := range ids {
		n.Echoes(id, id)
	}
	if found := All(t, n.Jobs(ctx, belfry.JobFilter{Search: `"北京"`})); len(found) != 1 || found[0].ID != text {
		t.Errorf("the search found %+v", found)
	}
	if changes := All(t, n.Changes(ctx, belfry.ChangeFilter{Job: text})); len(changes) != 1 || changes[0].Actor != text {
		t.Errorf("the audit trail has %+v", changes)
	}
	if err := n.Add(ctx, Echo.Job("job", belfry.Now, "")); !errors.Is(err, belfry.ErrExists) {
		t.Errorf("Add of an id in use: %v", err)
	}
	if outcome, err := n.Cancel(ctx, "job "); outcome != belfry.Removed {
		t.Errorf("Cancel: %q, %v", outcome, err)
	}
	Must(t, n.PauseTask(ctx, book.Name()))
	jobs := []belfry.Job{book.Job("undone", belfry.Now, -1), book.Job("shards", belfry.Now, 1)}
	jobs[1].Shards = 4
	for i := range 20 {
		jobs = append(jobs, book.Job(fmt.Sprint("order-", i), belfry.Now, 1))
	}
	Must(t, n.Put(ctx, jobs...))
	Must(t, n.Update(ctx, "order-0", func(j *belfry.Job) error { j.Args = []byte("100"); return nil }))
	Must(t, n.ResumeTask(ctx, book.Name()))
	n.Await(24, belfry.RunFilter{Task: book.Name(), State: belfry.RunSucceeded})
	n.Await(1, belfry.RunFilter{Trouble: true})
	if sum := Value[int](t, store.DB(), "SELECT SUM(n) FROM orders"); sum != 123 {
		t.Errorf("the orders add up to %d, want 123", sum)
	}
	if log := n.Log(); strings.Count(log, "\n") != 1 || !strings.Contains(log, "changed its mind") {
		t.Errorf("want one failed run in the log, got:\n%s", log)
	}
}

// SessionsAreLeftAlone exercises a store that open makes on db, and then wants
// query to give the same on each of the pool's connections as it did before.
func SessionsAreLeftAlone(t *testing.T, db *sql.DB, open func(context.Context, *sql.DB) (*belfry.Store, error), query string) {
	db.SetMaxIdleConns(50)
	before := Value[string](t, db, query)
	store := Opened(open(t.Context(), db))(t)
	Exercise(t, store)
	Must(t, store.Close())
	if stats := db.Stats(); stats.InUse != 0 || stats.Idle == 0 {
		t.Errorf("after Close, %d connections are in use and %d idle", stats.InUse, stats.Idle)
	}
	for range db.Stats().Idle {
		conn, err := db.Conn(t.Context())
		Must(t, err)
		defer conn.Close() // not before the others have been drawn
		var after string
		if Must(t, conn.QueryRowContext(t.Context(), query).Scan(&after)); after != before {
			t.Errorf("a session went from %q to %q", before, after)
		}
	}
}

// Transaction runs fn in a transaction, which it commits if fn returns nil.
type Transaction func(fn func(tx any, exec func(statement string) error) error) error

// SQL returns the transactions of database/sql.
func SQL(db *sql.DB) Transaction {
	return func(fn func(any, func(string) error) error) error {
		tx, err := db.Begin()
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		if err := fn(tx, func(statement string) error { _, err := tx.Exec(statement); return err }); err != nil {
			return err
		}
		return tx.Commit()
	}
}

// CommitAndRollBack wants verbs to share the fate of the caller's own writes.
func CommitAndRollBack(t *testing.T, store *belfry.Store, transact Transaction) {
	ctx, n := t.Context(), NewNode(t, store)
	Exec(t, store.DB(), Orders)
	n.Start()
	later := belfry.After(time.Hour)
	Must(t, n.Put(ctx, Echo.Job("edit", later, "old"), Echo.Job("cancel", later, "old")))
	order := func(ending error) error {
		return transact(func(tx any, exec func(string) error) error {
			in := n.In(tx)
			if err := in.Add(ctx, Echo.Job("edit", later, "")); !errors.Is(err, belfry.ErrExists) {
				t.Errorf("Add of an id in use: %v", err)
			}
			_, err := in.Cancel(ctx, "cancel")
			Must(t, errors.Join(err,
				exec("INSERT INTO orders VALUES (1)"),
				in.Put(ctx, Echo.Job("put", belfry.At(time.Now()), "new")),
				in.Update(ctx, "edit", func(j *belfry.Job) error { *j = Echo.Job("edit", belfry.Now, "new"); return nil })))
			return ending
		})
	}
	state := func() string {
		text := fmt.Sprint(Value[int](t, store.DB(), "SELECT COUNT(*) FROM orders"), " orders")
		for _, j := range All(t, n.Jobs(ctx, belfry.JobFilter{})) {
			text += fmt.Sprintf(", %s %s", j.ID, j.Args)
		}
		return fmt.Sprint(text, ", ", len(All(t, n.Runs(ctx, belfry.RunFilter{}))), " runs")
	}

	Refused(t, order(errors.New("out of stock")), "out of stock")
	if got := state(); got != `0 orders, cancel "old", edit "old", 0 runs` {
		t.Errorf("after a rollback: %s", got)
	}
	Must(t, order(nil))
	n.Echoes("put", "new")
	n.Echoes("edit", "new")
	if got := state(); got != "1 orders, 2 runs" {
		t.Errorf("after a commit: %s", got)
	}
}

// HeldRowDelaysNoOther wants all else to go on while a caller's transaction holds
// a due job, a running job and a new one.
func HeldRowDelaysNoOther(t *testing.T, store *belfry.Store) {
	ctx, n := t.Context(), NewNode(t, store)
	began, finish := make(chan struct{}), make(chan struct{})
	wait := belfry.NewTask[struct{}]("wait")
	wait.Handle(n.Scheduler, func(context.Context, *belfry.Run[struct{}]) error { close(began); <-finish; return nil })
	Must(t, n.PauseTask(ctx, Echo.Name()))
	Must(t, n.Put(ctx, Echo.Job("m-due", belfry.Now, "old"), wait.Job("m-running", belfry.Every(time.Hour), struct{}{})))
	n.Start()
	<-began

	queued := make(chan error, 1)
	Must(t, SQL(store.DB())(func(tx any, _ func(string) error) error {
		in := n.In(tx)
		Must(t, errors.Join(in.Pause(ctx, "m-running"), in.Put(ctx, Echo.Job("m-due", belfry.Now, "held"), Echo.Job("m-new", belfry.Now, "held"))))
		close(finish)
		Must(t, n.ResumeTask(ctx, Echo.Name()))
		go func() { queued <- n.Put(ctx, Echo.Job("m-due", belfry.Manual, "queued")) }()
		for _, id := range []string{"a", "m-e", "m-n", "m-o", "z"} {
			Must(t, n.Put(ctx, Echo.Job(id, belfry.Now, id)))
			n.Echoes(id, id)
		}
		// A refused batch deletes most of the table's rows, which tempts a planner to scan it.
		batch := []belfry.Job{Echo.Job("a", belfry.Now, "again")}
		for i := range 20 {
			batch = append(batch, Echo.Job(fmt.Sprint("b", i), belfry.Now, ""))
		}
		if err := n.Add(ctx, batch...); !errors.Is(err, belfry.ErrExists) {
			t.Errorf("Add of an id that has run: %v", err)
		}
		if ran := All(t, n.Runs(ctx, belfry.RunFilter{State: belfry.RunSucceeded})); len(ran) != 5 || len(queued) > 0 {
			t.Errorf("something got past the open transaction: %d puts, runs %+v", len(queued), ran)
		}
		return nil
	}))
	Must(t, <-queued)
	n.Echoes("m-new", "held")
	n.Await(1, belfry.RunFilter{Job: "m-running", State: belfry.RunSucceeded})
	if job, err := n.Get(ctx, "m-running"); !job.Paused || n.Log() != "" {
		t.Errorf("the job is %+v (%v), and the node logged %q", job, err, n.Log())
	}
}

// CallersDoNotDeadlock has open transactions, each with a snapshot, miss a job and
// then put it. Under repeatable read, locks on the gap would stop them all.
func CallersDoNotDeadlock(t *testing.T, store *belfry.Store) {
	ctx, n := t.Context(), NewNode(t, store)
	n.Start()
	ids := []string{"a", "b", "c"}
	txs := make([]*sql.Tx, len(ids))
	for i, id := range ids {
		tx, err := store.DB().BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
		Must(t, err)
		defer func() { _ = tx.Rollback() }()
		Must(t, tx.QueryRow("SELECT COUNT(*) FROM belfry_jobs").Scan(new(int)))
		txs[i] = tx
		_, err = n.In(tx).Cancel(ctx, id)
		for _, err := range []error{err, n.In(tx).Update(ctx, id, func(*belfry.Job) error { return nil })} {
			if !errors.Is(err, belfry.ErrNotFound) {
				t.Fatalf("a verb on a missing job: %v", err)
			}
		}
	}
	// Nothing below can finish while it waits for one of these transactions.
	bounded, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	for i, id := range ids {
		Must(t, n.In(txs[i]).Put(bounded, Echo.Job(id, belfry.At(time.Now()), id)))
	}
	Must(t, n.Put(bounded, Echo.Job("bystander", belfry.Now, "x")))
	n.Echoes("bystander", "x")
	for i, id := range ids {
		Must(t, txs[i].Commit())
		n.Echoes(id, id)
	}
}

// NewerSchemaIsRefused wants open to fail on a later release's tables, and to make none of its own.
func NewerSchemaIsRefused(t *testing.T, db *sql.DB, open func() (*belfry.Store, error)) {
	Exec(t, db, "CREATE TABLE belfry_schema (version INT PRIMARY KEY)", "INSERT INTO belfry_schema VALUES (99)")
	_, err := open()
	Refused(t, err, "version 99", "upgrade")
	if _, err := db.Exec("SELECT 1 FROM belfry_jobs"); err == nil || Value[int](t, db, "SELECT COUNT(*) FROM belfry_schema") != 1 {
		t.Error("the database was changed")
	}
}

// Passwords are awkward in a URL.
var Passwords = []string{`p@ss:w/rd`, `a#b?c=d&e`, `50% off`, `密码 [x] (y)`, `at@host/db`, `12/34`}

// NoLeak wants an error that shows no password.
func NoLeak(t *testing.T, err error, password string) {
	t.Helper()
	if err == nil || strings.Contains(err.Error(), password) {
		t.Errorf("want an error without %q, got %v", password, err)
	}
}

// TaskEndsItsOwnTransaction wants a task that commits by itself to be told so, and not to be run again.
func TaskEndsItsOwnTransaction(t *testing.T, store *belfry.Store) {
	Exec(t, store.DB(), Orders)
	n, eager := NewNode(t, store), belfry.NewTask[int]("eager")
	eager.HandleTx(n.Scheduler, func(ctx context.Context, tx *sql.Tx, _ *belfry.Run[int]) error {
		_, err := tx.ExecContext(ctx, "INSERT INTO orders VALUES (1)")
		return errors.Join(err, tx.Commit())
	})
	defer n.Start()()
	Must(t, n.Put(t.Context(), eager.Job("job", belfry.Now, 0)))
	if run := n.Await(1, belfry.RunFilter{Trouble: true})[0]; !run.Retry.IsZero() || !strings.Contains(run.Error, "leave commit and rollback to the scheduler") {
		t.Errorf("want a final failure that names the mistake, got %+v", run)
	}
}
