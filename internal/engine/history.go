package engine

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// Entry is a run, with the cursor that a listing can go on from.
type Entry struct {
	store.Run
	Cursor string
}

// A running entry's cursor is this and its row's id; any other's is its own id.
const runningCursor = "r"

// Runs lists the runs under way, and then history, newest first. The filter's
// Limit, if set, is the size of the first page.
func (e *Engine) Runs(ctx context.Context, f store.RunFilter, after string) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		if err := e.listRuns(ctx, f, after, yield); err != nil {
			yield(Entry{}, err)
		}
	}
}

func (e *Engine) listRuns(ctx context.Context, f store.RunFilter, after string, yield func(Entry, error) bool) (err error) {
	afterRow, inRunning := strings.CutPrefix(after, runningCursor)
	if after != "" && !inRunning {
		if f.Before, err = strconv.ParseInt(after, 10, 64); err != nil || f.Before <= 0 {
			return policy.Invalid("after", "%.40q is not a cursor from an earlier listing", after)
		}
	}
	if err := checkRunFilter(f); err != nil {
		return err
	}
	if f.Job != "" && !possibleID(f.Job) {
		return nil
	}
	var live []Entry
	if f.Before == 0 && !f.Trouble && (f.State == "" || f.State == policy.Running) {
		if live, err = e.underWay(ctx, f, afterRow); err != nil {
			return err
		}
	}
	f.Trouble = f.Trouble || policy.Troubled(f.State)
	for f.Limit = cmp.Or(f.Limit, firstPage); ; f.Limit = nextPage(f.Limit) {
		var runs []store.Run
		if f.State != policy.Running {
			if runs, err = e.store.Runs(ctx, f); err != nil {
				return err
			}
		}
		for _, l := range live {
			ended := slices.ContainsFunc(runs, func(r store.Run) bool {
				return r.Due == l.Due && r.Job == l.Job && r.Born == l.Born && r.Shard == l.Shard && r.Attempt == l.Attempt
			})
			if !ended && !yield(l, nil) {
				return nil
			}
		}
		for _, r := range runs {
			f.Before = r.ID
			if !yield(Entry{r, strconv.FormatInt(r.ID, 10)}, nil) {
				return nil
			}
		}
		live = nil
		if len(runs) < f.Limit {
			return nil
		}
	}
}

func checkRunFilter(f store.RunFilter) error {
	states := []string{policy.Running, policy.Succeeded, policy.Failed, policy.Interrupted, policy.Lost, policy.Skipped, policy.Missed, policy.Expired}
	if f.State != "" && !slices.Contains(states, f.State) {
		return policy.Invalid("state", "%.40q is not one of %s", f.State, strings.Join(states, ", "))
	}
	return policy.CheckText("task", f.Task, policy.MaxName)
}

// underWay lists the runs under way.
func (e *Engine) underWay(ctx context.Context, f store.RunFilter, after string) ([]Entry, error) {
	v, err := e.freshView(ctx)
	if err != nil {
		return nil, err
	}
	filters := []store.RowFilter{{Owned: true, WakeBy: e.claimHorizon(v)}}
	if f.Job != "" {
		from, below := policy.Under(f.Job)
		filters = []store.RowFilter{{Owned: true, ID: f.Job}, {Owned: true, After: from, Below: below}}
	}
	var rows []store.Row
	for _, filter := range filters {
		found, err := e.store.Rows(ctx, filter)
		if err != nil {
			return nil, err
		}
		rows = append(rows, found...)
	}
	logs, err := e.liveLogs(ctx, rows)
	var (
		entries []Entry
		j       policy.Job
	)
	for i := range rows {
		e.plans.Decode(&j, &rows[i])
		cur := j.Running()
		if cur.Asking || j.ID <= after || cmp.Or(f.Task, cur.Task) != cur.Task || cmp.Or(f.Due, cur.Due) != cur.Due {
			continue
		}
		run := j.Entry(&cur, policy.Running, j.Started, 0, policy.Detail{Log: logs[logName(&j.Row)]})
		if n := v.node(j.Owner); n != nil {
			run.Node = n.Name
		}
		entries = append(entries, Entry{run, runningCursor + j.ID})
	}
	return entries, err
}

// Tally sums up the history that ended at or after since, in spans of width.
func (e *Engine) Tally(ctx context.Context, since, width int64) ([]store.Bucket, error) {
	return e.store.Tally(ctx, since, width)
}
