package main

import (
	"context"
	"log/slog"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/mysql"
	"github.com/belfry/belfry/postgres"
	"github.com/belfry/belfry/sqlite"
)

const succeeded = "belfry_runs WHERE state = 'succeeded'"

func warnings() *slog.Logger {
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
}

// open returns nil for the memory store.
func (t *trial) open() *belfry.Store {
	switch t.Store {
	case pg:
		return must(postgres.Open(t.ctx, t.DB))
	case mariadb:
		return must(mysql.Open(t.ctx, t.DB))
	case lite:
		return must(sqlite.Open(t.ctx, t.DB))
	}
	return nil
}

// scheduler makes one with connections of its own, as a process would have.
func (t *trial) scheduler(cfg belfry.Config) *belfry.Scheduler {
	cfg.Store, cfg.Logger = t.open(), warnings()
	return must(belfry.New(cfg))
}

// run returns once s is a node. Stop returns once it has recorded its runs and left.
func (t *trial) run(s *belfry.Scheduler) (stop func()) {
	ctx, cancel := context.WithCancel(t.ctx)
	var wg sync.WaitGroup
	wg.Go(func() { check(s.Run(ctx)) })
	await("the node to be ready", func() bool { return s.Ready() == nil })
	return func() {
		cancel()
		wg.Wait()
	}
}

// handle gives s a task that only notes its due time.
func handle[T any](s *belfry.Scheduler, task *belfry.Task[T], note func(time.Time)) {
	task.Handle(s, func(_ context.Context, r *belfry.Run[T]) error {
		note(r.Due)
		return nil
	})
}

func jobID(n int) string { return "job-" + strconv.Itoa(n) }

// belfryQueue deals timers out over its tasks, and runs them on all its nodes.
type belfryQueue struct {
	t      *trial
	db     database
	nodes  []*belfry.Scheduler
	tasks  []*belfry.Task[timer]
	handle func(*belfry.Scheduler, *belfry.Task[timer], func(time.Time))
	// started, if set, holds start until the nodes are as a workload needs them.
	started func()
}

func newBelfry(t *trial, workers int) *belfryQueue {
	node := t.scheduler(belfry.Config{Workers: workers})
	return &belfryQueue{t, t.database(), []*belfry.Scheduler{node}, []*belfry.Task[timer]{belfry.NewTask[timer]("timer")}, handle[timer], nil}
}

func (q *belfryQueue) jobs(timers []timer) []belfry.Job {
	jobs := make([]belfry.Job, len(timers))
	for i, one := range timers {
		jobs[i] = q.tasks[one.N%len(q.tasks)].Job(jobID(one.N), belfry.At(one.due), one)
	}
	return jobs
}

func (q *belfryQueue) put(timers []timer) { check(q.nodes[0].Put(q.t.ctx, q.jobs(timers)...)) }

func (q *belfryQueue) start(note func(time.Time)) {
	for _, s := range q.nodes {
		for _, task := range q.tasks {
			q.handle(s, task, note)
		}
		q.t.run(s)
	}
	if q.started != nil {
		q.started()
	}
}

// loaded does nothing: Belfry is measured as it comes.
func (q *belfryQueue) loaded() {}

func (q *belfryQueue) waiting() int  { return q.db.count("belfry_jobs") }
func (q *belfryQueue) recorded() int { return q.db.count(succeeded) }
