package belfry_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry/belfry"
)

func TestRetriesKeepTheirKeyAndEndWhenAttemptsDo(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.start()
		n.put(job("j", "@every 1h", "hold", `"attempts": 3`))
		var key string
		for attempt := 1; attempt <= 3; attempt++ {
			c := w.next()
			if attempt == 1 {
				key = c.Key
			}
			w.equal("key and attempt", fmt.Sprint(c.Key, c.Attempt), fmt.Sprint(key, attempt))
			c.end(belfry.RetryAfter(time.Millisecond, errBoom))
		}
		for i, r := range n.wantHistory("j", "failed failed failed") {
			w.equal("entry", fmt.Sprint(r.Key, r.Attempt, r.Error, r.Node, r.Retry.IsZero()), fmt.Sprint(key, i+1, "boom", "a", i == 2))
		}
		w.equal("failing", n.get("j").Failing, 1)
		w.ok(n.RunNow(w.ctx, "j"))
		w.next().end(nil)
		w.await("failing", func() any { return n.get("j").Failing }, 0)
	})
}

func TestBackoffDoublesWithJitterUpToAnHour(t *testing.T) {
	on(t, inMemory, func(w *world) {
		n := w.start()
		n.put(job("stubborn", belfry.Now, "fail", `"attempts": 15`), job("one-off", belfry.Now, "fail"), job("recurring", "@every 1d", "fail"))
		w.until(4 * time.Hour)
		calls := w.callsOf("stubborn")
		w.equal("attempts", []int{len(calls), len(w.callsOf("one-off")), len(w.callsOf("recurring"))}, []int{15, 10, 1})
		for i := 1; i < len(calls); i++ {
			if wait, full := calls[i].at.Sub(calls[i-1].at), min(time.Second<<(i-1), time.Hour); wait > full || wait < full*3/4 {
				w.Errorf("wait %d was %v, want up to a quarter under %v", i, wait, full)
			}
		}
		w.equal("two jobs retry in step", calls[9].at.Equal(w.callsOf("one-off")[9].at), false)
	})
}

func TestATaskSteersWhatHappensNext(t *testing.T) {
	on(t, simulated, func(w *world) {
		n := w.start()
		n.put(job("j", belfry.Now, "hold"))
		w.next().end(fmt.Errorf("wrapped: %w", belfry.RetryAfter(7*time.Second, errBoom)))
		n.wantState("j", "retrying")
		retry := n.wantHistory("j", "failed")[0]
		w.equal("wait", retry.Retry.Sub(retry.Ended), "7s")
		w.equal("next", n.get("j").Next, retry.Retry)
		c := w.next()
		w.equal("start", c.at.UTC(), retry.Retry)
		c.end(fmt.Errorf("wrapped: %w", belfry.Permanent(errBoom)))
		n.wantHistory("j", "failed failed")
		n.wantState("j", "gone")
		w.ok(errors.Join(belfry.Permanent(nil), belfry.RetryAfter(time.Second, nil)))
		w.is(belfry.Permanent(errBoom), errBoom)
	})
}

func TestADeclinedRunCountsForNothing(t *testing.T) {
	on(t, simulated, func(w *world) {
		n := w.start()
		n.put(job("j", belfry.Now, "hold", `"at_most_once": true`))
		w.next().end(belfry.Decline("no printer here"))
		n.wantProblem("j", "node a declined it: no printer here")
		c := w.next()
		w.equal("attempt", c.Attempt, 1)
		c.end(belfry.Decline("nor now"))
		n.wantProblem("j", "nor now")
		n.cancel("j", belfry.Removed)
	})
}

func TestTheNextDueTimeSupersedesARetry(t *testing.T) {
	on(t, everywhere, func(w *world) {
		w.setClock("2030-01-01 00:00:00")
		n := w.start()
		n.put(job("j", "@every 1h", "hold", `"attempts": 5`))
		first := w.next()
		first.end(later)
		n.wantState("j", "retrying")
		w.step(time.Hour)
		second := w.next()
		w.equal("due and attempt", fmt.Sprint(second.Due.Sub(first.Due), second.Attempt), "1h0m0s 1")
		record := n.wantHistory("j", "failed skipped running")[1]
		w.contains(record.Error, "superseded")
		w.equal("the record's key", record.Key, first.Key)
	})
}

