package engine

import (
	"context"
	"errors"
	"time"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// exchange records a turn's results and claims its due rows, in one transaction.
func (e *Engine) exchange(ctx, base context.Context, t *turn) error {
	ctx, cancel := e.patience(ctx, 8*time.Second)
	defer cancel()
	var busy []*Attempt
	s := &t.step
	t.claimed, t.flushed = t.claimed[:0], store.Extent{}
	err := e.store.Write(ctx, func(tx store.Tx) (err error) {
		e.begin(s)
		if t.rows, busy, err = e.finish(ctx, tx, s, t.ended, t.rows[:0]); err != nil {
			return err
		}
		if err := t.flush(ctx, tx); err != nil {
			return err
		}
		if err := e.claim(ctx, base, tx, t); err != nil {
			return err
		}
		return findHeads(ctx, tx, t.scans)
	})
	if err != nil {
		e.undo(t, errors.Is(err, store.ErrInDoubt))
		return err
	}

	e.mu.Lock()
	for i := range t.scans {
		t.scans[i].scanned(s.Now)
	}
	if e.node.Stopping || e.node.ID != s.Node.ID || !e.leased() {
		for _, a := range t.claimed {
			a.cancel(errNoLease) // before it starts, so it is only given back
		}
	}
	e.launch(t.claimed...)
	e.unrecorded -= len(t.ended) - len(busy)
	e.mu.Unlock()
	clear(t.claimed)
	for i := 0; i < len(t.ended) && busy == nil; i++ {
		e.recycle(t.ended[i])
	}
	if len(busy) > 0 {
		t.held, t.heldTil = append(t.held, busy...), s.Now+int64(heldFor)
	}
	e.committed(s, nil, true)
	if t.recorder {
		e.wake.raise()
	}
	return nil
}

// flush writes what the turn has decided so far, so that the next scan sees it.
func (t *turn) flush(ctx context.Context, tx store.Tx) error {
	b := t.step.Since(t.flushed)
	t.flushed = t.step.Extent()
	return tx.Apply(ctx, &b)
}

// undo puts back what a failed exchange took. Claims that may have been made are given up.
func (e *Engine) undo(t *turn, inDoubt bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, s := range t.scans {
		s.lane.lower(s.from)
	}
	e.ended = append(e.ended, t.ended...)
	for _, a := range t.claimed {
		if e.release(a); inDoubt {
			a.result = policy.Result{Kind: policy.Declined}
			e.report(a)
		}
	}
}
