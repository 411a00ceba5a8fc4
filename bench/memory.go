package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/go-co-op/gocron/v2"
	"github.com/google/uuid"
	robfig "github.com/robfig/cron/v3"

	"github.com/belfry/belfry"
)

// A table is a contender that holds numbered cron jobs in memory.
type table struct {
	add, reschedule func(n int, expr string)
	next            func(n int) time.Time
	count           func() int
}

func newTable(t *trial, size int) table {
	switch t.Contender {
	case "gocron":
		return gocronTable(size)
	case "robfig":
		return robfigTable()
	}
	return belfryTable(t)
}

func belfryTable(t *trial) table {
	s, task := t.scheduler(belfry.Config{}), belfry.NewTask[struct{}]("noop")
	task.Handle(s, noop)
	t.run(s)
	return table{
		add: func(n int, expr string) { check(s.Put(t.ctx, task.Job(jobID(n), belfry.Cron(expr), struct{}{}))) },
		reschedule: func(n int, expr string) {
			check(s.Update(t.ctx, jobID(n), func(j *belfry.Job) error {
				j.Schedule = belfry.Cron(expr)
				return nil
			}))
		},
		next: func(n int) time.Time { return must(s.Get(t.ctx, jobID(n))).Next },
		count: func() (n int) {
			for _, err := range s.Jobs(t.ctx, belfry.JobFilter{}) {
				check(err)
				n++
			}
			return n
		},
	}
}

func gocronTable(size int) table {
	s, task := must(gocron.NewScheduler()), gocron.NewTask(func() {})
	s.Start()
	ids := make([]uuid.UUID, size)
	return table{
		add:        func(n int, expr string) { ids[n] = must(s.NewJob(gocron.CronJob(expr, false), task)).ID() },
		reschedule: func(n int, expr string) { must(s.Update(ids[n], gocron.CronJob(expr, false), task)) },
		next: func(n int) time.Time {
			jobs := s.Jobs()
			return must(jobs[slices.IndexFunc(jobs, func(j gocron.Job) bool { return j.ID() == ids[n] })].NextRun())
		},
		count: func() int { return len(s.Jobs()) },
	}
}

// robfigTable is not started, and only adds: a running one sorts all its jobs at every change.
func robfigTable() table {
	c := robfig.New()
	return table{
		add:   func(_ int, expr string) { must(c.AddFunc(expr, func() {})) },
		count: func() int { return len(c.Entries()) },
	}
}

func noop(context.Context, *belfry.Run[struct{}]) error { return nil }

// dailyTimes returns an expression for each minute of the day.
func dailyTimes() []string {
	exprs := make([]string, 24*60)
	for i := range exprs {
		exprs[i] = fmt.Sprintf("%d %d * * *", i%60, i/60)
	}
	return exprs
}

// edit times adding jobs one by one to a running scheduler, and then moving some.
func edit(t *trial) {
	n, moves, daily := t.size(100_000), t.size(10_000), dailyTimes()
	jobs := newTable(t, n)
	defer t.profile()()
	began := time.Now()
	for i := range n {
		jobs.add(i, daily[i%len(daily)])
	}
	added := time.Now()
	for i := range moves {
		jobs.reschedule(i*n/moves, daily[(i+7)%len(daily)])
	}
	t.millis("add all", added.Sub(began))
	t.report("reschedule one", time.Since(added).Seconds()*1e6/float64(moves), "µs")
	expectCount("jobs", jobs.count(), n)
	expectCount("the minute of a moved job", jobs.next(0).Local().Minute(), 7)
}

// heap measures the live heap and stacks that jobs add.
func heap(t *trial) {
	live := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc + m.StackInuse)
	}
	n, daily := t.size(100_000), dailyTimes()
	jobs := newTable(t, n)
	before := live()
	for i := range n {
		jobs.add(i, daily[i%len(daily)])
	}
	t.report("heap per job", (live()-before)/float64(n), "B")
	runtime.KeepAlive(daily)
	expectCount("jobs", jobs.count(), n)
	runtime.KeepAlive(jobs)
}
