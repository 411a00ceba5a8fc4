package console

import (
	"net/http"
	"slices"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/engine"
)

// concern is one line of what needs attention.
type concern struct {
	Kind, Name, Detail, Link string
}

type overviewData struct {
	Concerns []concern
	// More names the filters of the job list that hold more than is shown.
	More             []string
	Fresh            bool // there are no jobs and no runs
	Nodes            int
	Running, Workers int
	History          history
	Timeline         timeline
}

// concernsOfAKind is how many jobs the overview names for each kind of trouble.
const concernsOfAKind = 4

func (c *console) overview(p *page) error {
	var d overviewData
	nodes, err := c.s.Nodes(p.ctx)
	if err != nil {
		return err
	}
	d.addNodes(p.language, nodes, c.now())
	if err = c.jobConcerns(p, &d); err != nil {
		return err
	}
	if d.History, err = c.history(p.ctx, p.Query("range")); err != nil {
		return err
	}
	if d.Timeline, err = c.timeline(p.ctx); err != nil {
		return err
	}
	jobs, err := take(c.s.Jobs(p.ctx, belfry.JobFilter{}), 0)
	if err != nil {
		return err
	}
	d.Fresh = !jobs.More && d.History.Total == 0
	return p.render(http.StatusOK, "overview", d)
}

func (d *overviewData) addNodes(l *language, nodes []belfry.NodeInfo, now time.Time) {
	for _, n := range nodes {
		if n.State != engine.Dead {
			d.Nodes, d.Running, d.Workers = d.Nodes+1, d.Running+n.Running, d.Workers+n.Workers
			continue
		}
		// A node that has come back, or died again, needs no further line.
		if !slices.ContainsFunc(nodes, func(o belfry.NodeInfo) bool { return o.Name == n.Name && o.Started.After(n.Started) }) {
			d.Concerns = append(d.Concerns, concern{"dead", n.Name, l.T("This node was found dead %s.", l.relative(n.Seen.Sub(now))), "nodes"})
		}
	}
}

func (c *console) jobConcerns(p *page, d *overviewData) error {
	named := map[string]bool{}
	add := func(kind, id, detail string) {
		if !named[id] {
			named[id], d.Concerns = true, append(d.Concerns, concern{kind, id, detail, link("job", "id", id)})
		}
	}
	for _, kind := range []string{"failing", "problem", "late"} {
		jobs, err := take(c.s.Jobs(p.ctx, belfry.JobFilter{Only: kind}), concernsOfAKind)
		if err != nil {
			return err
		}
		for _, j := range jobs.Items {
			detail := p.Reason(j.Problem)
			if kind == "late" && detail == "" {
				detail = p.T("It was due %s and waits for a worker.", p.relative(j.Next.Sub(c.now())))
			} else if kind == "failing" {
				last, err := take(c.s.Runs(p.ctx, belfry.RunFilter{Job: j.ID, Trouble: true}), 1)
				if err != nil {
					return err
				}
				for _, r := range last.Items {
					detail = p.runNote(r)
				}
			}
			add(kind, j.ID, detail)
		}
		if jobs.More {
			d.More = append(d.More, kind)
		}
	}
	if err := c.slowConcerns(p, add); err != nil {
		return err
	}
	return c.endedConcerns(p, add)
}

// slowConcerns adds the runs that may be hanging, and the jobs that count as running while all their
// remaining shards wait. A job that no due time waits on has no problem to show for either.
func (c *console) slowConcerns(p *page, add func(kind, id, detail string)) error {
	const slowAfter, searched = time.Hour, 5000
	runs, err := take(c.s.Runs(p.ctx, belfry.RunFilter{State: belfry.RunRunning}), searched)
	if err != nil {
		return err
	}
	underWay := map[string]bool{}
	for _, r := range runs.Items {
		underWay[r.Job] = true
	}
	slow := slices.DeleteFunc(runs.Items, func(r belfry.RunInfo) bool { return c.now().Sub(r.Started) < slowAfter })
	for _, r := range slow[:min(len(slow), concernsOfAKind)] {
		add("slow", r.Job, p.T("It has been running on %s for %s.", r.Node, c.took(r)))
	}
	if runs.More { // any job may have a run that was not read
		return nil
	}
	jobs, err := take(c.e.Jobs(p.ctx, engine.JobFilter{Only: engine.Running}), searched)
	left := concernsOfAKind
	for _, j := range jobs.Items {
		if fan := j.St.Fan; fan != nil && !underWay[j.ID] && left > 0 {
			if wait := time.Duration(c.e.Now() - max(fan.Began, fan.Ended)); wait > engine.LateAfter {
				add("late", j.ID, p.T("Its shards have waited %s for a worker or another attempt.", brief(wait)))
				left--
			}
		}
	}
	return err
}

// endedConcerns adds the one-offs that failed for good in the last day, which no list of jobs shows.
func (c *console) endedConcerns(p *page, add func(kind, id, detail string)) error {
	runs, err := take(c.s.Runs(p.ctx, belfry.RunFilter{Trouble: true}), 2*pageSize)
	seen, left := map[string]bool{}, concernsOfAKind
	for _, r := range runs.Items {
		if seen[r.Job] || !r.Retry.IsZero() || r.State == belfry.RunInterrupted || c.now().Sub(r.Ended) > day {
			continue
		}
		// Each costs two reads, so only the newest few are looked into.
		if seen[r.Job] = true; left == 0 || len(seen) > 3*concernsOfAKind {
			break
		}
		_, exists, err := c.find(p.ctx, r.Job)
		if err != nil {
			return err
		}
		if exists {
			continue
		}
		last, err := take(c.s.Runs(p.ctx, belfry.RunFilter{Job: r.Job}), 1)
		if err != nil {
			return err
		}
		if len(last.Items) > 0 && last.Items[0].Due.Equal(r.Due) { // it has not been run again since
			add(string(r.State), r.Job, p.runNote(r))
			left--
		}
	}
	return err
}
