package belfry

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"time"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/policy"
)

// Run is one attempt at one due time of a job, as its task sees it.
type Run[T any] struct {
	JobID string
	Task  string
	Args  T
	// Due is the time that the run stands for, in the job's zone.
	Due time.Time
	// Attempt counts from 1, crashes included.
	Attempt int
	// Key is for idempotency. It is the same across retries and takeovers, and
	// differs for another due time or shard, a manual run, or a reused id.
	Key string
	// Shard counts from 0 to Shards-1. A job without shards has one.
	Shard, Shards int
	// ShardArg is this shard's entry in Job.ShardArgs.
	ShardArg string
	// Log writes to the run's history, which keeps the first 4 and the last 28
	// KiB, and to Config.Logger.
	Log *slog.Logger
	// Trace is what Config.Trace returned when the job was put.
	Trace string
}

func newRun[T any](a *engine.Attempt) *Run[T] {
	r := &Run[T]{
		JobID: a.JobID(), Task: a.Cur.Task, Due: policy.Time(a.Cur.Due, a.Plan.Loc),
		Attempt: a.Cur.Attempts + 1, Key: a.Key(), Log: a.Log(), Trace: a.Trace,
	}
	r.Shard, r.Shards = a.Shard()
	if args := a.Plan.ShardArgs.Items(); r.Shard >= 0 && r.Shard < len(args) {
		r.ShardArg = args[r.Shard]
	}
	return r
}

func (r *Run[T]) decode(args string) error {
	if _, none := any(&r.Args).(*struct{}); none || args == "" {
		return nil
	}
	if err := json.Unmarshal([]byte(args), &r.Args); err != nil {
		return Permanent(fmt.Errorf("args do not fit task %q: %w", r.Task, err))
	}
	return nil
}
