package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

const (
	sweepEvery = 5 * time.Minute
	// claimSlack is how far past the latest known time a claim may have been made.
	claimSlack = time.Minute
)

// claimHorizon returns a time by which every claimed row wakes, so that a search for
// claims can skip the many rows that wake later. The clock may have stepped back since.
func (e *Engine) claimHorizon(v *view) int64 {
	latest := max(e.Now(), e.clock.peak.Load())
	for _, n := range v.nodes {
		latest = max(latest, n.Peak)
	}
	return latest + int64(claimSlack)
}

// takeOver sweeps until ctx ends: at once when it learns of a death, again for a
// claim that was still under way then, and now and then as a safety net. A node
// that signs off leaves no claims.
func (e *Engine) takeOver(ctx context.Context) {
	var (
		dead   []int64
		sweeps []time.Time // soonest first
	)
	if live, _ := e.view.Load().census(); len(live) <= 1 {
		sweeps = append(sweeps, time.Now()) // nobody else has been looking after this store
	}
	for ok := true; ok; ok = e.newView.wait(ctx, e.choreEvery()) {
		now, known := time.Now(), dead
		_, dead = e.view.Load().census()
		if slices.ContainsFunc(dead, func(id int64) bool { return !slices.Contains(known, id) }) {
			sweeps = []time.Time{now, now.Add(fenceAfter)}
		}
		if len(sweeps) == 0 {
			sweeps = append(sweeps, now.Add(sweepEvery))
		}
		if !sweeps[0].After(now) && e.health.note(ctx, "taking over runs", e.sweep(ctx)) {
			sweeps = sweeps[1:]
		}
	}
}

// sweep reports every claim of a node without a lease as a crash.
func (e *Engine) sweep(ctx context.Context) error {
	ctx, cancel := e.patience(ctx, time.Minute)
	defer cancel()
	v := e.view.Load()
	live, _ := v.census()
	rows, err := e.store.Rows(ctx, store.RowFilter{Owned: true, NotOwners: live, WakeBy: e.claimHorizon(v)})
	if err != nil || len(rows) == 0 {
		return err
	}
	// Leases are read after the rows: an owner may have joined since the view was made.
	beats, err := e.store.Docs(ctx, beatKind)
	if err != nil {
		return err
	}
	rows = slices.DeleteFunc(rows, func(r store.Row) bool {
		return slices.ContainsFunc(beats, func(d store.Doc) bool { return d.Name == nodeName(r.Owner) })
	})
	logs, err := e.liveLogs(ctx, rows)
	if err != nil {
		return err
	}
	tags := make([]int64, len(rows))
	for i := range rows {
		tags[i] = tag(&rows[i])
	}
	if err := e.store.Evict(ctx, tags); err != nil {
		e.cfg.Logger.Warn("could not end the transactions of a dead node; their locks may hold up its jobs", "error", err)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, row := range rows {
		r := policy.Result{Kind: policy.Crash, Node: "unknown", Log: logs[logName(&row)]}
		if n := v.node(row.Owner); n != nil {
			r.Node = n.Name
		}
		r.Reason = fmt.Sprintf("node %s died or was cut off during the run", r.Node)
		e.report(&Attempt{row: row, result: r, swept: true})
	}
	e.wake.raise()
	return nil
}
