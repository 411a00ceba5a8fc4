package engine

import (
	"context"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

const (
	maxBatch     = 1000 // claims, and results, in one exchange
	memoryBatch  = 128  // in memory no commit is shared, and small batches stay in the cache
	maxTurnLanes = 100
	minPile      = 50 // results that are worth a transaction of their own
	// maxSleep is how long a step of the clock, or a suspend, goes unnoticed.
	maxSleep = time.Second
	// stagger parts the nodes that wake for the same row, so that they take turns.
	stagger = time.Millisecond
	// clearWay is how long before other work is due that a backlog's batches shrink.
	clearWay = 20 * time.Millisecond
	// heldFor is how long a result waits when another transaction holds its row.
	heldFor = 20 * time.Millisecond
)

// turn is one pass of the loop: the results to record and the lanes to scan.
type turn struct {
	// On a database server, a second loop records piles of results while the first claims.
	recorder  bool
	fakeClock bool

	ended        []*Attempt
	scans        []scan
	held         []*Attempt // results whose rows were busy, from earlier turns
	heldTil      int64
	limit        int // of claims, and of results
	backlogLimit int // of claims from lanes with a backlog

	step    policy.Step
	flushed store.Extent
	rows    []store.Row
	claimed []*Attempt
}

type scan struct {
	lane *lane
	task *task
	from store.Cursor
	// What it found.
	head           store.Cursor
	full, unshared bool
}

// loop claims and records until ctx ends. Runs get their values from base.
func (e *Engine) loop(ctx, base context.Context, t *turn, wake signal) {
	most := maxBatch
	if e.traits.Private {
		most = memoryBatch
	}
	t.limit = most
	timer := time.NewTimer(maxSleep)
	defer timer.Stop()
	for failures := 0; ctx.Err() == nil; {
		if wait := e.plan(t); len(t.ended)+len(t.scans) == 0 {
			t.rest(ctx, timer, wake, wait)
			continue
		}
		err := e.exchange(ctx, base, t)
		if e.health.note(ctx, "claiming and recording runs", err) {
			failures, t.limit = 0, min(2*t.limit, most)
			continue
		}
		// A smaller batch may pass where a large one timed out.
		failures, t.limit = failures+1, max(t.limit/2, 1)
		sleep(ctx, min(5*time.Millisecond<<min(failures, 10), time.Second))
	}
}

// rest sleeps for at most wait. The last stretch is slept outside Go's timers,
// which are coarse, unless that does not move the clock: then it is a test's.
func (t *turn) rest(ctx context.Context, timer *time.Timer, wake signal, wait time.Duration) {
	if !t.fakeClock && wait < maxSleep {
		if wait <= timerGrain {
			began := time.Now()
			nap(wait)
			t.fakeClock = time.Since(began) == 0
			return
		}
		wait -= timerGrain
	}
	timer.Reset(wait)
	select {
	case <-wake:
	case <-timer.C:
	case <-ctx.Done():
	}
}

// plan fills t with what can be done now, and returns how long to sleep if that is nothing.
func (e *Engine) plan(t *turn) time.Duration {
	now := e.Now()
	next := now + int64(maxSleep)
	e.mu.Lock()
	defer e.mu.Unlock()

	if len(t.held) > 0 && (t.heldTil <= now || t.heldTil > next) {
		e.ended, t.held = append(e.ended, t.held...), nil
	} else if len(t.held) > 0 {
		next = t.heldTil
	}
	t.scans = t.scans[:0]
	if !t.recorder && !e.node.Stopping && e.leased() {
		next = min(next, e.planScans(t, now))
	}
	n := e.toRecord(t)
	clear(t.ended)
	t.ended = append(t.ended[:0], e.ended[:n]...)
	e.ended = slices.Delete(e.ended, 0, n)

	if !t.recorder && e.unrecorded == 0 && len(e.running) == 0 && e.lease.idle != nil {
		close(e.lease.idle)
		e.lease.idle = nil
	}
	return time.Duration(next - now)
}

// toRecord returns how many of the waiting results t takes.
func (e *Engine) toRecord(t *turn) int {
	switch pile := len(e.ended) >= minPile; {
	case pile && !t.recorder && !e.traits.OneWriter:
		e.pile.raise()
		return 0
	case !pile && t.recorder:
		return 0
	}
	return min(len(e.ended), t.limit)
}

// planScans picks the lanes that are due, and returns when the next one will be.
// Lanes with a backlog come last, and take turns.
func (e *Engine) planScans(t *turn, now int64) int64 {
	next := e.pick(t, now, false)
	// Other work that is due, or nearly, should not wait for a whole batch of backlog.
	if t.backlogLimit = t.limit; len(t.scans) > 0 && len(t.scans) < maxTurnLanes || next-now < int64(clearWay) {
		t.backlogLimit = max(t.limit/4, 1)
	}
	// What is not recorded runs again after a crash, so claims do not get far ahead.
	if len(e.ended) < 2*maxBatch {
		next = min(next, e.pick(t, now, true))
	}
	return next
}

// pick adds due lanes, with or without a backlog, to the turn.
func (e *Engine) pick(t *turn, now int64, backlog bool) int64 {
	next, served, turn := store.Never, e.lanes.served, &e.lanes.next
	if backlog {
		turn = &e.lanes.nextBacklog
	}
	for i, first, n := 0, *turn, maxTurnLanes; i < len(served) && n > 0; i++ {
		l := served[(first+i)%len(served)]
		if l.backlog != backlog {
			continue
		}
		if at := l.ready(now); at > now {
			next = min(next, at)
			continue
		}
		if room, wait := e.room(l.task); room == 0 && !l.Fans {
			if wait > 0 {
				next = min(next, now+int64(wait))
			}
			continue
		}
		// The next turn starts after the last lane if this one is full, and else after the first.
		if n--; *turn == first || n == 0 {
			*turn = (first + i + 1) % len(served)
		}
		t.scans = append(t.scans, scan{lane: l, task: l.task, from: l.head})
		l.head = nowhere // so that what is put during the exchange is not overwritten
	}
	return next
}

// ready returns when this node should next scan l.
func (l *lane) ready(now int64) int64 {
	at := l.head.Wake
	if at != store.Never && l.peers > 1 {
		place := (uint64(l.rank) + policy.Hash(uint64(at), l.name)) % uint64(l.peers)
		at += int64(min(place, 4)) * int64(stagger)
	}
	if l.rest > now+int64(maxSleep) {
		l.rest = 0 // the clock has stepped back
	}
	return max(at, l.rest)
}

// scanned notes what a scan found. The caller holds e.mu.
func (s *scan) scanned(now int64) {
	l := s.lane
	l.lower(s.head)
	switch l.backlog = s.full; {
	case s.full || s.head.Wake > now:
		l.stalls, l.rest = 0, 0
	case s.unshared:
		l.rest = now + int64(min(l.peers, 5))*int64(stagger)
	default: // another transaction holds a due row
		l.stalls++
		l.rest = now + int64(min(stagger<<min(l.stalls, 6), heldFor))
	}
}
