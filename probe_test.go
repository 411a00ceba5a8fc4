package belfry_test

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/belfry/belfry"
)

// probe is the task of most tests. The first word of its argument says what it does:
//
//	hold       waits for call.end, or for its context
//	deaf       waits for call.end alone
//	sleep 5s   takes that long, or until its context ends
//	fail       returns errBoom
//	silent     succeeds, and is not listed among the calls
//
// Any other word succeeds at once. In every test, it fails the test if it starts early.
var probe = belfry.NewTask[string]("probe")

var errBoom = errors.New("boom")

// call is one attempt of the probe.
type call struct {
	*belfry.Run[string]
	ctx    context.Context
	node   string
	at     time.Time
	result chan error
}

// end lets a call that waits return err.
func (c *call) end(err error) { c.result <- err }

// later is a failure whose retry does not come by itself during a test.
var later = belfry.RetryAfter(30*day, errBoom)

func (w *world) handler(node string) func(context.Context, *belfry.Run[string]) error {
	return func(ctx context.Context, r *belfry.Run[string]) error {
		word, rest, _ := strings.Cut(r.Args, " ")
		if word == "silent" {
			return nil
		}
		c := &call{Run: r, ctx: ctx, node: node, at: w.now(), result: make(chan error, 1)}
		if c.at.Before(r.Due) && !w.earlyIsFine.Load() {
			w.Errorf("job %q started %v early", r.JobID, r.Due.Sub(c.at))
		}
		w.mu.Lock()
		w.calls = append(w.calls, c)
		w.mu.Unlock()

		var woken <-chan time.Time
		switch word {
		case "hold":
		case "deaf":
			ctx = context.WithoutCancel(ctx)
		case "sleep":
			d, _ := time.ParseDuration(rest)
			woken = time.After(d)
		case "fail":
			return errBoom
		default:
			return nil
		}
		select {
		case err := <-c.result:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-woken:
		case <-w.ctx.Done():
		}
		return nil
	}
}

// unread counts the calls that next has not returned.
func (w *world) unread() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.calls) - w.read
}

// next waits for the next call.
func (w *world) next() *call {
	w.Helper()
	w.await("another call has come", func() any { return w.unread() > 0 }, true)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.read++
	return w.calls[w.read-1]
}

// take waits for the next n calls.
func (w *world) take(n int) (calls []*call) {
	w.Helper()
	for range n {
		calls = append(calls, w.next())
	}
	return calls
}

// callsOf returns all calls of a job so far.
func (w *world) callsOf(id string) (calls []*call) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range w.calls {
		if c.JobID == id {
			calls = append(calls, c)
		}
	}
	return calls
}

// wantStarts wants a job's calls to have started at these simulated times, such as "0s 5s".
func (w *world) wantStarts(id, want string) {
	w.Helper()
	var starts []string
	for _, c := range w.callsOf(id) {
		starts = append(starts, c.at.Sub(w.epoch).String())
	}
	w.equal("starts of "+id, strings.Join(starts, " "), want)
}

// cancelled waits for the end of a call's context.
func (w *world) cancelled(c *call) {
	w.Helper()
	w.await("the context is cancelled", func() any { return c.ctx.Err() != nil }, true)
}
