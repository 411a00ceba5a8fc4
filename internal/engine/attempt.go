package engine

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry/internal/duration"
	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// oneWriterTimeout bounds a transactional task that holds up every other write.
const oneWriterTimeout = 30 * time.Second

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

// newAttempt returns the attempt at a row that has just been claimed. The caller sets its result.
func (e *Engine) newAttempt(base context.Context, j *policy.Job, t *task) *Attempt {
	a, _ := e.workers.spare.Get().(*Attempt)
	if a == nil {
		a = new(Attempt)
	}
	a.Plan, a.Cur, a.Part, a.Trace = j.Plan, j.Running(), j.St.Part, j.St.Trace
	a.e, a.task = e, t
	a.row, a.ask = j.Row, j.St.Ask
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
	ctx, cancel := a.withTimeout()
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

// withTimeout applies the job's timeout.
func (a *Attempt) withTimeout() (context.Context, context.CancelFunc) {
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
