package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// maxReason bounds the text of an error in history.
const maxReason = 8 << 10

// halt is why the engine cancelled an attempt.
type halt struct {
	kind   policy.ResultKind
	reason string
}

func (h *halt) Error() string { return h.reason }

var (
	errShutdown = &halt{policy.HandedBack, "the node shut down"}
	errNoLease  = &halt{policy.HandedBack, "the node could not renew its lease"}
	errGoexit   = errors.New("the task called runtime.Goexit")
)

// Verdict is an error with which a task steers what happens next.
type Verdict struct {
	Err       error
	Permanent bool
	Declined  bool
	RetryIn   time.Duration
}

func (v *Verdict) Error() string { return v.Err.Error() }

// Unwrap returns the task's own error.
func (v *Verdict) Unwrap() error { return v.Err }

// conclude turns what the task returned into a result.
func (a *Attempt) conclude(ctx context.Context, err error) {
	r := &a.result
	r.Kind, r.Reason, r.Ended, r.Log = policy.Success, "", a.e.Now(), a.log.text()
	if err == nil {
		return
	}
	cause := context.Cause(ctx)
	h, halted := errors.AsType[*halt](cause)
	v, _ := errors.AsType[*Verdict](err)
	switch {
	case v != nil && v.Declined:
		r.Kind = policy.Declined
	case halted && (v == nil || !v.Permanent):
		r.Kind, err = h.kind, h
	case cause == nil && errors.Is(err, store.ErrBroken):
		r.Kind = policy.Crash
	default:
		r.Kind = policy.Failure
		if v != nil {
			r.Permanent, r.RetryIn = v.Permanent, v.RetryIn
		}
		if cause != nil && !errors.Is(err, cause) {
			err = fmt.Errorf("%s: %w", strings.TrimSuffix(cause.Error(), ": "+context.DeadlineExceeded.Error()), err)
		}
	}
	// Error is the task's code too, and may be a method of a nil pointer.
	if r.Reason = fmt.Sprint(err); len(r.Reason) > maxReason {
		r.Reason = r.Reason[:maxReason] + "…"
	}
	if r.Kind == policy.Failure {
		a.reportFailure(err)
	}
}

// reportFailure tells the log and OnError.
func (a *Attempt) reportFailure(err error) {
	e, r := a.e, &a.result
	e.cfg.Logger.Warn("run failed", "job", a.JobID(), "task", a.Cur.Task, "attempt", a.Cur.Attempts+1, "error", r.Reason)
	if e.cfg.OnError != nil {
		var j policy.Job
		e.plans.Decode(&j, &a.row)
		entry := j.Foresee(*r)
		entry.Node = e.cfg.Node
		e.callback("OnError", func() { e.cfg.OnError(&entry, err) })
	}
}

// protect turns a panic into an error.
func protect(fn func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n\n%s", p, debug.Stack())
		}
	}()
	return fn()
}

// callback runs a user's function that has no way to fail.
func (e *Engine) callback(name string, fn func()) {
	if err := protect(func() error { fn(); return nil }); err != nil {
		e.cfg.Logger.Error(name+" panicked", "error", err)
	}
}
