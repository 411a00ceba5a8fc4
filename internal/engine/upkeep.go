package engine

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

const (
	upkeepEvery = time.Second
	sweepEvery  = 5 * time.Minute
	pruneEvery  = time.Minute
	keepDead    = 24 * time.Hour
	keepEvents  = 400 * 24 * time.Hour
	maxEvents   = 100_000
	// claimSlack is how far ahead of this node's clock a claim may have been made.
	claimSlack = time.Minute
)

// upkeep does the node's chores until ctx ends.
func (e *Engine) upkeep(ctx context.Context) {
	var (
		live   []int64
		sweeps []time.Time // when to sweep, soonest first
		logs   = map[string]int{}
		every  = upkeepEvery
	)
	if e.traits.Private {
		every = pruneEvery
	}
	for ok := true; ok; ok = e.chore.wait(ctx, every) {
		// When a node is gone, sweep at once, and again for a claim of its that was still under way.
		now, was := time.Now(), live
		if live = e.view.Load().live(); was == nil || slices.ContainsFunc(was, func(id int64) bool { return !slices.Contains(live, id) }) {
			sweeps = []time.Time{now, now.Add(fenceAfter)}
		}
		if len(sweeps) == 0 {
			sweeps = append(sweeps, now.Add(sweepEvery))
		}
		if !sweeps[0].After(now) && e.health.note(ctx, "taking over runs", e.sweep(ctx)) {
			sweeps = sweeps[1:]
		}
		if err := e.syncSources(ctx); err != nil {
			e.health.note(ctx, "applying declarations", err)
		}
		if e.traits.Private {
			continue
		}
		if err := e.shareLogs(ctx, logs); err != nil {
			e.health.note(ctx, "storing logs", err)
		}
	}
}

func (v *view) live() []int64 {
	ids := []int64{}
	for _, n := range v.nodes {
		if n.Died == 0 {
			ids = append(ids, n.ID)
		}
	}
	return ids
}

// sweep reports every claim of a node without a lease as a crash.
func (e *Engine) sweep(ctx context.Context) error {
	ctx, cancel := e.patience(ctx, time.Minute)
	defer cancel()
	v := e.view.Load()
	rows, err := e.store.Rows(ctx, store.RowFilter{Owned: true, NotOwners: v.live(), WakeBy: e.Now() + int64(claimSlack)})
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

// prune trims history until ctx ends. One node does it for all, in small steps,
// and comes back sooner the more it found to do.
func (e *Engine) prune(ctx context.Context) {
	for wait := time.Second; sleep(ctx, wait); wait = min(2*wait+time.Second, pruneEvery) {
		e.mu.Lock()
		id := e.node.ID
		e.mu.Unlock()
		if live := e.view.Load().live(); len(live) == 0 || live[0] != id {
			continue
		}
		for more := true; more && ctx.Err() == nil; {
			began := time.Now()
			bounded, cancel := e.patience(ctx, time.Minute)
			var err error
			more, err = e.store.Prune(bounded, e.retention())
			cancel()
			if e.health.note(ctx, "pruning history", err) && more {
				wait = 0
				sleep(ctx, time.Since(began)/2)
			}
		}
		if wait == pruneEvery {
			e.health.note(ctx, "forgetting dead nodes", e.forget(ctx))
		}
	}
}

func (e *Engine) retention() (r store.Retention) {
	now := e.Now()
	for class, keep := range e.cfg.Keep {
		r.Runs[class] = store.Bound{Before: now - int64(keep.Age), Count: int64(keep.Count)}
	}
	r.Events = store.Bound{Before: now - int64(keepEvents), Count: maxEvents}
	return r
}

// forget deletes what dead nodes have left behind.
func (e *Engine) forget(ctx context.Context) error {
	ctx, cancel := e.patience(ctx, time.Minute)
	defer cancel()
	logs, err := e.store.Docs(ctx, logKind)
	if err != nil {
		return err
	}
	v, now := e.view.Load(), e.Now()
	var docs []store.Doc
	for _, d := range logs {
		owner, _, _ := strings.Cut(d.Name, "/")
		id, _ := strconv.ParseInt(owner, 36, 64)
		if n := v.node(id); n == nil || n.Died != 0 && now-n.Died > int64(sweepEvery) {
			docs = append(docs, store.Doc{Kind: logKind, Name: d.Name})
		}
	}
	for _, n := range v.nodes {
		if n.Died != 0 && now-n.Died > int64(keepDead) {
			docs = append(docs, store.Doc{Kind: store.Watched, Name: nodeDoc + nodeName(n.ID)})
		}
	}
	for selector, h := range v.holds {
		if h.Nodes != nil && !slices.ContainsFunc(h.Nodes, func(id int64) bool { return v.node(id) != nil }) {
			docs = append(docs, store.Doc{Kind: store.Watched, Name: holdDoc + selector})
		}
	}
	return e.saveAll(ctx, docs)
}
