package main

import (
	"context"
	"fmt"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/testenv"
)

// baseline is Belfry without the burden that a growth workload is about.
const baseline = "baseline"

func growthWorkloads() []workload {
	both, half := []string{self, baseline}, goal{target: times(0.5)}
	backlog := func(t *trial) { t.fill("bulk", time.Now(), t.size(1_000_000)) }
	return []workload{
		{name: "waiting", contenders: both, run: amongOthers, prepare: func(t *trial) { t.fill("timer", tomorrow(), t.size(10_000_000)) },
			goals: goals{"p50 lateness": half, "p99 lateness": half, "peak memory": {target: atMost(100)}}},
		{name: "steady", run: steady, goals: goals{"sag": {target: atMost(10)}, "growth": {target: atMost(10)}}},
		{name: "backlog", prepare: backlog, run: behindBacklog, goals: goals{"worst lateness": {target: atMost(50)}, "missed": {target: atMost(0)}}},
		{name: "foreign-backlog", contenders: both, prepare: backlog, run: amongOthers, goals: goals{"p50 lateness": {target: times(0.8)}, "CPU": {target: times(0.8)}}},
		{name: "long-runs", contenders: both, run: crowded(longRuns), goals: goals{"throughput": half}},
		{name: "many-tasks", contenders: both, run: crowded(manyTasks), goals: goals{"throughput": half}},
		{name: "many-nodes", contenders: both, run: crowded(manyNodes), goals: goals{"throughput": half}},
		{name: "idle", run: idle, goals: goals{"queries a second": {target: atMost(5)}, "CPU": {target: atMost(1)}}},
	}
}

// reportCPU reports the share of one core that this process uses during f.
func (t *trial) reportCPU(f func()) {
	used := func() time.Duration {
		var u syscall.Rusage
		check(syscall.Getrusage(syscall.RUSAGE_SELF, &u))
		return time.Duration(u.Utime.Nano() + u.Stime.Nano())
	}
	before, began := used(), time.Now()
	f()
	t.report("CPU", 100*float64(used()-before)/float64(time.Since(began)), "%")
}

// amongOthers is the lateness workload, in a store that holds other timers too.
func amongOthers(t *trial) {
	t.reportCPU(func() { lateness(t) })
	if kB, err := strconv.ParseFloat(procField("self/status", "VmHWM"), 64); err == nil {
		t.report("peak memory", kB*1024/1e6, "MB")
	}
}

// behindBacklog watches a job that is due five times a second while its node works off the backlog.
func behindBacklog(t *trial) {
	const period = 200 * time.Millisecond
	n, seen := t.size(1_000_000), newStarts(0)
	s, tick := t.scheduler(belfry.Config{Workers: workers}), belfry.NewTask[timer]("tick")
	var done atomic.Int64
	handle(s, belfry.NewTask[timer]("bulk"), func(time.Time) { done.Add(1) })
	handle(s, tick, seen.note)
	check(s.PauseTask(t.ctx, "bulk"))
	stop := t.run(s)
	from := time.Now().Add(time.Second)
	job := tick.Job("tick", belfry.Every(period), timer{})
	job.Start = from
	check(s.Put(t.ctx, job))
	time.Sleep(time.Until(from) - period/10)
	check(s.ResumeTask(t.ctx, "bulk"))
	took := t.timed(func() { await("the backlog to run", func() bool { return int(done.Load()) >= n }) })
	want := int(took/period) + 1
	time.Sleep(time.Second)
	stop()

	expectCount("starts of the backlog", int(done.Load()), n)
	expectCount("jobs left", t.database().count("belfry_jobs"), 1)
	got := seen.within(from, time.Duration(want)*period)
	t.early(got)
	t.millis("p50 lateness", got.percentile(50))
	t.millis("worst lateness", got.percentile(100))
	t.report("missed", 100*float64(want-len(got))/float64(want), "%")
	t.throughput(n, took)
}

// crowded is the burst workload on a queue that crowd sets up.
func crowded(crowd func(*trial) *belfryQueue) func(*trial) {
	return func(t *trial) {
		if t.Contender == baseline {
			burst(t)
		} else {
			t.burst(crowd(t), t.size(100_000))
		}
	}
}

// longRuns adds runs that never end, of the burst's own task, and a worker for each.
func longRuns(t *trial) *belfryQueue {
	n := t.size(5000)
	q := newBelfry(t, workers+n)
	var held atomic.Int64
	load(q, timers(-n, n, time.Now(), 0))
	q.handle = func(s *belfry.Scheduler, task *belfry.Task[timer], note func(time.Time)) {
		task.Handle(s, func(ctx context.Context, r *belfry.Run[timer]) error {
			if r.Args.N >= 0 {
				note(r.Due)
				return nil
			}
			held.Add(1)
			<-ctx.Done()
			return ctx.Err()
		})
	}
	q.started = func() { await("the long runs to start", func() bool { return int(held.Load()) >= n }) }
	return q
}

func manyTasks(t *trial) *belfryQueue {
	q := newBelfry(t, workers)
	for i := 1; i < t.size(1000); i++ {
		q.tasks = append(q.tasks, belfry.NewTask[timer](fmt.Sprint("timer-", i)))
	}
	return q
}

func manyNodes(t *trial) *belfryQueue {
	const nodes = 20
	q := newBelfry(t, workers/nodes)
	for i := 1; i < nodes; i++ {
		q.nodes = append(q.nodes, t.scheduler(belfry.Config{Node: fmt.Sprint("node-", i), Workers: workers / nodes}))
	}
	return q
}

// idle watches a node whose timers are all due tomorrow. A second node counts
// messages, through a proxy whose work must stay out of the first one's CPU.
func idle(t *trial) {
	span := t.seconds(15)
	settled := func() (stop func()) {
		q := newBelfry(t, 0)
		load(q, timers(0, 100, tomorrow(), 0))
		handle(q.nodes[0], q.tasks[0], func(time.Time) { panic("a timer ran a day early") })
		stop = t.run(q.nodes[0])
		time.Sleep(t.seconds(5))
		return stop
	}
	stop := settled()
	t.reportCPU(func() { t.timed(func() { time.Sleep(span) }) })
	stop()
	if t.Store == lite {
		return
	}
	proxy := must(testenv.StartProxy(t.DB))
	t.DB = proxy.URL()
	settled()
	before := proxy.Messages()
	time.Sleep(span)
	t.report("queries a second", float64(proxy.Messages()-before)/span.Seconds(), "")
}
