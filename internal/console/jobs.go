package console

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/policy"
)

func (c *console) jobs(p *page) error {
	search := strings.TrimSpace(p.Query("q"))
	filter := belfry.JobFilter{Search: search, Task: p.Query("task"), Source: p.Query("source"), Only: p.Query("only"), After: p.Query("after")}
	jobs, err := take(c.s.Jobs(p.ctx, filter), pageSize)
	if err != nil {
		return err
	}
	tasks, err := c.taskNames(p.ctx)
	if err != nil {
		return err
	}
	// Someone who pastes the id of a one-off wants it whether or not it has ended.
	var ended string
	if search != "" && !slices.ContainsFunc(jobs.Items, func(j belfry.JobInfo) bool { return j.ID == search }) {
		runs, err := take(c.s.Runs(p.ctx, belfry.RunFilter{Job: search}), 0)
		if err != nil {
			return err
		}
		if runs.More {
			ended = search
		}
	}
	return p.render(http.StatusOK, "jobs", map[string]any{
		"Jobs": jobs, "Tasks": tasks, "Ended": ended, "Filtered": filter != belfry.JobFilter{},
	})
}

// standing returns a job's state or, for one that merely waits, what is wrong with it.
func (c *console) standing(j belfry.JobInfo) string {
	switch {
	case j.State != engine.Scheduled:
	case j.Problem != "":
		return "problem"
	case !j.Next.IsZero() && c.now().Sub(j.Next) > engine.LateAfter:
		return "late"
	case j.Failing > 0:
		return "failing"
	}
	return j.State
}

// taskNames lists the tasks that nodes have. Unlike Tasks, it counts no backlog.
func (c *console) taskNames(ctx context.Context) (names []string, _ error) {
	nodes, err := c.s.Nodes(ctx)
	for _, n := range nodes {
		names = append(names, n.Tasks...)
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// find is Get for a job that may have ended.
func (c *console) find(ctx context.Context, id string) (_ belfry.JobInfo, exists bool, _ error) {
	j, err := c.s.Get(ctx, id)
	if errors.Is(err, belfry.ErrNotFound) {
		return j, false, nil
	}
	return j, err == nil, err
}

// jobData is a job or, if it has ended, what history and the audit trail know of it.
type jobData struct {
	belfry.JobInfo
	Exists   bool
	Notes    []note
	Times    []time.Time
	Settings []difference
	Edits    []difference
	Glance   []belfry.RunInfo // oldest first
	Runs     listing[belfry.RunInfo]
	Parts    []shard
	Changes  listing[change]
	// Rerun is set for a one-off that ended without success.
	Rerun bool
	nodes []belfry.NodeInfo
}

const (
	glanceRuns  = 60
	jobRuns     = 12
	jobChanges  = 8
	previewSize = 5
	// shardEntries is how many attempts at one due time are read: ten for each of the most shards.
	shardEntries = 10 * policy.MaxShards
)

func (c *console) job(p *page) (err error) {
	id, d := p.Query("id"), jobData{}
	if id == "" {
		return p.redirect("jobs")
	}
	if d.JobInfo, d.Exists, err = c.find(p.ctx, id); err != nil {
		return err
	}
	recent, err := take(c.s.Runs(p.ctx, belfry.RunFilter{Job: id}), glanceRuns)
	if err != nil {
		return err
	}
	if d.Changes, err = c.changes(p.ctx, belfry.ChangeFilter{Job: id}, jobChanges); err != nil {
		return err
	}
	if d.Parts, err = c.shards(p.ctx, d.Job, recent); err != nil {
		return err
	}
	runs := recent.Items
	d.ID = id
	d.Runs = listing[belfry.RunInfo]{runs[:min(len(runs), jobRuns)], len(runs) > jobRuns}
	d.Glance = slices.Clone(runs)
	slices.Reverse(d.Glance)

	status := http.StatusOK
	switch {
	case d.Exists:
		if d.Times, err = c.nextTimes(p.ctx, d.JobInfo); err != nil && !errors.Is(err, belfry.ErrNotFound) {
			return err
		}
		if d.nodes, err = c.s.Nodes(p.ctx); err != nil {
			return err
		}
		d.Settings = differences(belfry.Job{Task: d.Task, Schedule: d.Schedule, Description: d.Description, Args: d.Args, Paused: d.Paused}, d.Job)
		if d.Declared != nil {
			d.Edits = differences(*d.Declared, d.Job)
		}
	case len(runs) > 0:
		d.Task, d.Args = runs[0].Task, runs[0].Args
		d.Rerun = runs[0].State != belfry.RunSucceeded && !d.removed() || slices.ContainsFunc(d.Parts, shard.failed)
	case len(d.Changes.Items) == 0:
		status = http.StatusNotFound
	}
	d.Notes = p.explain(&d)
	return p.render(status, "job", d)
}

// nextTimes returns the due time that a job is at, and those that are still to come.
// If it has been held up, the ones that have passed meanwhile are left out.
func (c *console) nextTimes(ctx context.Context, j belfry.JobInfo) ([]time.Time, error) {
	const searched = 2000
	n, now := previewSize, c.now()
	if j.Next.Before(now) {
		n = searched
	}
	times, err := c.s.NextTimes(ctx, j.ID, n)
	if len(times) == 0 {
		return nil, err
	}
	times = append(times[:1], slices.DeleteFunc(times[1:], now.After)...)
	return times[:min(len(times), previewSize)], nil
}

// shard is one shard of a job, and its latest attempt at the latest due time, if it has had one.
type shard struct {
	Arg string
	Run belfry.RunInfo
}

func (s shard) failed() bool { return s.Run.State == belfry.RunFailed || s.Run.State == belfry.RunLost }

// shards returns a job's shards at the latest due time that was started. J is zero if the job has ended.
func (c *console) shards(ctx context.Context, j belfry.Job, recent listing[belfry.RunInfo]) (_ []shard, err error) {
	var latest belfry.RunInfo
	if i := slices.IndexFunc(recent.Items, func(r belfry.RunInfo) bool { return !r.Started.IsZero() }); i >= 0 {
		latest = recent.Items[i]
	}
	n := j.Shards
	if j.Broadcast || j.Task == "" {
		n = latest.Shards
	}
	if n < 2 {
		return nil, nil
	}
	if recent.More && latest.Job != "" && !recent.Last().Due.Before(latest.Due) { // that due time has more entries
		if recent, err = take(c.s.Runs(ctx, belfry.RunFilter{Job: latest.Job, Due: latest.Due}), shardEntries); err != nil {
			return nil, err
		}
	}
	parts := make([]shard, n)
	for i, arg := range j.ShardArgs[:min(n, len(j.ShardArgs))] {
		parts[i].Arg = arg
	}
	for _, r := range recent.Items {
		if r.Due.Equal(latest.Due) && r.Shard >= 0 && r.Shard < n && parts[r.Shard].Run.State == "" {
			parts[r.Shard].Run = r
		}
	}
	return parts, nil
}
