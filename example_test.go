package belfry_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/sqlite"
)

// One function on one cron line.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	s, err := belfry.New(belfry.Config{})
	if err != nil {
		log.Fatal(err)
	}
	err = s.Func("greet", "* * * * * *", func(context.Context) error {
		fmt.Println("hello")
		stop() // once is enough for an example
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := s.Run(ctx); err != nil {
		log.Fatal(err)
	}
	// Output: hello
}

type SMS struct{ To, Text string }

// A timer has the caller's own id, by which it is replaced or cancelled. In a store, it survives a restart.
func Example_timer() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	dir, err := os.MkdirTemp("", "belfry")
	check(err)
	defer os.RemoveAll(dir)

	store, err := sqlite.Open(ctx, filepath.Join(dir, "jobs.db"))
	check(err)
	defer store.Close()
	s, err := belfry.New(belfry.Config{Store: store})
	check(err)

	sms := belfry.NewTask[SMS]("sms")
	sms.Handle(s, func(ctx context.Context, r *belfry.Run[SMS]) error {
		fmt.Println(r.JobID, r.Args.Text)
		stop()
		return nil
	})

	check(s.Put(ctx, sms.Job("order-42", belfry.After(time.Hour), SMS{Text: "on its way"})))
	check(s.Put(ctx, sms.Job("order-42", belfry.Now, SMS{Text: "delivered"})))
	check(s.Run(ctx))
	// Output: order-42 delivered
}

func ExampleVerbs_Update() {
	ctx := context.Background()
	s, err := belfry.New(belfry.Config{Zone: "Asia/Shanghai"})
	check(err)
	sms := belfry.NewTask[SMS]("sms")
	check(s.Put(ctx, sms.Job("order-42", "@at 2090-03-01 09:00", SMS{Text: "on its way"})))

	err = s.Update(ctx, "order-42", func(j *belfry.Job) error {
		j.Schedule = "@at 2090-03-01 18:30"
		return nil
	})
	check(err)

	info, err := s.Get(ctx, "order-42")
	check(err)
	fmt.Println(info.Next)
	// Output: 2090-03-01 18:30:00 +0800 CST
}

func ExampleVerbs_Cancel() {
	ctx := context.Background()
	s, err := belfry.New(belfry.Config{})
	check(err)
	check(s.Put(ctx, belfry.NewTask[SMS]("sms").Job("order-42", belfry.After(time.Hour), SMS{})))

	fmt.Println(s.Cancel(ctx, "order-42"))
	_, err = s.Cancel(ctx, "order-42")
	fmt.Println(errors.Is(err, belfry.ErrNotFound))
	// Output:
	// removed <nil>
	// true
}

func ExampleScheduler_Declare() {
	ctx := context.Background()
	s, err := belfry.New(belfry.Config{App: "billing"})
	check(err)

	report := belfry.NewTask[string]("report")
	nightly := report.Job("nightly", belfry.Cron("30 2 * * *"), "sales")
	nightly.Timeout, nightly.Attempts = 10*time.Minute, 3
	check(s.Declare(nightly))

	check(s.Pause(ctx, "nightly"))
	info, err := s.Get(ctx, "nightly")
	check(err)
	fmt.Println(info.Source, info.Edited)
	// Output: billing [paused]
}

// The order and its reminder commit together, or not at all.
func ExampleScheduler_In() {
	ctx, sms := context.Background(), belfry.NewTask[SMS]("sms")
	s, db, cleanUp := shop()
	defer cleanUp()

	tx, err := db.BeginTx(ctx, nil)
	check(err)
	_, err = tx.ExecContext(ctx, "INSERT INTO orders VALUES (43, 'unpaid')")
	check(err)
	check(s.In(tx).Put(ctx, sms.Job("remind-43", belfry.After(time.Hour), SMS{Text: "please pay"})))
	check(tx.Commit())

	for job, err := range s.Jobs(ctx, belfry.JobFilter{Task: "sms"}) {
		check(err)
		fmt.Println(job.ID)
	}
	// Output: remind-43
}

// What the task writes commits with its completion, and so exactly once.
func ExampleTask_HandleTx() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	s, db, cleanUp := shop()
	defer cleanUp()

	expire := belfry.NewTask[int]("expire")
	expire.HandleTx(s, func(ctx context.Context, tx *sql.Tx, r *belfry.Run[int]) error {
		_, err := tx.ExecContext(ctx, "UPDATE orders SET state = 'expired' WHERE id = ?", r.Args)
		return err
	})

	check(s.Put(ctx, expire.Job("expire-42", belfry.Now, 42)))
	go func() {
		defer stop()
		for state := ""; state != "expired"; time.Sleep(10 * time.Millisecond) {
			check(db.QueryRow("SELECT state FROM orders WHERE id = 42").Scan(&state))
		}
	}()
	check(s.Run(ctx))
	for run, err := range s.Runs(context.Background(), belfry.RunFilter{Job: "expire-42"}) {
		check(err)
		fmt.Println(run.State, run.Attempt)
	}
	// Output: succeeded 1
}

