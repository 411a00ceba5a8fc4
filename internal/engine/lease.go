package engine

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// A node holds its lease by rewriting one document. No clocks are compared: a
// peer that has seen the document unchanged for deadAfter, while its own
// renewals went through, deletes it. The holder gives up its runs before that.
const (
	beatEvery  = 2 * time.Second
	fenceAfter = 8 * time.Second
	deadAfter  = 9500 * time.Millisecond
	beatKind   = "lease"
)

type lease struct {
	renewed time.Time // when the last renewal that worked was sent
	timer   *time.Timer
	idle    signal // closed by the loop once a stopping node has nothing left to do
}

// beat is the value of a lease.
type beat struct {
	Seen    int64 `json:"seen"`
	Running int   `json:"running"`
}

func beatOf(d store.Doc) (b beat) {
	_ = json.Unmarshal([]byte(d.Value), &b) // only ever shown, or a hint
	return b
}

func (e *Engine) beatDoc(id int64, running int) store.Doc {
	return store.NewDoc(beatKind, nodeName(id), policy.Encode(beat{Seen: e.Now(), Running: running}))
}

// leased reports whether this node may start runs. The caller holds e.mu.
func (e *Engine) leased() bool {
	return e.traits.OneWriter || time.Since(e.lease.renewed) < fenceAfter
}

// fence cancels the runs that another node is about to take. The caller holds e.mu.
func (e *Engine) fence() {
	for _, a := range e.running {
		if !a.Plan.AtMostOnce {
			a.cancel(errNoLease)
		}
	}
}

// renewed extends the lease. The caller holds e.mu.
func (e *Engine) renewed(sent time.Time) {
	if e.traits.OneWriter {
		return
	}
	if !e.leased() {
		e.wake.raise()
	}
	if e.lease.timer != nil {
		e.lease.timer.Stop()
	}
	e.lease.renewed = sent
	e.lease.timer = time.AfterFunc(fenceAfter-time.Since(sent), func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		if !e.leased() {
			e.fence()
		}
	})
}

// join takes a new lease, and ends that of any process which this one replaces.
func (e *Engine) join(ctx context.Context) error {
	ctx, cancel := e.patience(ctx, 5*time.Second)
	defer cancel()
	if err := e.setClock(ctx); err != nil {
		return err
	}
	n, sent := e.describe(), time.Now()
	n.ID, n.Sources = newID(), e.sources.digests()
	e.mu.Lock()
	n.Tasks, n.Stopping = e.taskNames(), e.node.Stopping
	e.mu.Unlock()
	err := e.store.Write(ctx, func(tx store.Tx) error {
		v, err := e.readView(ctx, tx)
		if err != nil {
			return err
		}
		beats, err := tx.Docs(ctx, beatKind)
		if err != nil {
			return err
		}
		for _, d := range beats {
			id, _ := strconv.ParseInt(d.Name, 36, 64)
			if old := v.node(id); old != nil && n.succeeds(old, time.Duration(e.Now()-beatOf(d).Seen)) {
				if err := e.bury(ctx, tx, d, old); err != nil {
					return err
				}
			}
		}
		return errors.Join(tx.Save(ctx, e.beatDoc(n.ID, 0), store.Absent), saveNode(ctx, tx, &n))
	})
	if err != nil {
		return err
	}
	e.mu.Lock()
	e.node, e.stale = n, true // a task may have been added meanwhile
	if e.lanes.byName == nil {
		e.lanes.byName = map[string]*lane{}
	}
	e.renewed(sent)
	e.mu.Unlock()
	e.store.Notify(e.self)
	e.poke.raise()
	return nil
}

func saveNode(ctx context.Context, tx store.Tx, n *Node) error {
	return tx.Save(ctx, store.NewDoc(store.Watched, nodeDoc+nodeName(n.ID), policy.Encode(n)), store.AnyVersion)
}

