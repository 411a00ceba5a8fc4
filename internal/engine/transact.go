package engine

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

type inTaskTx struct{}

var (
	errNotOwner  = errors.New("the run has been taken over by another node, so its transaction was rolled back")
	errEndedTx   = errors.New("the task's transaction ended before it did: it committed or rolled back, ran DDL on MySQL, or ignored an error such as a deadlock; leave commit and rollback to the scheduler, and return every error")
	errOutsideTx = errors.New("inside a HandleTx task, write through the task's transaction: use s.In(tx)")
)

// transact runs a transactional task. What it writes commits with its
// completion, and only if the claim still stands.
func (a *Attempt) transact(ctx context.Context) error {
	e := a.e
	var (
		s       policy.Step
		taskErr error
	)
	err := e.store.Work(ctx, store.Work{
		Tag: tag(&a.row),
		Task: func(tx *sql.Tx) error {
			taskErr = protect(func() error { return a.task.Run(context.WithValue(ctx, inTaskTx{}, a), tx, a) })
			return taskErr
		},
		Done: func(ctx context.Context, tx store.Tx) error { return a.complete(ctx, tx, &s) },
	})
	switch {
	case err == nil:
		e.committed(&s, nil, false)
		if a.ranVerbs.Load() {
			e.poke.raise()
			e.store.Notify(e.self)
		}
	case ctx.Err() != nil || errors.Is(err, store.ErrBroken):
	case errors.Is(err, store.ErrNotBegun):
		return &Verdict{Err: err, Declined: true}
	case errors.Is(err, sql.ErrTxDone) && taskErr == nil:
		return &Verdict{Err: errEndedTx, Permanent: true} // each retry would commit again
	}
	return err
}

// tag names the transaction of a claim.
func tag(r *store.Row) int64 { return int64(policy.Hash(uint64(r.Owner^r.Started), r.ID) >> 1) }

// complete records success inside the task's transaction.
func (a *Attempt) complete(ctx context.Context, tx store.Tx, s *policy.Step) error {
	e := a.e
	// A job is locked before its parts, everywhere.
	rows, err := tx.Lock(ctx, slices.Compact([]string{a.JobID(), a.row.ID}))
	if err != nil {
		return err
	}
	var j, parent *policy.Job
	for i := range rows {
		decoded := new(policy.Job)
		e.plans.Decode(decoded, &rows[i])
		if decoded.ID == a.row.ID {
			j = decoded
		} else {
			parent = decoded
		}
	}
	if j == nil || !a.owns(&j.Row) {
		return errNotOwner
	}
	e.begin(s)
	s.Finish(j, parent, &policy.Result{Node: e.cfg.Node, Began: a.result.Began, Log: a.log.text()})
	if parent != nil {
		s.Save(parent)
	}
	return tx.Apply(ctx, &s.Batch)
}

// preempt interrupts a job's transactional runs on this node, if they would hold
// up the very write that interrupts them. It reports whether there were any.
func (e *Engine) preempt(id, why string) (found bool) {
	if !e.traits.OneWriter {
		return false
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for i := 0; e.inTx > 0 && i < len(e.running); i++ {
		if a := e.running[i]; a.task.Tx && a.JobID() == id && (why == "stopped" || a.Plan.Source == "") {
			a.cancel(&halt{policy.Stopped, why})
			found = true
		}
	}
	return found
}
