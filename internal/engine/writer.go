package engine

import (
	"context"
	"time"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// Writer has the write verbs. It commits each itself, unless it is in a caller's transaction.
type Writer struct {
	e   *Engine
	tx  store.Tx
	err error // why tx is unusable
}

// Writer returns the verbs.
func (e *Engine) Writer() Writer { return Writer{e: e} }

// In returns the verbs, bound to a caller's transaction.
func (e *Engine) In(tx any) Writer {
	w := Writer{e: e}
	w.tx, w.err = e.store.Join(tx)
	return w
}

// do carries out r in the caller's transaction, or else in one of its own.
func (w Writer) do(ctx context.Context, r *request) error {
	if err := w.prepare(ctx); err != nil {
		return err
	}
	r.actor = actorOf(ctx)
	if w.tx == nil {
		return w.e.submit(ctx, r)
	}
	if err := w.e.apply(ctx, w.tx, &edits{requests: []*request{r}}); err != nil {
		return err
	}
	return r.err
}

// editOne edits one job that exists.
func (w Writer) editOne(ctx context.Context, verb, id string, edit func(*policy.Step, *policy.Family) error) error {
	if !possibleID(id) {
		return policy.About(id, policy.ErrNotFound)
	}
	return w.do(ctx, &request{verb: verb, ids: []string{id}, edit: func(s *policy.Step, _ int, f *policy.Family) error { return edit(s, f) }})
}

// prepare refuses misuse, and does what must come before any verb.
func (w Writer) prepare(ctx context.Context) error {
	a, _ := ctx.Value(inTaskTx{}).(*Attempt)
	switch {
	case w.err != nil:
		return w.err
	case w.tx != nil:
		if a != nil {
			a.ranVerbs.Store(true)
		}
		// Callers' transactions may hold the whole pool; the last reading will do then.
		brief, cancel := w.e.patience(ctx, 100*time.Millisecond)
		defer cancel()
		_ = w.e.setClock(brief)
		return nil
	case a != nil && a.e == w.e && a.ctx.Err() == nil:
		return errOutsideTx
	}
	return w.e.catchUp(ctx)
}

// catchUp lets a call see what was declared before it, and the right time.
func (e *Engine) catchUp(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := e.setClock(ctx); err != nil || !e.sources.pending.Load() || ctx.Value(inTaskTx{}) != nil {
		return err
	}
	return e.syncSources(ctx)
}

// read returns a job for editing. A caller's transaction may read from an old
// snapshot, so there it takes the lock.
func (w Writer) read(ctx context.Context, id string) (*policy.Job, error) {
	if err := w.prepare(ctx); err != nil {
		return nil, err
	}
	return w.e.find(id, func() ([]store.Row, error) {
		if w.tx != nil {
			return w.tx.Lock(ctx, []string{id})
		}
		return w.e.store.Rows(ctx, store.RowFilter{ID: id})
	})
}

func (w Writer) reader() store.Reader {
	if w.tx != nil {
		return w.tx
	}
	return w.e.store
}

func possibleID(id string) bool { return policy.CheckName("id", id, policy.MaxID) == nil }
