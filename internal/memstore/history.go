package memstore

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/belfry/belfry/internal/store"
)

const pageSize = 256

type history struct {
	max    int // ordinary runs; enforced as they come, as a burst could outrun Prune
	lastID int64
	runs   [store.Classes]queue
	events []store.Event

	// started counts attempts by job, and by job and due time. It covers the ids
	// up to indexed, and catches up only when asked, which crons never do.
	started map[store.Probe]int
	indexed int64
}

// queue is runs, oldest first, in pages so that growing copies nothing.
type queue struct {
	pages      []*[pageSize]store.Run
	first, len int
	spare      *[pageSize]store.Run
}

func (q *queue) at(i int) *store.Run { return &q.pages[(q.first+i)/pageSize][(q.first+i)%pageSize] }

func (q *queue) push() *store.Run {
	if q.first+q.len == len(q.pages)*pageSize {
		if q.spare == nil {
			q.spare = new([pageSize]store.Run)
		}
		q.pages, q.spare = append(q.pages, q.spare), nil
	}
	q.len++
	return q.at(q.len - 1)
}

func (h *history) dropOldest(q *queue) {
	if r := q.at(0); r.ID <= h.indexed {
		h.index(r, -1)
	}
	if q.first, q.len = q.first+1, q.len-1; q.first == pageSize {
		q.spare, q.pages[0] = q.pages[0], nil
		q.first, q.pages = 0, q.pages[1:]
	}
}

func (h *history) apply(b *store.Batch) {
	for i := range b.Runs {
		q := &h.runs[b.Runs[i].Class]
		if b.Runs[i].Class != store.Kept && h.max > 0 && q.len >= h.max {
			h.dropOldest(q)
		}
		h.lastID++
		r := q.push()
		*r = b.Runs[i]
		r.ID = h.lastID
	}
	for _, ev := range b.Events {
		h.lastID++
		ev.ID = h.lastID
		h.events = append(h.events, ev)
	}
}

func (h *history) index(r *store.Run, by int) {
	if r.Started == 0 {
		return
	}
	for _, p := range []store.Probe{{Job: r.Job}, {Job: r.Job, Due: r.Due}} {
		if h.started[p] += by; h.started[p] == 0 {
			delete(h.started, p)
		}
	}
}

func (h *history) Started(_ context.Context, probes []store.Probe) ([]bool, error) {
	if h.started == nil {
		h.started = map[store.Probe]int{}
	}
	for c := range h.runs {
		q := &h.runs[c]
		for i := q.len - 1; i >= 0 && q.at(i).ID > h.indexed; i-- {
			h.index(q.at(i), 1)
		}
	}
	h.indexed = h.lastID
	started := make([]bool, len(probes))
	for i, p := range probes {
		started[i] = h.started[p] > 0
	}
	return started, nil
}

// Runs implements store.Store.
func (s *Store) Runs(_ context.Context, f store.RunFilter) (found []store.Run, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range store.Classes {
		if f.Trouble && c == store.Ordinary {
			continue
		}
		q, before := &s.runs[c], len(found)
		for i := q.len - 1; i >= 0 && (f.Limit == 0 || len(found)-before < f.Limit); i-- {
			r := q.at(i)
			if (f.Before == 0 || r.ID < f.Before) && cmp.Or(f.Job, r.Job) == r.Job &&
				cmp.Or(f.Task, r.Task) == r.Task && cmp.Or(f.State, r.State) == r.State && cmp.Or(f.Due, r.Due) == r.Due {
				found = append(found, *r)
			}
		}
	}
	slices.SortFunc(found, func(a, b store.Run) int { return cmp.Compare(b.ID, a.ID) })
	return found[:min(len(found), cmp.Or(f.Limit, len(found)))], nil
}

// Tally implements store.Store.
func (s *Store) Tally(_ context.Context, since, width int64) ([]store.Bucket, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	buckets := map[store.Bucket]store.Bucket{}
	for c := range s.runs {
		for q, i := &s.runs[c], 0; i < q.len; i++ {
			r := q.at(i)
			if r.Ended < since {
				continue
			}
			key := store.Bucket{Start: r.Ended - (r.Ended-since)%width, State: r.State}
			b := cmp.Or(buckets[key], key)
			b.Count++
			if r.Attempt == 1 {
				late := (r.Started - r.Due) / 1000
				b.Timed, b.LateSum, b.LateMost = b.Timed+1, b.LateSum+late, max(b.LateMost, late)
			}
			buckets[key] = b
		}
	}
	return slices.Collect(maps.Values(buckets)), nil
}

// Events implements store.Store.
func (s *Store) Events(_ context.Context, f store.EventFilter) (found []store.Event, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, ev := range slices.Backward(s.events) {
		if (f.Before == 0 || ev.ID < f.Before) && cmp.Or(f.Job, ev.Job) == ev.Job {
			if found = append(found, ev); len(found) == f.Limit {
				break
			}
		}
	}
	return found, nil
}

// Prune implements store.Store.
func (s *Store) Prune(_ context.Context, r store.Retention) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	over := func(b store.Bound, at int64, n int) bool { return at < b.Before || b.Count > 0 && int64(n) > b.Count }
	for c, bound := range r.Runs {
		for q := &s.runs[c]; q.len > 0 && over(bound, q.at(0).Ended, q.len); {
			s.dropOldest(q)
		}
	}
	for len(s.events) > 0 && over(r.Events, s.events[0].At, len(s.events)) {
		s.events = s.events[1:]
	}
	return false, nil
}
