package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/store"
)

const (
	pruneEvery = time.Minute
	keepDead   = 24 * time.Hour
	keepEvents = 400 * 24 * time.Hour
	maxEvents  = 100_000
)

// prune trims history until ctx ends. One node does it for all, in small steps,
// and comes back sooner the more it found to do.
func (e *Engine) prune(ctx context.Context) {
	forgot := time.Now()
	for wait := time.Second; sleep(ctx, wait); wait = min(2*wait+time.Second, pruneEvery) {
		e.mu.Lock()
		id := e.node.ID
		e.mu.Unlock()
		if live, _ := e.view.Load().census(); len(live) == 0 || live[0] != id {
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
		if time.Since(forgot) >= pruneEvery {
			forgot = time.Now()
			e.health.note(ctx, "forgetting dead nodes", e.forgetDead(ctx))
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

// forgetDead deletes what dead nodes have left behind.
func (e *Engine) forgetDead(ctx context.Context) error {
	ctx, cancel := e.patience(ctx, time.Minute)
	defer cancel()
	logs, err := e.store.Docs(ctx, logKind)
	if err != nil {
		return err
	}
	// Nodes are read after the logs: an owner may have only just joined.
	v, err := e.look(ctx)
	if err != nil {
		return err
	}
	now := e.Now()
	var docs []store.Doc
	for _, d := range logs {
		owner, _, _ := strings.Cut(d.Name, "/")
		if n := v.node(nodeID(owner)); n == nil || n.Died != 0 && now-n.Died > int64(sweepEvery) {
			docs = append(docs, store.Doc{Kind: logKind, Name: d.Name})
		}
	}
	for _, n := range v.nodes {
		if n.Died != 0 && now-n.Died > int64(keepDead) {
			docs = append(docs, noNode(n.ID))
		}
	}
	for selector, h := range v.holds {
		if h.Nodes != nil && !slices.ContainsFunc(v.nodes, func(n *Node) bool { return h.holds(selector, n) }) {
			docs = append(docs, store.Doc{Kind: store.Watched, Name: holdDoc + selector})
		}
	}
	return e.saveAll(ctx, docs)
}
