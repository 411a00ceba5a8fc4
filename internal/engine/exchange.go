package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// shareWithin is how late work may be for a node to leave some to its peers.
const shareWithin = 50 * time.Millisecond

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

// finish adds results to s, and returns those whose rows are in use. A result
// whose claim no longer stands is dropped: it has been recorded, or taken over.
func (e *Engine) finish(ctx context.Context, tx store.Tx, s *policy.Step, ended []*Attempt, rows []store.Row) (_ []store.Row, busy []*Attempt, _ error) {
	if len(ended) == 0 {
		return rows, nil, nil
	}
	for _, a := range ended {
		rows = append(rows, a.row)
	}
	held, err := tx.Hold(ctx, rows)
	if err != nil {
		return rows, nil, err
	}
	parents, err := e.holdParents(ctx, tx, rows)
	if err != nil {
		return rows, nil, err
	}
	var (
		j     policy.Job
		taken map[string]bool // a sweep may report a claim that is reported already
	)
	if slices.ContainsFunc(ended, func(a *Attempt) bool { return a.swept }) {
		taken = map[string]bool{}
	}
	for i, a := range ended {
		var p *parent
		if a.row.Mark&policy.MarkPart != 0 {
			p = parents[policy.JobID(a.row.ID)]
		}
		switch {
		case held[i] == store.Busy || p != nil && p.held == store.Busy:
			busy = append(busy, a)
		case held[i] == store.Locked && a.owns(&rows[i]) && !taken[a.row.ID]:
			if taken != nil {
				taken[a.row.ID] = true
			}
			e.plans.Decode(&j, &rows[i])
			result := a.result
			s.Finish(&j, p.job(), &result)
		}
	}
	for _, p := range parents {
		if p.changed {
			s.Save(&p.Job)
		}
	}
	return rows, busy, nil
}

// parent is the job of a part that has ended.
type parent struct {
	policy.Job
	held    store.Held
	changed bool
}

func (p *parent) job() *policy.Job {
	if p == nil || p.held != store.Locked {
		return nil
	}
	p.changed = true
	return &p.Job
}

func (e *Engine) holdParents(ctx context.Context, tx store.Tx, rows []store.Row) (map[string]*parent, error) {
	var (
		parents map[string]*parent
		wanted  []store.Row
	)
	for i := range rows {
		if rows[i].Mark&policy.MarkPart == 0 {
			continue
		}
		if parents == nil {
			parents = map[string]*parent{}
		}
		if id := policy.JobID(rows[i].ID); parents[id] == nil {
			parents[id], wanted = new(parent), append(wanted, store.Row{ID: id})
		}
	}
	if parents == nil {
		return nil, nil
	}
	held, err := tx.Hold(ctx, wanted)
	for i, h := range held {
		p := parents[wanted[i].ID]
		if p.held = h; h == store.Locked {
			e.plans.Decode(&p.Job, &wanted[i])
		}
	}
	return parents, err
}

// claim scans the turn's lanes. Each may take its share of what the ones before it have left.
func (e *Engine) claim(ctx, base context.Context, tx store.Tx, t *turn) error {
	s := &t.step
	e.mu.Lock()
	s.Node = policy.Peer{ID: e.node.ID, Name: e.node.Name}
	e.mu.Unlock()
	budget := t.limit
	for i := range t.scans {
		sc := &t.scans[i]
		if sc.lane.backlog {
			budget = min(budget, t.backlogLimit)
		}
		limit, left := budget, len(t.scans)-i
		e.mu.Lock()
		peers := sc.lane.peers
		if !sc.lane.Fans {
			room, _ := e.room(sc.task)
			limit = min(limit, room)
		}
		e.mu.Unlock()
		if limit = min(limit, max(budget/left, 1)); limit == 0 {
			sc.head, sc.full = sc.from, true
			continue
		}
		rows, err := tx.Due(ctx, store.Scan{Lane: sc.lane.name, From: sc.from, Until: s.Now, Limit: limit, Shared: peers > 1}, t.rows[:0])
		if err != nil {
			return err
		}
		t.rows, sc.full = rows, len(rows) == limit
		if n := len(rows); n > 1 && peers > 1 && !sc.full && s.Now-rows[0].Wake < int64(shareWithin) {
			rows, sc.unshared = rows[:(n+peers-1)/peers], true
		}
		if sc.head = sc.from; len(rows) > 0 {
			last := &rows[len(rows)-1]
			sc.head = store.Cursor{Wake: last.Wake, ID: last.ID}
		}
		if err := e.start(ctx, base, tx, t, sc, rows); err != nil {
			return err
		}
		budget -= len(rows)
	}
	return t.flush(ctx, tx)
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}

// start takes the rows of one scan through policy.Begin. Attempts are listed as
// running before the commit, so that no interrupt can slip in between.
func (e *Engine) start(ctx, base context.Context, tx store.Tx, t *turn, sc *scan, rows []store.Row) (err error) {
	s, before := &t.step, len(t.claimed)
	var (
		j     policy.Job
		peers []policy.Peer
	)
	for i := 0; i < len(rows) && err == nil; i++ {
		e.plans.Decode(&j, &rows[i])
		switch action, result := s.Begin(&j); action {
		case policy.Attempt, policy.Drop:
			a := e.newAttempt(base, &j, sc.task)
			a.result = result
			t.claimed = append(t.claimed, a)
		case policy.Spread:
			if peers == nil {
				peers, err = e.peersNow(ctx, tx, sc.lane.Lane, s.Node)
			}
			s.Spread(&j, peers, sc.task.Hook != nil)
		case policy.Replace:
			if err = t.flush(ctx, tx); err == nil {
				err = e.displace(ctx, tx, t, &j)
			}
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.admit(sc.task, t.claimed[before:])
	return err
}

// peersNow asks the store, as a node that joined a moment ago is owed its shard.
func (e *Engine) peersNow(ctx context.Context, tx store.Tx, l policy.Lane, self policy.Peer) ([]policy.Peer, error) {
	v, err := e.readView(ctx, tx)
	if err == nil {
		if peers := v.peers(l); len(peers) > 0 {
			return peers, nil
		}
	}
	return []policy.Peer{self}, err
}

// displace interrupts j's parts, unless one is in use; then j stays due.
func (e *Engine) displace(ctx context.Context, tx store.Tx, t *turn, j *policy.Job) error {
	after, below := policy.Under(j.ID)
	rows, err := tx.Rows(ctx, store.RowFilter{After: after, Below: below})
	if err != nil {
		return err
	}
	held, err := tx.Hold(ctx, rows)
	if err != nil || slices.ContainsFunc(held, func(h store.Held) bool { return h != store.Locked }) {
		return err
	}
	t.step.Displace(e.family(j, rows))
	return t.flush(ctx, tx)
}

func (e *Engine) family(j *policy.Job, parts []store.Row) *policy.Family {
	f := &policy.Family{Job: *j, Parts: make([]policy.Job, len(parts))}
	for i := range parts {
		e.plans.Decode(&f.Parts[i], &parts[i])
	}
	return f
}

// findHeads finds where each lane that has been scanned to its end goes on.
func findHeads(ctx context.Context, tx store.Tx, scans []scan) error {
	var ask []store.Scan
	for _, s := range scans {
		if !s.full {
			ask = append(ask, store.Scan{Lane: s.lane.name, From: s.head})
		}
	}
	if ask == nil {
		return nil
	}
	heads, err := tx.Heads(ctx, ask)
	for i := 0; i < len(scans) && err == nil; i++ {
		if !scans[i].full {
			scans[i].head, heads = heads[0], heads[1:]
		}
	}
	return err
}
