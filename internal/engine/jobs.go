package engine

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// Listings start with a small page, as most callers want no more.
const firstPage = 128

func nextPage(n int) int { return min(4*n, 2048) }

// JobFilter selects jobs.
type JobFilter struct {
	Task, Source, Search, After string
	Only                        string
}

// rows pages through the rows that match f.
func (e *Engine) rows(ctx context.Context, r store.Reader, f store.RowFilter) iter.Seq2[*policy.Job, error] {
	return func(yield func(*policy.Job, error) bool) {
		for f.Limit = firstPage; ; f.Limit = nextPage(f.Limit) {
			rows, err := r.Rows(ctx, f)
			if err != nil {
				yield(nil, err)
				return
			}
			for i := range rows {
				j := new(policy.Job)
				e.plans.Decode(j, &rows[i])
				if !yield(j, nil) {
					return
				}
				f.After = j.ID
			}
			if len(rows) < f.Limit {
				return
			}
		}
	}
}

// Jobs lists jobs in the order of their ids.
func (e *Engine) Jobs(ctx context.Context, f JobFilter) iter.Seq2[Status, error] {
	return func(yield func(Status, error) bool) {
		v, err := e.freshView(ctx)
		var filters []store.RowFilter
		if err == nil {
			filters, err = e.rowFilters(ctx, f, v)
		}
		if err != nil {
			yield(Status{}, err)
			return
		}
		for j, err := range e.union(ctx, filters) {
			if err != nil {
				yield(Status{}, err)
				return
			}
			if st := e.status(j, v); f.keeps(st) && !yield(st, nil) {
				return
			}
		}
	}
}

func (f JobFilter) keeps(st Status) bool {
	return (f.Source == "" || st.Plan.Source == f.Source) &&
		(f.Task == "" || st.Plan.Task == f.Task) &&
		(f.Only != "problem" || st.Problem != "") &&
		(f.Only != "edited" || st.St.Declared != nil) &&
		(f.Only != Running || st.State == Running)
}

// rowFilters narrows f down as far as the store's indexes allow.
func (e *Engine) rowFilters(ctx context.Context, f JobFilter, v *view) ([]store.RowFilter, error) {
	for field, text := range map[string]string{"task": f.Task, "search": f.Search, "after": f.After} {
		if err := policy.CheckText(field, text, policy.MaxID); err != nil {
			return nil, err
		}
	}
	base := store.RowFilter{After: f.After, Contains: f.Search, NoMark: policy.MarkPart | policy.MarkHidden}
	if f.Task != "" {
		base.LaneFrom, base.LaneBelow = policy.Under(f.Task)
	}
	if f.Source != "" {
		base.AnyMark = policy.MarkDeclared
	}
	var more []store.RowFilter
	switch f.Only {
	case "":
	case "recurring":
		base.AnyMark = policy.MarkRecurring
	case "one-off":
		base.NoMark |= policy.MarkRecurring
	case Paused:
		base.AnyMark = policy.MarkPaused
	case "failing":
		base.AnyMark = policy.MarkFailing
	case "edited":
		base.AnyMark = policy.MarkDeclared
	case Running:
		fans := base
		fans.AnyMark = policy.MarkFanned
		base.Owned, base.WakeBy, more = true, e.claimHorizon(v), append(more, fans)
	case "late":
		base.Unowned, base.WakeBy = true, e.Now()-int64(LateAfter)
	case "problem":
		p, err := e.poll(ctx)
		if err != nil {
			return nil, err
		}
		for name := range p.Lanes {
			if l := policy.ParseLane(name); l.Node == 0 && (f.Task == "" || l.Task == f.Task) && v.obstacle(l) != "" {
				blocked := base
				blocked.Lane = name
				more = append(more, blocked)
			}
		}
		running := base
		running.Owned, running.WakeBy = true, e.claimHorizon(v)
		base.AnyMark, more = policy.MarkProblem|policy.MarkCalendar|policy.MarkFanned, append(more, running)
	default:
		return nil, policy.Invalid("only", "%.40q is not one of recurring, one-off, running, late, paused, failing, problem, edited", f.Only)
	}
	return append(more, base), nil
}

// LateAfter is how long a due job may wait before it counts as late.
const LateAfter = 10 * time.Second

// union merges several listings by id.
func (e *Engine) union(ctx context.Context, filters []store.RowFilter) iter.Seq2[*policy.Job, error] {
	all := e.rows(ctx, e.store, filters[0])
	if len(filters) == 1 {
		return all
	}
	return func(yield func(*policy.Job, error) bool) {
		type stream struct {
			job  *policy.Job
			next func() (*policy.Job, error, bool)
		}
		var streams []stream // sorted by their jobs' ids
		advance := func(s stream) (err error) {
			if s.job, err, _ = s.next(); s.job != nil {
				i, _ := slices.BinarySearchFunc(streams, s.job.ID, func(s stream, id string) int { return strings.Compare(s.job.ID, id) })
				streams = slices.Insert(streams, i, s)
			}
			return err
		}
		var err error
		for i := 0; i < len(filters) && err == nil; i++ {
			next, stop := iter.Pull2(e.rows(ctx, e.store, filters[i]))
			defer stop()
			err = advance(stream{next: next})
		}
		for last := ""; len(streams) > 0 && err == nil; {
			s := streams[0]
			streams = streams[1:]
			if s.job.ID != last && !yield(s.job, nil) {
				return
			}
			last, err = s.job.ID, advance(s)
		}
		if err != nil {
			yield(nil, fmt.Errorf("listing jobs: %w", err))
		}
	}
}
