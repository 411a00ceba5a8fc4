package main

import (
	"slices"
	"sync"
	"time"
)

// starts collects when tasks began. It is safe for concurrent use.
type starts struct {
	mu   sync.Mutex
	list []start
}

type start struct {
	due  int64 // Unix nanoseconds
	late time.Duration
}

// newStarts has room for n, so that noting them allocates nothing.
func newStarts(n int) *starts { return &starts{list: make([]start, 0, n)} }

// note is the whole task of most workloads.
func (s *starts) note(due time.Time) { s.add(start{due.UnixNano(), time.Since(due.Round(0))}) }

func (s *starts) add(one start) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.list = append(s.list, one)
}

func (s *starts) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.list)
}

// delays are how late some starts were; early ones are negative.
type delays []time.Duration

// within returns the delays of the starts that were due in the span that begins at from.
func (s *starts) within(from time.Time, span time.Duration) (d delays) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, one := range s.list {
		if offset := time.Duration(one.due - from.UnixNano()); offset >= 0 && offset < span {
			d = append(d, one.late)
		}
	}
	return d
}

func (d delays) below(limit time.Duration) (n int) {
	for _, late := range d {
		if late < limit {
			n++
		}
	}
	return n
}

// percentile is of the distance from the due time, so that being early earns nothing.
func (d delays) percentile(p int) time.Duration {
	expect(len(d) > 0, "no run started")
	off := make(delays, len(d))
	for i, late := range d {
		off[i] = late.Abs()
	}
	slices.Sort(off)
	return off[(len(off)*p+99)/100-1]
}

// early counts the early starts. Any fails the trial, except for Quartz, which
// by design stops waiting 2 ms before the time.
func (t *trial) early(d delays) int {
	n := d.below(0)
	if n > 0 && !isQuartz(t.Contender) {
		expect(false, "%d of %d runs started early, by up to %v", n, len(d), -slices.Min(d))
	}
	return n
}

func (t *trial) reportLateness(d delays) {
	t.early(d)
	t.millis("p50 lateness", d.percentile(50))
	t.millis("p99 lateness", d.percentile(99))
}