func TestADelayCountsFromTheLastAttempt(t *testing.T) {
	on(t, simulated, func(w *world) {
		w.start().put(job("j", "@delay 1s", "hold", `"attempts": 2`))
		w.until(time.Second)
		w.next().end(belfry.RetryAfter(3*time.Second, errBoom))
		w.until(5 * time.Second)
		w.next().end(errBoom)
		w.until(7 * time.Second)
		w.wantStarts("j", "0s 4s 6s")
	})
}

func TestARetryRunsTheJobAsItIsNow(t *testing.T) {
	on(t, simulated, func(w *world) {
		other := belfry.NewTask[string]("other")
		n := w.node(belfry.Config{})
		other.Handle(n.Scheduler, w.handler("a"))
		n.run().put(job("j", "@every 1h", "hold", `"attempts": 2`))
		first := w.next()
		w.ok(n.edit("j", func(j *belfry.Job) { j.Task, j.Args = "other", []byte(`"new"`) }))
		first.end(errBoom)
		second := w.next()
		w.equal("retry", []string{second.Task, second.Args, second.Key}, []string{"other", "new", first.Key})
		w.equal("tasks", join(n.wantHistory("j", "failed succeeded"), func(r belfry.RunInfo) any { return r.Task }), "probe other")
	})
}

func TestEveryWayToFailIsRecordedAndReported(t *testing.T) {
	on(t, everywhere, func(w *world) {
		reports := make(chan belfry.RunInfo, 10)
		n := w.client(belfry.Config{OnError: func(r belfry.RunInfo, err error) {
			if r.Job == "error" && !errors.Is(err, errBoom) || r.Job == "timeout" && !errors.Is(err, context.DeadlineExceeded) {
				w.Errorf("OnError got %v for %s", err, r.Job)
			}
			reports <- r
			panic("which harms nothing")
		}})
		probe.Handle(n.Scheduler, func(ctx context.Context, r *belfry.Run[string]) error {
			switch r.JobID {
			case "panic":
				panic("oh no")
			case "exit":
				runtime.Goexit()
			case "timeout":
				<-ctx.Done()
				return ctx.Err()
			case "binary":
				return errors.New("bad \x00\xff bytes")
			}
			return errBoom
		})
		n.run()
		for id, want := range map[string]string{"error": "boom", "panic": "panic: oh no", "exit": "Goexit", "timeout": "timed out after 20ms", "binary": "bytes"} {
			j := job(id, belfry.Now, "", `"attempts": 1`)
			if id == "timeout" {
				j.Timeout = 20 * time.Millisecond
			}
			n.put(j)
			run := n.wantHistory(id, "failed")[0]
			w.contains(run.Error, want)
			w.equal("the reported run", (<-reports).Key, run.Key)
		}
		w.contains(n.runs("panic")[0].Error, "attempt_test.go")
	})
}

func TestArgumentsThatDoNotFitFailWithoutRetries(t *testing.T) {
	on(t, simulated, func(w *world) {
		w.client(belfry.Config{}).put(belfry.NewTask[int]("probe").Job("j", belfry.Now, 42))
		n := w.start()
		n.wantState("j", "gone")
		w.contains(n.wantHistory("j", "failed")[0].Error, `args do not fit task "probe"`)
	})
}

func TestMiddlewareAndTraceWrapEveryRun(t *testing.T) {
	on(t, simulated, func(w *world) {
		type key struct{}
		tag := func(name string) belfry.Middleware {
			return func(next belfry.Handler) belfry.Handler {
				return func(ctx context.Context, r *belfry.Run[json.RawMessage]) error {
					path, _ := ctx.Value(key{}).(string)
					r.Args = json.RawMessage(`"hold ` + name + `"`)
					return fmt.Errorf("%s: %w", name, next(context.WithValue(ctx, key{}, path+"/"+name), r))
				}
			}
		}
		recorded := make(chan belfry.RunInfo, 1)
		n := w.node(belfry.Config{
			Middleware: []belfry.Middleware{tag("outer"), tag("inner")},
			Trace:      func(context.Context) string { return "trace-1" },
			OnRun:      func(r belfry.RunInfo) { recorded <- r },
		}).run()
		n.put(job("j", belfry.Now, "ok"))
		c := w.next()
		w.equal("the task saw", []any{c.ctx.Value(key{}), c.Args, c.Trace}, "[/outer/inner hold inner trace-1]")
		c.end(belfry.Permanent(errBoom))
		w.equal("error", (<-recorded).Error, "outer: inner: boom")
		n.wantState("j", "gone")
	})
}

