package engine

import (
	"context"
	"slices"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// finish adds results to s, and returns those whose rows are in use. A result
// whose claim no longer stands is dropped: it has been recorded, or taken over.
func (e *Engine) finish(ctx context.Context, tx store.Tx, s *policy.Step, ended []*Attempt, rows []store.Row) (_ []store.Row, busy []*Attempt, _ error) {
	if len(ended) == 0 {
		return rows, nil, nil
	}
	for _, a := range ended {
		rows = append(rows, a.row)
	}
	held, err := tx.Hold(ctx, rows)
	if err != nil {
		return rows, nil, err
	}
	parents, err := e.holdParents(ctx, tx, rows)
	if err != nil {
		return rows, nil, err
	}
	var (
		j     policy.Job
		taken map[string]bool // a sweep may report a claim that is reported already
	)
	if slices.ContainsFunc(ended, func(a *Attempt) bool { return a.swept }) {
		taken = map[string]bool{}
	}
	for i, a := range ended {
		var p *parent
		if a.row.Mark&policy.MarkPart != 0 {
			p = parents[policy.JobID(a.row.ID)]
		}
		switch {
		case held[i] == store.Busy || p != nil && p.held == store.Busy:
			busy = append(busy, a)
		case held[i] == store.Locked && a.owns(&rows[i]) && !taken[a.row.ID]:
			if taken != nil {
				taken[a.row.ID] = true
			}
			e.plans.Decode(&j, &rows[i])
			result := a.result
			s.Finish(&j, p.job(), &result)
		}
	}
	for _, p := range parents {
		if p.changed {
			s.Save(&p.Job)
		}
	}
	return rows, busy, nil
}

// parent is the job of a part that has ended.
type parent struct {
	policy.Job
	held    store.Held
	changed bool
}

func (p *parent) job() *policy.Job {
	if p == nil || p.held != store.Locked {
		return nil
	}
	p.changed = true
	return &p.Job
}

func (e *Engine) holdParents(ctx context.Context, tx store.Tx, rows []store.Row) (map[string]*parent, error) {
	var (
		parents map[string]*parent
		wanted  []store.Row
	)
	for i := range rows {
		if rows[i].Mark&policy.MarkPart == 0 {
			continue
		}
		if parents == nil {
			parents = map[string]*parent{}
		}
		if id := policy.JobID(rows[i].ID); parents[id] == nil {
			parents[id], wanted = new(parent), append(wanted, store.Row{ID: id})
		}
	}
	if parents == nil {
		return nil, nil
	}
	held, err := tx.Hold(ctx, wanted)
	for i, h := range held {
		p := parents[wanted[i].ID]
		if p.held = h; h == store.Locked {
			e.plans.Decode(&p.Job, &wanted[i])
		}
	}
	return parents, err
}
