package main

import (
	"fmt"
	"slices"
	"time"

	robfig "github.com/robfig/cron/v3"

	"github.com/belfry/belfry"
)

const eachSecond = "* * * * * ?"

// everySecond measures cron jobs that are all due every second. A due time is
// missed unless its run starts before the next one.
func everySecond(jobs int) func(*trial) {
	return func(t *trial) {
		n, span := t.size(jobs), t.seconds(5)
		want := n * int(span/time.Second)
		seen := newStarts(want + 5*n)
		run := belfryCron
		if isQuartz(t.Contender) {
			run = quartzCron
		} else if t.Contender == "robfig" {
			run = robfigCron
		}
		got := seen.within(run(t, seen, n, span), span)
		expect(len(got) <= want, "%d runs for %d due times", len(got), want)
		t.report("missed", 100*float64(want-got.below(time.Second))/float64(want), "%")
		// Percentiles of only those runs that started would flatter a contender that drops the rest.
		if len(got) == want {
			t.reportLateness(got)
		}
		t.early(got)
	}
}

// watch lets one due time warm up, waits out the span after it, and returns when that began.
func (t *trial) watch(span time.Duration) time.Time {
	from := time.Now().Truncate(time.Second).Add(2 * time.Second)
	time.Sleep(time.Until(from))
	t.timed(func() { time.Sleep(span) })
	return from
}

func belfryCron(t *trial, seen *starts, n int, span time.Duration) time.Time {
	s, task := t.scheduler(belfry.Config{Workers: workers}), belfry.NewTask[struct{}]("tick")
	handle(s, task, seen.note)
	jobs := make([]belfry.Job, n)
	for i := range jobs {
		jobs[i] = task.Job(jobID(i), eachSecond, struct{}{})
	}
	for batch := range slices.Chunk(jobs, batchSize) {
		check(s.Put(t.ctx, batch...))
	}
	stop := t.run(s)
	time.Sleep(time.Second) // what came due during loading runs now
	from := t.watch(span)
	stop()
	if t.Store != memory {
		inSpan := fmt.Sprintf(" AND due >= %d AND due < %d", from.UnixNano(), from.Add(span).UnixNano())
		expectCount("recorded runs", t.database().count(succeeded+inSpan), len(seen.within(from, span)))
	}
	return from
}

func robfigCron(t *trial, seen *starts, n int, span time.Duration) time.Time {
	c := robfig.New(robfig.WithSeconds())
	for range n {
		// It does not tell a job its due time, so the latest possible one is assumed.
		must(c.AddFunc(eachSecond, func() { seen.note(time.Now().Truncate(time.Second)) }))
	}
	c.Start()
	from := t.watch(span)
	<-c.Stop().Done()
	return from
}