// announce stores what has changed about this node.
func (e *Engine) announce(ctx context.Context) error {
	digests := e.sources.digests()
	e.mu.Lock()
	n, stale := e.node, e.stale
	if e.stale = false; stale {
		n.Tasks = e.taskNames()
	}
	e.mu.Unlock()
	if !stale || n.ID == 0 {
		return nil
	}
	n.Sources, n.Addresses = digests, addresses()
	err := e.store.Write(ctx, func(tx store.Tx) error {
		// Locking the lease keeps a node that has been buried from coming back.
		beats, err := tx.Docs(ctx, beatKind, nodeName(n.ID))
		if err != nil || len(beats) == 0 {
			return err
		}
		if err := tx.Save(ctx, store.NewDoc(beatKind, beats[0].Name, beats[0].Value), beats[0].Version); err != nil {
			return err
		}
		return saveNode(ctx, tx, &n)
	})
	if err == nil {
		e.store.Notify(e.self)
		_, err = e.look(ctx)
	}
	if err != nil {
		e.touchNode()
	}
	return err
}

func (e *Engine) touchNode() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stale = true
}

// leave gives the lease back.
func (e *Engine) leave(ctx context.Context) error {
	e.mu.Lock()
	id := e.node.ID
	e.mu.Unlock()
	if id == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, windDown)
	defer cancel()
	err := e.saveAll(ctx, []store.Doc{{Kind: beatKind, Name: nodeName(id)}, {Kind: store.Watched, Name: nodeDoc + nodeName(id)}})
	if err != nil {
		e.cfg.Logger.Warn("could not sign off; the lease will run out instead", "error", err)
	}
	e.store.Notify(e.self)
	return nil
}

// bury ends a lease that has not changed since it was seen as d.
func (e *Engine) bury(ctx context.Context, tx store.Tx, d store.Doc, n *Node) error {
	if err := tx.Save(ctx, store.Doc{Kind: beatKind, Name: d.Name}, d.Version); err != nil || n == nil {
		return err
	}
	dead := *n
	dead.Died = e.Now()
	return saveNode(ctx, tx, &dead)
}

// sighting is when a lease was first seen as it is.
type sighting struct {
	version int64
	since   time.Time
}

// keepLease renews this node's lease and watches the others', until ctx ends.
func (e *Engine) keepLease(ctx context.Context) {
	var (
		seen map[string]sighting
		last time.Time
	)
	for wait := time.Duration(0); sleep(ctx, wait); {
		sent := time.Now()
		beats, err := e.renew(ctx)
		if wait = beatEvery - time.Since(sent); !e.health.note(ctx, "renewing the lease", err) {
			wait = beatEvery / 8
			continue
		}
		// After an outage or a freeze, every node gets a whole lease to show that it lives.
		if time.Since(last) > 2*beatEvery {
			seen = nil
		}
		last = time.Now()
		before := seen
		seen = make(map[string]sighting, len(beats))
		for _, d := range beats {
			s := before[d.Name]
			if s.version != d.Version {
				s = sighting{d.Version, last}
			}
			if seen[d.Name] = s; sent.Sub(s.since) >= deadAfter {
				e.health.note(ctx, "ending a dead node's lease", e.reap(ctx, d))
			}
		}
	}
}

// renew renews the lease, or takes a new one if it was lost, and returns all leases.
func (e *Engine) renew(ctx context.Context) ([]store.Doc, error) {
	e.mu.Lock()
	mine := e.beatDoc(e.node.ID, len(e.running))
	e.mu.Unlock()
	sent := time.Now()
	bounded, cancel := e.patience(ctx, beatEvery)
	defer cancel()
	beats, err := e.store.Renew(bounded, mine)
	if err != nil {
		return nil, err
	}
	held := slices.ContainsFunc(beats, func(d store.Doc) bool { return d.Name == mine.Name })
	e.mu.Lock()
	if held {
		e.renewed(sent)
	} else {
		e.lease.renewed = time.Time{}
		e.fence()
	}
	e.mu.Unlock()
	if !held {
		e.cfg.Logger.Warn("this node was taken for dead; its runs are cancelled, and it joins anew")
		err = e.join(ctx)
	}
	return beats, err
}

func (e *Engine) reap(ctx context.Context, d store.Doc) error {
	ctx, cancel := e.patience(ctx, beatEvery)
	defer cancel()
	id, _ := strconv.ParseInt(d.Name, 36, 64)
	n := e.view.Load().node(id)
	err := e.store.Write(ctx, func(tx store.Tx) error { return e.bury(ctx, tx, d, n) })
	if err == nil && n != nil {
		e.cfg.Logger.Warn("a node has stopped renewing its lease; taking over its runs", "node", n.Name)
		e.store.Notify(e.self)
		e.poke.raise()
	}
	return err
}
