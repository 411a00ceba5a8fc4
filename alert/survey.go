package alert

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/belfry/belfry"
)

const (
	// settle is how long lateness or a problem must last, or be gone, to count.
	// It rides out a restart.
	settle = 20 * time.Second
	// calm is how long a job or node must go without failing to have recovered.
	calm = time.Minute
	// maxListed is how many jobs of one listing are read.
	maxListed = 1000
)

// survey looks at what history does not show. A part that fails leaves its conditions as they were.
func (a *Alerter) survey(ctx context.Context, st *state, set *settings) error {
	ctx, cancel := context.WithTimeout(ctx, surveyEvery)
	defer cancel()
	return errors.Join(a.surveyNodes(ctx, st), a.surveyFailing(ctx, st), a.surveyTasks(ctx, st, set.late))
}

// jobs returns the first jobs that match f, and whether those are all.
func (a *Alerter) jobs(ctx context.Context, f belfry.JobFilter) (jobs []belfry.JobInfo, all bool, _ error) {
	for j, err := range a.s.Jobs(ctx, f) {
		if err != nil || len(jobs) == maxListed {
			return jobs, false, err
		}
		j.Args, j.Declared = nil, nil // may be large
		jobs = append(jobs, j)
	}
	return jobs, true, nil
}

func (a *Alerter) surveyNodes(ctx context.Context, st *state) error {
	nodes, err := a.s.Nodes(ctx)
	if err != nil {
		return err
	}
	now, noticed := a.now(), st.Dead
	st.Dead = nil
	died, joined := map[string]time.Time{}, map[string]time.Time{} // by name, when the latest such node started
	for _, n := range nodes {
		latest := joined
		if n.State == "dead" {
			latest, st.Dead = died, append(st.Dead, n.ID)
			if !slices.Contains(noticed, n.ID) {
				st.broke(item{Kind: dead, Node: n.Name, Count: 1, Time: n.Seen}, now)
			}
		}
		if n.Started.After(latest[n.Name]) {
			latest[n.Name] = n.Started
		}
	}
	for key, c := range st.Open {
		if c.Item.Kind != dead || now.Sub(c.Item.Time) < calm {
			continue
		}
		if started, listed := died[c.Item.Node]; !listed {
			delete(st.Open, key)
		} else if back, live := joined[c.Item.Node]; live && !back.Before(started) {
			st.close(c, now)
		}
	}
	return nil
}

// surveyTasks finds lateness and problems. A paused task has neither: someone wants it so.
func (a *Alerter) surveyTasks(ctx context.Context, st *state, limit time.Duration) error {
	tasks, err := a.s.Tasks(ctx)
	if err != nil {
		return err
	}
	found, err := a.problems(ctx, tasks)
	if err != nil {
		return err
	}
	now := a.now()
	for _, t := range tasks {
		if t.Paused || t.Backlog == 0 || now.Sub(t.Next) < limit {
			continue
		}
		it := item{Kind: late, Task: t.Name, Count: t.Backlog, Time: t.Next}
		if c := st.Open[it.key()]; c != nil {
			it.Example = c.Item.Example
		} else if t.Backlog <= maxListed && len(st.Open) < maxOpen && len(found) < maxOpen {
			jobs, _, err := a.jobs(ctx, belfry.JobFilter{Task: t.Name, Only: "late"})
			if err != nil {
				return err
			}
			if len(jobs) > 0 {
				it.Example = jobs[0].ID
			}
		}
		found = append(found, it)
	}
	st.reconcile(found, now)
	return nil
}

// problems returns those of tasks and of jobs. Jobs that share their task's are told by the task.
func (a *Alerter) problems(ctx context.Context, tasks []belfry.TaskInfo) (found []item, err error) {
	byName, swamped := map[string]belfry.TaskInfo{}, false
	for _, t := range tasks {
		byName[t.Name] = t
		swamped = swamped || (t.Paused || t.Problem != "") && t.Backlog > maxListed
	}
	var (
		jobs []belfry.JobInfo
		all  bool
	)
	if !swamped {
		if jobs, all, err = a.jobs(ctx, belfry.JobFilter{Only: "problem"}); err != nil {
			return nil, err
		}
	}
	if !all { // one task's jobs must not hide the others'
		jobs = nil
		for _, t := range tasks {
			if t.Paused || t.Problem != "" {
				continue
			}
			some, _, err := a.jobs(ctx, belfry.JobFilter{Task: t.Name, Only: "problem"})
			if err != nil {
				return nil, err
			}
			jobs = append(jobs, some...)
		}
	}
	sharing := map[string][]string{} // ids, by task
	for _, j := range jobs {
		if t := byName[j.Task]; j.Problem == t.Problem {
			sharing[j.Task] = append(sharing[j.Task], j.ID)
		} else if !t.Paused {
			found = append(found, item{Kind: problem, Task: j.Task, Job: j.ID, Count: 1, Detail: oneLine(j.Problem, maxDetail)})
		}
	}
	for _, t := range tasks {
		if t.Problem == "" {
			continue
		}
		it := item{Kind: problem, Task: t.Name, Count: 1, Detail: oneLine(t.Problem, maxDetail)}
		if ids := sharing[t.Name]; len(ids) > 0 {
			it.Count, it.Example = len(ids), ids[0]
		}
		found = append(found, it)
	}
	return found, nil
}

// reconcile takes found as all the lateness and problems that there are.
func (st *state) reconcile(found []item, now time.Time) {
	present := map[*condition]item{}
	for _, it := range found {
		c, it := st.admit(it, now)
		if it.Kind == problem {
			it.Time = c.Since
		}
		present[c] = it.plus(present[c])
	}
	for _, c := range st.Open {
		it, ok := present[c]
		switch {
		case c.Item.Kind != late && c.Item.Kind != problem:
		case ok:
			c.Item, c.Gone = it, time.Time{}
			for _, o := range st.Outboxes {
				delete(o.Pending, recovery(it, now).key())
				if now.Sub(c.Since) >= settle && !o.knows(it) {
					o.add(it, now)
				}
			}
		case c.Gone.IsZero():
			c.Gone = now
		case now.Sub(c.Gone) >= settle:
			st.close(c, now)
		}
	}
}
