package main

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/source"
	"github.com/belfry/belfry/tasks"
)

func interfaceWorkloads() (list []workload) {
	for _, w := range []struct {
		name         string
		small, large int
		run          func(t *trial, n int)
	}{
		{"default-config", 100, 100_000, func(t *trial, n int) { t.burst(newBelfry(t, 0), n) }},
		{"handle-tx", 100, 10_000, handleTx},
		{"in-tx", 1, 1000, inTx},
		{"shards", 4, 1000, shards},
		{"declare", 10, 10_000, declare},
		{"table", 10, 10_000, scanTable},
		{"http", 10, 20_000, httpTask},
		{"exec", 10, 1000, execTask},
	} {
		list = append(list,
			workload{name: fmt.Sprint(w.name, "-", w.small), run: func(t *trial) { w.run(t, w.small) }},
			workload{name: fmt.Sprint(w.name, "-", w.large), run: func(t *trial) { w.run(t, t.size(w.large)) }})
	}
	return append(list,
		workload{name: "binary-100", prepare: func(t *trial) { t.furnish(100) }, run: binary},
		workload{name: "binary-1000000", prepare: func(t *trial) { t.furnish(max(100, t.size(1_000_000))) }, run: binary})
}

// handleTx is a burst whose task inserts a row in the run's transaction.
func handleTx(t *trial, n int) {
	q := newBelfry(t, 0)
	q.db.exec("CREATE TABLE effects (n INTEGER PRIMARY KEY)")
	q.handle = func(s *belfry.Scheduler, task *belfry.Task[timer], note func(time.Time)) {
		task.HandleTx(s, func(ctx context.Context, tx *sql.Tx, r *belfry.Run[timer]) error {
			note(r.Due)
			_, err := tx.ExecContext(ctx, fmt.Sprintf("INSERT INTO effects VALUES (%d)", r.Args.N))
			return err
		})
	}
	t.burst(q, n)
	expectCount("rows written by the task", q.db.count("effects"), n)
}

// inTx times the caller's transactions, one after another, which each put n timers.
func inTx(t *trial, n int) {
	const commits = 100
	q := newBelfry(t, 0)
	took := t.timed(func() {
		for batch := range slices.Chunk(timers(0, commits*n, tomorrow(), 0), n) {
			tx := must(q.db.BeginTx(t.ctx, nil))
			check(q.nodes[0].In(tx).Put(t.ctx, q.jobs(batch)...))
			check(tx.Commit())
		}
	})
	expectCount("stored timers", q.waiting(), commits*n)
	t.millis("one transaction", took/commits)
}

// finish times jobs that are due now, from Put until they have all ended, in that many successful runs.
func (t *trial) finish(s *belfry.Scheduler, jobs []belfry.Job, runs int) {
	db := t.database()
	t.run(s)
	took := t.timed(func() {
		check(s.Put(t.ctx, jobs...))
		// Asking less often as time passes keeps the load low, and the error near 2%.
		began := time.Now()
		await("every job to end", func() bool {
			time.Sleep(time.Since(began) / 50)
			return db.count("belfry_jobs") == 0
		})
	})
	expectCount("successful runs", db.count(succeeded), runs)
	t.millis("put to recorded", took)
	t.throughput(runs, took)
}

func each(n int, job func(id string) belfry.Job) []belfry.Job {
	jobs := make([]belfry.Job, n)
	for i := range jobs {
		jobs[i] = job(jobID(i))
	}
	return jobs
}

func shards(t *trial, n int) {
	s, task := t.scheduler(belfry.Config{}), belfry.NewTask[struct{}]("noop")
	task.Handle(s, noop)
	job := task.Job("sharded", belfry.Now, struct{}{})
	job.Shards = n
	t.finish(s, []belfry.Job{job}, n)
}

func httpTask(t *trial, n int) {
	var hits atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hits.Add(1) }))
	defer server.Close()
	s := t.scheduler(belfry.Config{})
	tasks.Policy{}.HandleHTTP(s)
	t.finish(s, each(n, func(id string) belfry.Job { return tasks.HTTPJob(id, belfry.Now, tasks.HTTPArgs{URL: server.URL}) }), n)
	expectCount("requests", int(hits.Load()), n)
}

func execTask(t *trial, n int) {
	s := t.scheduler(belfry.Config{})
	tasks.Policy{AllowExec: true}.HandleExec(s)
	args := tasks.ExecArgs{Command: "echo >> ran", Dir: t.Dir}
	t.finish(s, each(n, func(id string) belfry.Job { return tasks.ExecJob(id, belfry.Now, args) }), n)
	expectCount("commands", len(must(os.ReadFile(filepath.Join(t.Dir, "ran")))), n)
}

const leapDay = "0 0 0 29 2 ?"

// declare times a start, from opening the store until the jobs are stored and the node is ready.
func declare(t *trial, n int) {
	task, db := belfry.NewTask[struct{}]("noop"), t.database()
	for _, name := range []string{"first start", "restart"} {
		var stop func()
		t.millis(name, t.timed(func() {
			s := t.scheduler(belfry.Config{})
			task.Handle(s, noop)
			check(s.Declare(each(n, func(id string) belfry.Job { return task.Job(id, leapDay, struct{}{}) })...))
			stop = t.run(s)
			await("the jobs to be stored", func() bool { return db.count("belfry_jobs") == n })
		}))
		stop()
	}
}

func scanTable(t *trial, n int) {
	s, db := t.scheduler(belfry.Config{}), t.database()
	belfry.NewTask[struct{}]("noop").Handle(s, noop)
	t.run(s)
	db.exec("CREATE TABLE plans (id VARCHAR(40) PRIMARY KEY, task VARCHAR(40), schedule VARCHAR(40))")
	db.exec("INSERT INTO plans VALUES " + joined(n, func(i int) string { return fmt.Sprintf("('%s', 'noop', '%s')", jobID(i), leapDay) }))
	scan := func() { check(source.Table{DB: db.DB, Table: "plans"}.Load(t.ctx, s)) }
	t.millis("first scan", t.timed(scan))
	expectCount("jobs", db.count("belfry_jobs"), n)
	t.millis("scan, no change", t.timed(scan))
	db.exec("UPDATE plans SET schedule = '@manual' WHERE id = 'job-0'")
	t.millis("scan, one change", t.timed(scan))
	expect(must(s.Get(t.ctx, "job-0")).Schedule == belfry.Manual, "the change did not reach the job")
}
