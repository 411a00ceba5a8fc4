package belfry

import (
	"bytes"
	"encoding/json"
	"errors"
	"time"
	"unicode/utf8"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/plain"
	"github.com/belfry/belfry/internal/policy"
)

// Job is an id, a task, its arguments and a schedule. Task.Job makes one; every
// other field is optional. In JSON, durations are text such as "90s".
type Job struct {
	// ID is the caller's key: up to 255 bytes of UTF-8, compared byte for byte.
	ID   string `json:"id"`
	Task string `json:"task"`
	// Args is the task's argument, up to 1 MiB and 64 levels deep.
	Args     json.RawMessage `json:"args,omitempty"`
	Schedule Schedule        `json:"schedule"`
	// Zone is an IANA name or an offset such as GMT+08:00. The default is Scheduler.Zone.
	Zone string `json:"zone,omitempty"`

	// Start and End bound the due times; InitialDelay holds back the first.
	Start        time.Time     `json:"start,omitzero"`
	End          time.Time     `json:"end,omitzero"`
	InitialDelay time.Duration `json:"initial_delay,omitempty"`
	Paused       bool          `json:"paused,omitempty"`
	Description  string        `json:"description,omitempty"`

	// Timeout cancels an attempt's context. Zero means none.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Attempts is the tries for each due time; zero means 10 for a one-off and
	// otherwise 1. Crashes are counted apart.
	Attempts int     `json:"attempts,omitempty"`
	Misfire  Misfire `json:"misfire,omitempty"`
	// Expire is the lateness past which no attempt starts. Zero means never.
	Expire  time.Duration `json:"expire,omitempty"`
	Overlap Overlap       `json:"overlap,omitempty"`
	// AtMostOnce allows one attempt, and none after a crash.
	AtMostOnce bool `json:"at_most_once,omitempty"`

	// RunOn lists node names, IP addresses and label=value pairs, any of which may run the job.
	RunOn []string `json:"run_on,omitempty"`
	// Shards is how many runs each due time makes, spread over the nodes.
	Shards int `json:"shards,omitempty"`
	// ShardArgs gives each shard, from 0, its Run.ShardArg.
	ShardArgs []string `json:"shard_args,omitempty"`
	// Broadcast makes one run on every node that could run the job.
	Broadcast bool `json:"broadcast,omitempty"`
	// Calendar names the working days; due times on other days are skipped.
	Calendar string `json:"calendar,omitempty"`
	// Overwrite matters for a declared job only.
	Overwrite Overwrite `json:"overwrite,omitempty"`

	made      madeArgs
	homebound bool // set by its source, just before it is drafted
}

var errNotUTF8 = errors.New("is not valid UTF-8")

// madeArgs is what Task.Job knows about the arguments that it encoded.
type madeArgs struct {
	task, args string
	err        error
}

// Misfire says what a recurring job does when it is over a minute late. Less late, it runs once.
type Misfire string

// The misfire rules.
const (
	MisfireOnce Misfire = "once" // run the latest due time; the default
	MisfireSkip Misfire = "skip" // wait for the next
	MisfireAll  Misfire = "all"  // run the last 100, one after another
)

// Overlap says what happens to a due time that comes while the job is running.
type Overlap string

// The overlap rules.
const (
	OverlapSkip    Overlap = "skip"    // the default
	OverlapQueue   Overlap = "queue"   // one run follows straight after
	OverlapReplace Overlap = "replace" // interrupt the run, and start anew once it has returned
	OverlapAllow   Overlap = "allow"   // run side by side
)

// Overwrite says how a declaration meets an operator's edits. By default, a field
// that the source changed takes the source's value, and any other keeps its edit.
type Overwrite string

// The other ways to meet.
const (
	OverwriteAlways Overwrite = "always" // drop all edits whenever the source is loaded or changes the job
	OverwriteNever  Overwrite = "never"  // only create the job; Reset takes the source's values
)

// draft checks j, as declared by source if that is set.
func (j *Job) draft(e *engine.Engine, source string) (policy.Draft, policy.Def, error) {
	def := policy.Def{
		Task: j.Task, Schedule: policy.Tidy(string(j.Schedule)), Zone: plain.Text(j.Zone), InitialDelay: j.InitialDelay,
		Paused: j.Paused, Description: j.Description, Timeout: j.Timeout, Attempts: j.Attempts,
		Misfire: string(j.Misfire), Expire: j.Expire, Overlap: string(j.Overlap), AtMostOnce: j.AtMostOnce,
		Shards: j.Shards, Broadcast: j.Broadcast, Calendar: j.Calendar, Overwrite: string(j.Overwrite), Source: source,
		Homebound: j.homebound,
	}
	trusted := j.made.task == j.Task && j.made.args == string(j.Args)
	err := j.fillArgs(&def, trusted)
	if err == nil {
		def.RunOn, err = policy.NewList("run_on", j.RunOn)
	}
	if err == nil {
		def.ShardArgs, err = policy.NewList("shard_args", j.ShardArgs)
	}
	if err == nil && (!j.Start.IsZero() || !j.End.IsZero()) {
		if def.Zone == "" {
			def.Zone = e.ZoneFor(def.Schedule)
		}
		var loc *time.Location
		if loc, err = e.Location(def.Zone); err == nil {
			def.Start, def.End = policy.Nanos(policy.InZone(j.Start, loc)), policy.Nanos(policy.InZone(j.End, loc))
		}
	}
	if err != nil {
		return policy.Draft{}, def, err
	}
	if def.End == policy.Never {
		def.End = 0
	}
	d, err := e.Draft(j.ID, &def, trusted)
	return d, def, err
}

func (j *Job) fillArgs(def *policy.Def, trusted bool) error {
	switch {
	case trusted && j.made.err != nil:
		return &FieldError{Field: "args", Err: j.made.err}
	case trusted:
		def.Args = j.made.args
	case !utf8.Valid(j.Args):
		return &FieldError{Field: "args", Err: errNotUTF8}
	case len(j.Args) > 0:
		var compact bytes.Buffer
		if err := json.Compact(&compact, j.Args); err != nil {
			return policy.Invalid("args", "is not JSON: %v", err)
		}
		def.Args = compact.String()
	}
	if def.Args == "null" {
		def.Args = ""
	}
	return nil
}

// jobOf undoes draft.
func jobOf(e *engine.Engine, id string, d policy.Def) Job {
	loc, err := e.Location(d.Zone)
	if err != nil {
		loc = time.UTC // the job's problem says why
	}
	j := Job{
		ID: id, Task: d.Task, Schedule: Schedule(d.Schedule), Zone: d.Zone,
		Start: policy.Time(d.Start, loc), End: policy.Time(d.End, loc), InitialDelay: d.InitialDelay,
		Paused: d.Paused, Description: d.Description, Timeout: d.Timeout, Attempts: d.Attempts,
		Misfire: Misfire(d.Misfire), Expire: d.Expire, Overlap: Overlap(d.Overlap), AtMostOnce: d.AtMostOnce,
		RunOn: d.RunOn.Items(), Shards: d.Shards, ShardArgs: d.ShardArgs.Items(), Broadcast: d.Broadcast,
		Calendar: d.Calendar, Overwrite: Overwrite(d.Overwrite),
		made: madeArgs{task: d.Task, args: d.Args}, // they were checked when they were stored
	}
	if d.Args != "" {
		j.Args = json.RawMessage(d.Args)
	}
	return j
}
