package engine

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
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
	Peak    int64 `json:"peak,omitempty"` // the holder's clock.peak
}

func beatOf(d store.Doc) (b beat) {
	_ = json.Unmarshal([]byte(d.Value), &b) // without it, the lease still counts
	return b
}

func (e *Engine) beatDoc(id int64, running int) store.Doc {
	return store.NewDoc(beatKind, nodeName(id), policy.Encode(beat{Seen: e.Now(), Running: running, Peak: e.clock.peak.Load()}))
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

// keepLease renews this node's lease and watches the others', until ctx ends.
func (e *Engine) keepLease(ctx context.Context) {
	var watch leaseWatch
	for next := time.Now(); sleep(ctx, time.Until(next)); {
		sent := time.Now()
		beats, err := e.renew(ctx)
		if !e.health.note(ctx, "renewing the lease", err) {
			next = sent.Add(beatEvery / 8)
			continue
		}
		next = sent.Add(beatEvery)
		if silent := watch.silent(beats, sent, e.knownGone); silent != nil {
			e.health.note(ctx, "ending a dead node's lease", e.reap(ctx, silent))
		}
	}
}

// leaseWatch remembers since when each lease has been as it is.
type leaseWatch struct {
	seen map[string]sighting // by name
	last time.Time           // when it was last shown the leases
}

type sighting struct {
	version int64
	since   time.Time
}

// silent takes the leases that a renewal returned, and returns those that had been
// unchanged for deadAfter when it was sent.
func (w *leaseWatch) silent(beats []store.Doc, sent time.Time, knownGone func(id int64) bool) (silent []store.Doc) {
	// After an outage or a freeze, every node gets a whole lease to show that it
	// lives, unless it is known not to.
	if time.Since(w.last) > 2*beatEvery {
		maps.DeleteFunc(w.seen, func(name string, _ sighting) bool { return !knownGone(nodeID(name)) })
	}
	w.last = time.Now()
	before := w.seen
	w.seen = make(map[string]sighting, len(beats))
	for _, d := range beats {
		s := before[d.Name]
		if s.version != d.Version {
			s = sighting{d.Version, w.last}
		}
		w.seen[d.Name] = s
		if sent.Sub(s.since) >= deadAfter {
			silent = append(silent, d)
		}
	}
	return silent
}

// knownGone reports whether a node's process was on this machine, and has ended.
func (e *Engine) knownGone(id int64) bool {
	e.mu.Lock()
	self := e.node
	e.mu.Unlock()
	other := e.view.Load().node(id)
	return other != nil && self.succeeds(other, 0)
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
	e.mu.Lock()
	if slices.ContainsFunc(beats, func(d store.Doc) bool { return d.Name == mine.Name }) {
		e.renewed(sent)
		e.mu.Unlock()
		return beats, nil
	}
	e.lease.renewed = time.Time{}
	e.fence()
	e.mu.Unlock()
	if err = e.join(ctx); err == nil {
		e.cfg.Logger.Warn("this node was taken for dead; its runs are cancelled, and it joins anew")
	}
	return beats, err
}