// A trigger computes each next time from the last run.
func ExampleScheduler_HandleTrigger() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	s, err := belfry.New(belfry.Config{Logger: slog.New(slog.DiscardHandler)})
	check(err)

	s.HandleTrigger("token", func(_ context.Context, last belfry.LastRun) time.Time {
		if last.Finished.IsZero() || last.Error != "" {
			return last.Now.Add(50 * time.Millisecond)
		}
		return last.Finished.Add(time.Hour)
	})

	var tries atomic.Int32
	check(s.Func("refresh", belfry.Trigger("token"), func(context.Context) error {
		if tries.Add(1) < 3 {
			return errors.New("busy")
		}
		stop()
		return nil
	}))
	check(s.Run(ctx))
	fmt.Println("refreshed on try", tries.Load())
	// Output: refreshed on try 3
}

func ExampleScheduler_Preview() {
	s, err := belfry.New(belfry.Config{Zone: "Europe/Berlin"})
	check(err)
	times, err := s.Preview(context.Background(), belfry.Job{ID: "close", Task: "close", Schedule: "0 0 18 L * ? 2090"}, 2)
	check(err)
	fmt.Println(times)
	// Output: [2090-01-31 18:00:00 +0100 CET 2090-02-28 18:00:00 +0100 CET]
}

// History has every attempt. Here the first asks for a quick retry, and the second gives up.
func ExampleScheduler_Runs() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	s, err := belfry.New(belfry.Config{Logger: slog.New(slog.DiscardHandler)})
	check(err)
	sms := belfry.NewTask[SMS]("sms")
	sms.Handle(s, func(_ context.Context, r *belfry.Run[SMS]) error {
		if r.Attempt == 1 {
			return belfry.RetryAfter(time.Millisecond, errors.New("the gateway is busy"))
		}
		stop()
		return belfry.Permanent(errors.New("no such number"))
	})
	check(s.Put(ctx, sms.Job("order-42", belfry.Now, SMS{To: "0"})))
	check(s.Run(ctx))

	for run, err := range s.Runs(context.Background(), belfry.RunFilter{Job: "order-42"}) {
		check(err)
		fmt.Println(run.Attempt, run.State, run.Error)
	}
	// Output:
	// 2 failed no such number
	// 1 failed the gateway is busy
}

func ExampleMiddleware() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	announce := func(next belfry.Handler) belfry.Handler {
		return func(ctx context.Context, r *belfry.Run[json.RawMessage]) error {
			fmt.Println("starting", r.JobID)
			defer fmt.Println("finished", r.JobID)
			return next(ctx, r)
		}
	}
	s, err := belfry.New(belfry.Config{Middleware: []belfry.Middleware{announce}})
	check(err)
	check(s.Func("warm-cache", belfry.Now, func(context.Context) error {
		stop()
		return nil
	}))
	check(s.Run(ctx))
	// Output:
	// starting warm-cache
	// finished warm-cache
}

func ExampleEvery() {
	fmt.Println(belfry.Every(90 * time.Minute))
	// Output: @every 1h30m
}

// A program's own tests run the real scheduler in simulated time.
func TestHourly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, err := belfry.New(belfry.Config{Zone: "UTC"})
		check(err)
		var runs atomic.Int32
		check(s.Func("count", "@hourly", func(context.Context) error {
			runs.Add(1)
			return nil
		}))

		ctx, cancel := context.WithTimeout(t.Context(), 150*time.Minute)
		defer cancel()
		check(s.Run(ctx))
		if runs.Load() != 2 {
			t.Errorf("got %d runs, want 2", runs.Load())
		}
	})
}

// shop returns a scheduler on a new database, which has one unpaid order.
func shop() (_ *belfry.Scheduler, _ *sql.DB, cleanUp func()) {
	dir, err := os.MkdirTemp("", "belfry")
	check(err)
	store, err := sqlite.Open(context.Background(), filepath.Join(dir, "shop.db"))
	check(err)
	_, err = store.DB().Exec("CREATE TABLE orders (id INTEGER, state TEXT); INSERT INTO orders VALUES (42, 'unpaid')")
	check(err)
	s, err := belfry.New(belfry.Config{Store: store})
	check(err)
	return s, store.DB(), func() { check(errors.Join(store.Close(), os.RemoveAll(dir))) }
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
