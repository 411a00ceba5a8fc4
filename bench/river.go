package main

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"
)

// riverLead is how far ahead River must know a timer, as its scheduler runs every 5 s.
const riverLead = 6 * time.Second

type riverMode int

const (
	riverPlain riverMode = iota
	// riverKeyed inserts are unique by argument.
	riverKeyed
	// riverStaged inserts jobs as River's scheduler would leave them, available
	// from their due time. Otherwise its pauses could fall into the timed part.
	riverStaged
)

// Kind implements river.JobArgs.
func (timer) Kind() string { return "timer" }

type riverQueue[Tx any] struct {
	t      *trial
	db     database
	client *river.Client[Tx]
	keyed  bool
	note   func(time.Time)
}

func newRiver(t *trial, mode riverMode) queue {
	if t.Store == lite {
		db := t.database()
		db.SetMaxOpenConns(1) // as River's driver advises
		return riverOn(t, riversqlite.New(db.DB), mode)
	}
	cfg := must(pgxpool.ParseConfig(t.DB))
	cfg.MaxConns = 40 // no inserting goroutine waits for one
	return riverOn(t, riverpgxv5.New(must(pgxpool.NewWithConfig(t.ctx, cfg))), mode)
}

func riverOn[Tx any](t *trial, driver riverdriver.Driver[Tx], mode riverMode) queue {
	migrator := must(rivermigrate.New(driver, &rivermigrate.Config{Logger: warnings()}))
	must(migrator.Migrate(t.ctx, rivermigrate.DirectionUp, nil))
	q := &riverQueue[Tx]{t: t, db: t.database(), keyed: mode == riverKeyed}
	cfg := &river.Config{
		FetchCooldown:     2 * time.Millisecond,
		FetchPollInterval: 20 * time.Millisecond,
		JobTimeout:        -1, // Belfry has none by default either
		Logger:            warnings(),
		Queues:            map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workers}},
		Workers:           river.NewWorkers(),
	}
	river.AddWorker(cfg.Workers, river.WorkFunc(func(_ context.Context, job *river.Job[timer]) error {
		q.note(job.ScheduledAt)
		return nil
	}))
	if mode == riverStaged {
		cfg.Middleware = []rivertype.Middleware{river.JobInsertMiddlewareFunc(stage)}
	}
	q.client = must(river.NewClient(driver, cfg))
	return q
}

func stage(ctx context.Context, jobs []*rivertype.JobInsertParams, insert func(context.Context) ([]*rivertype.JobInsertResult, error)) ([]*rivertype.JobInsertResult, error) {
	for _, job := range jobs {
		job.State = rivertype.JobStateAvailable
	}
	return insert(ctx)
}

func (q *riverQueue[Tx]) put(timers []timer) {
	jobs := make([]river.InsertManyParams, len(timers))
	for i, one := range timers {
		jobs[i] = river.InsertManyParams{Args: one, InsertOpts: &river.InsertOpts{ScheduledAt: one.due, UniqueOpts: river.UniqueOpts{ByArgs: q.keyed}}}
	}
	if q.keyed {
		must(q.client.InsertMany(q.t.ctx, jobs)) // which is all that Insert does for one
	} else {
		must(q.client.InsertManyFast(q.t.ctx, jobs))
	}
}

func (q *riverQueue[Tx]) start(note func(time.Time)) {
	q.note = note
	check(q.client.Start(q.t.ctx))
}

func (q *riverQueue[Tx]) loaded()       { q.db.exec("ANALYZE river_job") }
func (q *riverQueue[Tx]) waiting() int  { return q.db.count("river_job WHERE state <> 'completed'") }
func (q *riverQueue[Tx]) recorded() int { return q.db.count("river_job WHERE state = 'completed'") }
