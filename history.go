package belfry

import (
	"context"
	"encoding/json"
	"iter"
	"time"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// RunState is what became of an attempt or a due time.
type RunState string

// The states of a run.
const (
	RunRunning   RunState = policy.Running
	RunSucceeded RunState = policy.Succeeded
	// RunFailed is an error, a panic or a timeout.
	RunFailed RunState = policy.Failed
	// RunInterrupted is an attempt ended by Stop, Cancel, OverlapReplace or its node's shutdown.
	RunInterrupted RunState = policy.Interrupted
	// RunLost is an attempt whose node died. Whether it took effect is unknown.
	RunLost RunState = policy.Lost
	// RunSkipped is a due time ruled out by overlap, a pause or a calendar.
	RunSkipped RunState = policy.Skipped
	// RunMissed is a due time that no node got to in time.
	RunMissed RunState = policy.Missed
	// RunExpired is a due time that was later than Job.Expire allows.
	RunExpired RunState = policy.Expired
)

// RunInfo is an attempt, or the record of due times that had none. Its times are in UTC.
type RunInfo struct {
	Job   string    `json:"job"`
	Task  string    `json:"task"`
	State RunState  `json:"state"`
	Due   time.Time `json:"due"`
	// Count due times, from Due to Until, share this record, if it is for more than one.
	Count int64     `json:"count,omitempty"`
	Until time.Time `json:"until,omitzero"`

	Started time.Time `json:"started,omitzero"` // zero if no attempt was made
	Ended   time.Time `json:"ended,omitzero"`
	Node    string    `json:"node,omitempty"`
	Attempt int       `json:"attempt,omitempty"`
	Shard   int       `json:"shard"` // -1 for Task.AfterShards
	Shards  int       `json:"shards"`
	Manual  bool      `json:"manual,omitempty"`
	// Key is Run.Key. With Attempt, it names the run from its start onwards.
	Key string `json:"key"`

	// Error is why the attempt did not succeed, or why there was none.
	Error string `json:"error,omitempty"`
	// Retry is when the next attempt was planned for; zero if this one is final.
	Retry time.Time `json:"retry,omitzero"`
	Log   string    `json:"log,omitempty"`
	// Args is kept for a one-off that ended without success. RunNow runs it again.
	Args json.RawMessage `json:"args,omitempty"`

	// Cursor, as RunFilter.After, goes on with a listing after this run.
	Cursor string `json:"-"`
}

func utc(ns int64) time.Time { return policy.Time(ns, time.UTC) }

func runInfo(r *store.Run) RunInfo {
	d := policy.DetailOf(r)
	info := RunInfo{
		Job: r.Job, Task: r.Task, State: RunState(r.State), Due: utc(r.Due), Count: d.Count, Until: utc(d.Until),
		Started: utc(r.Started), Ended: utc(r.Ended), Node: r.Node, Attempt: int(r.Attempt),
		Shard: int(r.Shard), Shards: max(d.Shards, 1), Manual: d.Manual, Key: policy.Key(r.Job, r.Born, r.Due, r.Shard, d.Manual),
		Error: d.Reason, Retry: utc(d.RetryAt), Log: d.Log,
	}
	if d.Job != nil && d.Job.Args != "" {
		info.Args = json.RawMessage(d.Job.Args)
	}
	return info
}

// RunFilter selects runs. The zero value selects all.
type RunFilter struct {
	Job   string
	Task  string
	State RunState
	// Due, with Job, selects the attempts and shards of one due time.
	Due time.Time
	// Trouble selects what is kept longer: failed, lost and expired runs, and
	// one-offs that were stopped.
	Trouble bool
	// After is the Cursor of the last run of the page before.
	After string
}

// Runs lists the runs under way and then history, newest first, reading a page
// at a time. An error ends the sequence.
func (s *Scheduler) Runs(ctx context.Context, f RunFilter) iter.Seq2[RunInfo, error] {
	filter := store.RunFilter{Job: f.Job, Task: f.Task, State: string(f.State), Due: policy.Nanos(f.Due), Trouble: f.Trouble}
	return convert(s.e.Runs(ctx, filter, f.After), func(e engine.Entry) RunInfo {
		info := runInfo(&e.Run)
		info.Cursor = e.Cursor
		return info
	})
}
