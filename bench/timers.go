package main

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const batchSize = 1000

// A timer is a one-off job, and also its argument.
type timer struct {
	N   int `json:"n"`
	due time.Time
}

// A queue is a contender that stores timers durably.
type queue interface {
	// put stores timers in one commit.
	put(timers []timer)
	// start runs timers as they come due, with note as the task.
	start(note func(due time.Time))
	// loaded is the contender's chance to tune the database.
	loaded()
	// waiting and recorded count unfinished and finished timers in the database.
	waiting() int
	recorded() int
}

// timers numbers n timers from first, due step apart.
func timers(first, n int, due time.Time, step time.Duration) []timer {
	list := make([]timer, n)
	for i := range list {
		list[i] = timer{first + i, due.Add(time.Duration(i) * step)}
	}
	return list
}

func load(q queue, list []timer) {
	for batch := range slices.Chunk(list, batchSize) {
		q.put(batch)
	}
}

// ahead returns a due time at least lead from now, in whole milliseconds, which all contenders can store.
func (t *trial) ahead(lead time.Duration) time.Time {
	if t.Contender == "river" {
		lead = max(lead, riverLead)
	}
	return time.Now().Add(lead + t.Slack).Truncate(time.Millisecond)
}

func tomorrow() time.Time { return time.Now().Add(24 * time.Hour).Truncate(time.Second) }

// burst times 100,000 timers that are due at one instant.
func burst(t *trial) {
	switch n := t.size(100_000); t.Contender {
	case "sql":
		bareBurst(t, n)
	case "river":
		t.burst(newRiver(t, riverStaged), n)
	default:
		t.burst(newBelfry(t, workers), n)
	}
}

// burst reports the throughput from the due time until the database has recorded all n runs.
func (t *trial) burst(q queue, n int) {
	// A sample that stays waiting tells how long loading will take.
	sample, already := max(1, n/25), q.waiting()
	began := time.Now()
	load(q, timers(n, sample, tomorrow(), 0))
	due := t.ahead(time.Since(began)*time.Duration(n/sample)*13/10 + 1500*time.Millisecond)

	seen := newStarts(n)
	load(q, timers(0, n, due, 0))
	q.loaded()
	q.start(seen.note)
	stop := t.profile()
	sleepUntil(due)
	await("every timer to start", func() bool { return seen.count() >= n })
	end := await("every run to be recorded", func() bool { return q.recorded() >= n })
	stop()

	expectCount("starts", seen.count(), n)
	expectCount("recorded runs", q.recorded(), n)
	expectCount("timers left", q.waiting(), already+sample)
	started := seen.within(due, 1)
	expectCount("starts for the due time", len(started), n)
	t.early(started)
	t.throughput(n, end.Sub(due))
}

// lateness measures timers that come due at 200 a second.
func lateness(t *trial) {
	const step = 5 * time.Millisecond
	warm, span := time.Second/2, t.seconds(8)
	if isQuartz(t.Contender) {
		warm = t.seconds(quartzWarmUp)
	}
	n := int((warm + span) / step)
	seen := newStarts(n)
	var first time.Time
	switch {
	case isQuartz(t.Contender):
		first = quartzTimers(t, seen, n, step)
	case t.Contender == "river":
		first = t.trickle(newRiver(t, riverPlain), seen, n, step)
	default:
		first = t.trickle(newBelfry(t, workers), seen, n, step)
	}
	expectCount("starts", seen.count(), n)
	measured := seen.within(first.Add(warm), span)
	expectCount("starts after the warm-up", len(measured), int(span/step))
	t.reportLateness(measured)
	t.report("early", float64(t.early(seen.within(first, warm+span))), "")
}

// trickle runs n timers, step apart, and returns the first due time.
func (t *trial) trickle(q queue, seen *starts, n int, step time.Duration) time.Time {
	q.start(seen.note)
	first := t.ahead(1500 * time.Millisecond)
	load(q, timers(0, n, first, step))
	q.loaded()
	defer t.profile()()
	sleepUntil(first)
	time.Sleep(time.Duration(n) * step)
	await("every run to be recorded", func() bool { return q.recorded() >= n })
	expectCount("recorded runs", q.recorded(), n)
	return first
}

// puts times keyed inserts by a client that runs nothing.
func puts(total, goroutines, perCall int) func(*trial) {
	return func(t *trial) {
		var q queue
		if t.Contender == "river" {
			q = newRiver(t, riverKeyed)
		} else {
			q = newBelfry(t, workers)
		}
		n, due := t.size(total), tomorrow()
		put := func(list []timer) {
			calls := slices.Collect(slices.Chunk(list, perCall))
			parallel(goroutines, len(calls), func(i int) { q.put(calls[i]) })
		}
		warm, list := timers(n, max(1, n/20), due, time.Millisecond), timers(0, n, due, time.Millisecond)
		put(warm)
		t.throughput(n, t.timed(func() { put(list) }))
		q.put(list[:1]) // a key that is stored already adds no row
		expectCount("stored timers", q.waiting(), len(warm)+n)
	}
}

// parallel calls f with each number below n.
func parallel(goroutines, n int, f func(int)) {
	var (
		wg   sync.WaitGroup
		next atomic.Int64
	)
	for range goroutines {
		wg.Go(func() {
			for i := int(next.Add(1)); i <= n; i = int(next.Add(1)) {
				f(i - 1)
			}
		})
	}
	wg.Wait()
}
