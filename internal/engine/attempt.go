package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry/internal/duration"
	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

const (
	maxReason = 8 << 10
	// oneWriterTimeout bounds a transactional task that holds up every other write.
	oneWriterTimeout = 30 * time.Second
)

// Attempt is one claim on one row.
type Attempt struct {
	Plan  *policy.Plan
	Cur   policy.Occurrence
	Part  *policy.Part // nil unless the job fans out
	Trace string

	e      *Engine
	row    store.Row
	ask    *policy.Last
	task   *task
	slot   int // in Engine.running
	ctx    context.Context
	cancel context.CancelCauseFunc
	log    *runLog
	result policy.Result
	swept  bool // the claim of a dead node
	// ranVerbs is set when the task has edited jobs in its own transaction.
	ranVerbs atomic.Bool
}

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

func (e *Engine) newAttempt(base context.Context, j *policy.Job, t *task) *Attempt {
	a, _ := e.workers.spare.Get().(*Attempt)
	if a == nil {
		a = new(Attempt)
	}
	a.Plan, a.Cur, a.Part, a.Trace, a.e, a.row, a.ask, a.task = j.Plan, j.Running(), j.St.Part, j.St.Trace, e, j.Row, j.St.Ask, t
	a.log = &runLog{node: e.cfg.Logger, job: a.JobID(), attempt: a.Cur.Attempts + 1}
	a.ctx, a.cancel = context.WithCancelCause(base)
	return a
}

// recycle keeps a recorded attempt for another claim, unless a context that the
// task may have kept still refers to it.
func (e *Engine) recycle(a *Attempt) {
	if !a.swept && !a.task.Tx {
		e.workers.spare.Put(a)
	}
}

// JobID returns the id of the job that a runs.
func (a *Attempt) JobID() string {
	if a.Part == nil {
		return a.row.ID
	}
	return policy.JobID(a.row.ID)
}

// Args returns the job's arguments.
func (a *Attempt) Args() string { return a.row.Args }

// Shard returns which of how many shards a runs.
func (a *Attempt) Shard() (shard, shards int) {
	if a.Part == nil {
		return 0, 1
	}
	return a.Part.Shard, max(a.Part.Shards, 1)
}

// Key returns the idempotency key.
func (a *Attempt) Key() string {
	shard, _ := a.Shard()
	return policy.Key(a.JobID(), a.Cur.Born, a.Cur.Due, int64(shard), a.Cur.Manual)
}

// owns is the guard on everything that a run writes.
func (a *Attempt) owns(r *store.Row) bool {
	return r.Owner == a.row.Owner && r.Started == a.row.Started && r.Owner != 0
}

// admit gives attempts their workers. The caller holds e.mu.
func (e *Engine) admit(t *task, attempts []*Attempt) {
	for _, a := range attempts {
		a.slot, e.running = len(e.running), append(e.running, a)
	}
	if t.running += len(attempts); t.Tx {
		e.inTx += len(attempts)
	}
	if t.limiter != nil && len(attempts) > 0 {
		t.limiter.ReserveN(time.Now(), len(attempts))
	}
}

// release frees an attempt's worker. The caller holds e.mu.
func (e *Engine) release(a *Attempt) {
	n := len(e.running) - 1
	last := e.running[n]
	last.slot, e.running[a.slot] = a.slot, last
	e.running[n], e.running = nil, e.running[:n]
	if a.task.running--; a.task.Tx {
		e.inTx--
	}
}

// interruptRow cancels the attempt that owns r, and reports whether it is this
// node's. The caller holds e.mu.
func (e *Engine) interruptRow(r *store.Row) bool {
	for _, a := range e.running {
		if a.row.ID == r.ID && a.owns(r) {
			var j policy.Job
			e.plans.Decode(&j, r)
			a.cancel(&halt{policy.Stopped, j.St.Interrupt})
		}
	}
	return r.Owner == e.node.ID
}

// run makes the attempt, and reports whether its result is in the store already.
func (a *Attempt) run() (recorded bool) {
	defer a.cancel(nil)
	if a.result.Kind == policy.Dropped {
		return false
	}
	if a.ctx.Err() != nil {
		a.result.Kind = policy.Declined
		return false
	}
	a.result.Began = a.e.Now()
	ctx, cancel := a.bound()
	defer cancel()
	var err error
	switch {
	case a.Cur.Asking:
		err = protect(func() error { return a.askTrigger(ctx) })
	case a.Part != nil && a.Part.Hook:
		err = protect(func() error { return a.runHook(ctx) })
	case a.task.Tx:
		err = a.transact(ctx)
		recorded = err == nil
	default:
		err = protect(func() error { return a.task.Run(ctx, nil, a) })
	}
	a.conclude(ctx, err)
	return recorded
}

// bound applies the job's timeout.
func (a *Attempt) bound() (context.Context, context.CancelFunc) {
	timeout := a.Plan.Timeout
	if timeout == 0 && a.task.Tx && a.e.traits.OneWriter {
		timeout = oneWriterTimeout
	}
	if timeout == 0 {
		return a.ctx, func() {}
	}
	cause := fmt.Errorf("timed out after %s: %w", duration.Format(timeout), context.DeadlineExceeded)
	return context.WithTimeoutCause(a.ctx, timeout, cause)
}

func (a *Attempt) askTrigger(ctx context.Context) error {
	name := a.Plan.When.Trigger
	a.e.mu.Lock()
	trigger := a.e.triggers[name]
	a.e.mu.Unlock()
	if trigger == nil {
		return &Verdict{Err: fmt.Errorf("node %s has no trigger %q", a.e.cfg.Node, name), Declined: true}
	}
	a.result.Next = trigger(ctx, a, *a.ask)
	return nil
}

func (a *Attempt) runHook(ctx context.Context) error {
	if a.task.Hook == nil {
		return &Verdict{Err: errors.New("it has no hook for the end of all shards"), Declined: true}
	}
	return a.task.Hook(ctx, a)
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
		a.complain(err)
	}
}

func (a *Attempt) complain(err error) {
	e, r := a.e, &a.result
	e.cfg.Logger.Warn("run failed", "job", a.JobID(), "task", a.Cur.Task, "attempt", a.Cur.Attempts+1, "error", r.Reason)
	if e.cfg.OnError != nil {
		j := policy.Job{Row: a.row, St: policy.State{Part: a.Part}}
		entry := j.Entry(&a.Cur, policy.Failed, r.Began, r.Ended, policy.Detail{Reason: r.Reason, Log: r.Log})
		entry.Node = e.cfg.Node
		e.callback("OnError", func() { e.cfg.OnError(&entry, err) })
	}
}
