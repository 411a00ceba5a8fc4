package engine

import (
	"context"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// shareWithin is how late work may be for a node to leave some to its peers.
const shareWithin = 50 * time.Millisecond

// claim scans the turn's lanes. Each may take its share of what the ones before it have left.
func (e *Engine) claim(ctx, base context.Context, tx store.Tx, t *turn) error {
	s := &t.step
	// A homebound job's own node may have joined since the last poll.
	if slices.ContainsFunc(t.scans, func(sc scan) bool { return sc.lane.Home != "" }) {
		if _, err := e.readView(ctx, tx); err != nil {
			return err
		}
	}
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
		if sc.lane.task == nil {
			limit = 0 // this node no longer serves the lane
		} else if !sc.lane.Fans {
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
