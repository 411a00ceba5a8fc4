package engine

import (
	"context"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

const (
	pollEvery = 330 * time.Millisecond
	pollGap   = 10 * time.Millisecond // at least, however many hints come
	// Other nodes are told of what comes due before their next poll or two.
	notifyWithin = time.Second
)

// lanes is what this node knows of where work waits.
type lanes struct {
	byName map[string]*lane
	served []*lane
	// Where the next turn starts in served, among lanes without a backlog and with one.
	next, nextBacklog int
}

type lane struct {
	policy.Lane
	name string
	task *task // nil unless this node serves the lane
	// head is at or before the first unowned row, as far as this node has heard.
	head store.Cursor

	rank, peers int   // this node's place among those that serve the lane
	backlog     bool  // the last scan was full
	stalls      int   // scans in a row that left due rows behind
	rest        int64 // no scan before this
}

var nowhere = store.Cursor{Wake: store.Never}

// lower notes that a lane has a row at c. The caller holds e.mu.
func (e *Engine) lower(name string, c store.Cursor) *lane {
	l := e.lanes.byName[name]
	if l == nil {
		l = &lane{Lane: policy.ParseLane(name), name: name, head: nowhere}
		e.lanes.byName[name] = l
		e.consider(l, e.view.Load())
	}
	l.lower(c)
	return l
}

func (l *lane) lower(c store.Cursor) {
	if c.Before(l.head) {
		l.head = c
	}
}

// chooseLanes decides anew which lanes this node serves. The caller holds e.mu.
func (e *Engine) chooseLanes() {
	v := e.view.Load()
	e.lanes.served = nil
	for _, l := range e.lanes.byName {
		ignored := l.task == nil
		if e.consider(l, v); ignored && l.task != nil {
			l.head = store.Cursor{} // polls have passed it over
		}
	}
	e.wake.raise()
}

func (e *Engine) consider(l *lane, v *view) {
	t := e.tasks[l.Task]
	if l.task = nil; t == nil || l.Inbox || v.paused[l.Task] {
		return
	}
	peers := v.peers(l.Lane)
	if l.rank = slices.IndexFunc(peers, func(p policy.Peer) bool { return p.ID == e.node.ID }); l.rank >= 0 {
		l.task, l.peers = t, len(peers)
		e.lanes.served = append(e.lanes.served, l)
	}
}

// committed tells this node, the others and OnRun what a transaction did.
// Created are rows that it wrote besides its batch.
func (e *Engine) committed(s *policy.Step, created []store.Row, byLoop bool) {
	var urgent, sooner bool
	soon := s.Now + int64(notifyWithin)
	e.mu.Lock()
	for _, rows := range [][]store.Row{created, s.Insert, s.Replace, s.Update} {
		var l *lane
		for i := range rows {
			switch r := &rows[i]; {
			case r.Owner != 0:
				if policy.ParseLane(r.Lane).Inbox && !e.interruptRow(r) {
					urgent = true
				}
			case e.node.ID == 0:
				urgent = urgent || r.Wake < soon
			default:
				if l == nil || l.name != r.Lane {
					l = e.lower(r.Lane, nowhere)
				}
				if r.Wake <= s.Now && l.stalls > 0 {
					l.stalls, l.rest, sooner = 0, 0, true // this row, at least, is not held
				}
				sooner = sooner || r.Wake < l.head.Wake
				l.lower(store.Cursor{Wake: r.Wake, ID: r.ID})
				urgent = urgent || r.Wake < soon && (l.task == nil || l.peers > 1 && !byLoop)
			}
		}
	}
	e.mu.Unlock()
	if sooner && !byLoop {
		e.wake.raise()
	}
	if urgent {
		e.store.Notify(e.self)
	}
	if e.cfg.OnRun != nil {
		for i := range s.Runs {
			e.callback("OnRun", func() { e.cfg.OnRun(&s.Runs[i]) })
		}
	}
}

// watch polls until ctx ends: at once after a hint, and a few times a second without.
func (e *Engine) watch(ctx context.Context) {
	for e.poke.wait(ctx, pollEvery-pollGap) {
		began := time.Now()
		e.health.note(ctx, "looking for changes", e.survey(ctx))
		sleep(ctx, min(max(pollGap, 4*time.Since(began)), pollEvery))
	}
}

// survey learns of whatever other processes have changed.
func (e *Engine) survey(ctx context.Context) error {
	ctx, cancel := e.patience(ctx, 5*time.Second)
	defer cancel()
	p, err := e.poll(ctx, e.unserved()...)
	if err == nil && p.Stamp != e.view.Load().stamp {
		_, err = e.look(ctx)
	}
	if err != nil {
		return err
	}
	for _, inbox := range e.noteLanes(p.Lanes) {
		rows, err := e.store.Rows(ctx, store.RowFilter{Lane: inbox})
		if err != nil {
			return err
		}
		e.mu.Lock()
		for i := range rows {
			e.interruptRow(&rows[i])
		}
		e.mu.Unlock()
	}
	return nil
}

// unserved lists the lanes that are no concern of this node.
func (e *Engine) unserved() (names []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for name, l := range e.lanes.byName {
		if l.task == nil {
			names = append(names, name)
		}
	}
	return names
}

// noteLanes takes a poll's lanes, and returns this node's inboxes among them.
func (e *Engine) noteLanes(heads map[string]int64) (inboxes []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for name, wake := range heads {
		if l := e.lower(name, store.Cursor{Wake: wake}); l.Inbox && l.Node == e.node.ID {
			inboxes = append(inboxes, name)
		}
	}
	// Lanes named after nodes come and go. One forgotten too soon is in the next poll.
	if len(e.lanes.byName) > 2*len(heads)+100 {
		for name := range e.lanes.byName {
			if _, ok := heads[name]; !ok {
				delete(e.lanes.byName, name)
			}
		}
		e.chooseLanes()
	}
	e.wake.raise()
	return inboxes
}