func TestAMiddlewareKeepsItsStateFromRunToRun(t *testing.T) {
	on(t, inSQLite, func(w *world) {
		count := func(next belfry.Handler) belfry.Handler {
			var runs atomic.Int32
			return func(ctx context.Context, r *belfry.Run[json.RawMessage]) error {
				r.Args = json.RawMessage(fmt.Sprint(runs.Add(1)))
				if r.JobID == "adrift" {
					ctx = context.Background()
				}
				return next(ctx, r)
			}
		}
		n, book := w.client(belfry.Config{Middleware: []belfry.Middleware{count}}), belfry.NewTask[int]("book")
		_, err := n.store.DB().Exec("CREATE TABLE booked (n INT)")
		w.ok(err)
		book.HandleTx(n.Scheduler, func(ctx context.Context, tx *sql.Tx, r *belfry.Run[int]) error {
			_, err := tx.ExecContext(ctx, "INSERT INTO booked VALUES (?)", r.Args)
			return err
		})
		n.run().put(book.Job("j", "@every 1s", 0), book.Job("adrift", "@in 2500ms", 0))
		w.until(2500 * time.Millisecond)
		var booked string
		w.ok(n.store.DB().QueryRow("SELECT group_concat(n) FROM booked").Scan(&booked))
		w.equal("runs counted", booked, "1,2,3")
		w.contains(n.wantHistory("adrift", "failed")[0].Error, "middleware")
	})
}

func TestOnErrorIsToldWhetherARetryFollows(t *testing.T) {
	on(t, simulated, func(w *world) {
		told := make(chan belfry.RunInfo, 10)
		n := w.node(belfry.Config{OnError: func(r belfry.RunInfo, _ error) { told <- r }}).run()
		for _, j := range []belfry.Job{job("timer", belfry.Now, "fail", `"attempts": 3`), job("daily", "@every 1d", "fail", `"attempts": 3`)} {
			n.put(j)
			for i, recorded := range n.wantHistory(j.ID, "failed failed failed") {
				recorded.Cursor = ""
				got := <-told
				w.equal("what OnError was told", got, recorded)
				w.equal("the attempt is final", got.Retry.IsZero(), i == 2)
			}
		}
	})
}

func TestAMiddlewareMayCallOnAfterItHasReturned(t *testing.T) {
	on(t, inMemory, func(w *world) {
		detach := func(next belfry.Handler) belfry.Handler {
			return func(ctx context.Context, r *belfry.Run[json.RawMessage]) error {
				time.AfterFunc(time.Minute, func() { _ = next(ctx, r) })
				return nil
			}
		}
		n := w.node(belfry.Config{Middleware: []belfry.Middleware{detach}}).run()
		for _, id := range []string{"a", "b", "c"} {
			n.put(job(id, belfry.Now, id))
			time.Sleep(time.Second)
		}
		w.until(2 * time.Minute)
		w.equal("calls", join(w.take(3), func(c *call) any { return fmt.Sprint(c.JobID, c.Args, c.Due.Second()) }), "aa0 bb1 cc2")
	})
}

func TestKeysDifferByJobDueTimeAndIncarnation(t *testing.T) {
	on(t, simulated, func(w *world) {
		n := w.start()
		n.put(job("a", "@every 1s", "ok"), job("b", "@every 1s", "ok", `"shards": 2`))
		w.until(time.Second)
		n.cancel("a", belfry.Removed)
		n.put(job("a", "@every 1s", "ok")) // due at the very time at which the old one ran
		w.ok(n.RunNow(w.ctx, "b"))
		w.until(time.Second)
		keys := map[string]bool{}
		for _, c := range w.take(w.unread()) {
			keys[c.Key] = true
		}
		w.equal("keys", len(keys), 3+6)
	})
}
