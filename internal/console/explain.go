package console

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/engine"
)

// explain answers "why did this not run?": what holds the job back now, and then
// what became of its last due time. It always says something.
func (p *page) explain(d *jobData) []note {
	if !d.Exists {
		return p.explainEnded(d)
	}
	var notes []note
	away := d.Next.Sub(p.c.now())
	overdue := !d.Next.IsZero() && away < -time.Second
	if d.Problem != "" {
		n := note{Tone: "bad", Title: p.T("It cannot run as it should"), Detail: p.Reason(d.Problem)}
		if overdue && d.State != engine.Running {
			n.Detail += "\n" + p.T("It has been waiting since %s.", p.c.stamp(d.Next))
		}
		if len(d.RunOn) > 0 && d.State != engine.Running {
			n.Link = "nodes"
		}
		notes = append(notes, n)
	}
	switch {
	case d.Paused:
		notes = append(notes, note{"warn", p.T("It is paused"), p.pausedBy(d.Changes.Items) + p.T("No due time runs until it is resumed."), ""})
	case d.State == engine.Running:
		n := note{Tone: "info", Title: p.T("It is running")}
		if i := slices.IndexFunc(d.Runs.Items, func(r belfry.RunInfo) bool { return r.State == belfry.RunRunning }); i >= 0 {
			r := d.Runs.Items[i]
			n.Detail, n.Link = p.T("Attempt %d has been under way on %s for %s.", r.Attempt, r.Node, p.c.took(r)), runLink(r)
		}
		switch {
		case !overdue:
		case cmp.Or(d.Overlap, belfry.OverlapSkip) == belfry.OverlapSkip:
			n.Detail += " " + p.T("Due times from %s on are skipped until it ends, as overlap is skip.", p.c.stamp(d.Next))
		case d.Overlap == belfry.OverlapQueue:
			n.Detail += " " + p.T("Another run follows when it ends, as overlap is queue.")
		}
		n.Detail = strings.TrimSpace(n.Detail)
		notes = append(append(notes, n), p.waitingShards(d)...)
	case d.State == engine.Retrying:
		notes = append(notes, note{"warn", p.T("It waits to be tried again"), p.T("The next attempt is due %s.", p.relative(away)), ""})
	case d.State == engine.Idle:
		notes = append(notes, note{"info", p.T("It has no next time"), p.T("It runs only when asked, or its schedule has no times left."), ""})
	case p.c.standing(d.JobInfo) == "late":
		notes = append(notes, note{"warn", p.T("It is late"), p.T("It was due %s. Every node that may run it is busy, or at its task's limit.", p.relative(away)) + p.busyNodes(d), "nodes"})
	}
	if last, ok := d.lastEnded(); ok && last.State != belfry.RunSucceeded {
		n := p.outcome(last)
		if d.Failing > 1 && last.State == belfry.RunFailed {
			n.Title = p.T("The last %d due times failed", d.Failing)
		}
		notes = append(notes, n)
	}
	if len(notes) > 0 {
		return notes
	}
	n := note{Tone: "good", Title: p.T("On schedule"), Detail: p.T("Its trigger is being asked for the next time, or a run is about to start.")}
	if !d.Next.IsZero() {
		n.Detail = p.T("The next run is due %s.", p.relative(away))
	}
	return []note{n}
}

// waitingShards explains a job that counts as running while some of its shards have yet to start.
func (p *page) waitingShards(d *jobData) []note {
	underWay := slices.ContainsFunc(d.Runs.Items, func(r belfry.RunInfo) bool { return r.State == belfry.RunRunning })
	unstarted := slices.ContainsFunc(d.Parts, func(s shard) bool { return s.Run.State == "" })
	retrying := slices.ContainsFunc(d.Parts, func(s shard) bool { return !s.Run.Retry.IsZero() })
	switch {
	case d.Shards < 2 && !d.Broadcast:
	case unstarted, !underWay && !retrying:
		return []note{{"warn", p.T("Some of its shards have not started"), p.T("Each waits for a worker on the node that it was dealt to.") + p.busyNodes(d), "nodes"}}
	case retrying:
		return []note{{"warn", p.T("A shard waits to be tried again"), "", ""}}
	}
	return nil
}

// busyNodes is a line that names the nodes which have the job's task and no free worker, if there are any.
func (p *page) busyNodes(d *jobData) string {
	var names []string
	for _, n := range d.nodes {
		if n.State == engine.Active && n.Running >= n.Workers && slices.Contains(n.Tasks, d.Task) {
			names = append(names, n.Name)
		}
	}
	if names == nil {
		return ""
	}
	return "\n" + p.T("All workers are busy on %s.", clip(200, strings.Join(names, ", ")))
}

// lastEnded returns the newest entry of history or, if a shard of that due time failed, that shard's.
func (d *jobData) lastEnded() (belfry.RunInfo, bool) {
	if i := slices.IndexFunc(d.Parts, shard.failed); i >= 0 {
		return d.Parts[i].Run, true
	}
	for _, r := range slices.Backward(d.Glance) {
		if r.State != belfry.RunRunning {
			return r, true
		}
	}
	return belfry.RunInfo{}, false
}

// removed reports whether the last that the audit trail knows of the job is its removal.
func (d *jobData) removed() bool {
	if len(d.Changes.Items) == 0 {
		return false
	}
	last := d.Changes.Items[0]
	return last.Before != nil && last.After == nil && (len(d.Runs.Items) == 0 || !d.Runs.Items[0].Started.After(last.Time))
}

func (p *page) explainEnded(d *jobData) (notes []note) {
	if d.removed() {
		c := d.Changes.Items[0]
		notes = append(notes, note{"info", p.T("It was removed"), p.T("By %s, at %s.", c.Actor, p.c.stamp(c.Time)), ""})
	}
	if last, ok := d.lastEnded(); ok {
		notes = append(notes, p.outcome(last))
	}
	if len(notes) == 0 {
		return []note{{"info", p.T("There is no job with this id, and no run of one"), p.T("It was never made, was cancelled by a program before it started, or ended longer ago than history is kept. Ids are compared exactly."), ""}}
	}
	return notes
}

// outcome says what became of a due time.
func (p *page) outcome(r belfry.RunInfo) note {
	n := note{Tone: "warn", Detail: clip(600, p.runNote(r)), Link: runLink(r)}
	switch due := p.c.stamp(r.Due); r.State {
	case belfry.RunSucceeded:
		n.Tone, n.Title, n.Detail = "good", p.T("The run due at %s succeeded", due), p.T("It started %s late on %s, and took %s.", lateness(r), r.Node, p.c.took(r))
	case belfry.RunFailed:
		n.Tone, n.Title = "bad", p.T("The run due at %s failed", due)
	case belfry.RunLost:
		n.Tone, n.Title = "bad", p.T("The run due at %s was lost, and may have taken effect", due)
	case belfry.RunInterrupted:
		n.Title = p.T("The run due at %s was interrupted", due)
	default:
		n.Title = p.T("The run due at %s did not start", due)
	}
	return n
}

func (p *page) pausedBy(changes []change) string {
	for _, c := range changes {
		if c.After != nil && c.After.Paused && (c.Before == nil || !c.Before.Paused) {
			return p.T("By %s, at %s.", c.Actor, p.c.stamp(c.Time)) + " "
		}
	}
	return ""
}
