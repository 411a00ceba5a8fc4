package alert

import (
	"context"
	"errors"
	"iter"
	"strings"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

const (
	maxDetail = 200
	// maxRetrying is how many jobs that are being retried one look asks about.
	maxRetrying = 20
)

// readHistory takes in the runs that have gone wrong, and reports whether any was lost.
func (a *Alerter) readHistory(ctx context.Context, st *state, since time.Time) (anyLost bool, _ error) {
	list := func(before int64) iter.Seq2[engine.Entry, error] {
		return a.e.Runs(ctx, store.RunFilter{Trouble: true, Before: before, Limit: 1}, "")
	}
	if st.Cursor == nil {
		st.Cursor = new(cursor)
		if err := st.Cursor.start(list, since); err != nil {
			return false, err
		}
	}
	now, retrying := a.now(), map[string]item{}
	err := st.Cursor.advance(list, now, func(e *engine.Entry) {
		d := policy.DetailOf(&e.Run)
		reason, _, _ := strings.Cut(d.Reason, "\n\n") // a panic's stack follows
		it := item{Kind: kind(e.State), Task: e.Task, Job: e.Job, Count: 1, Detail: oneLine(reason, maxDetail), Time: policy.Time(e.Ended, time.UTC)}
		switch {
		case now.Sub(it.Time) > stale:
		case it.Kind == lost || it.Kind == expired:
			anyLost = anyLost || it.Kind == lost
			st.happened(it.wider(), now)
		case it.Kind != failed:
		case d.RetryAt != 0:
			if e.Attempt == 1 && len(retrying) < maxRetrying && st.Open[it.key()] == nil {
				retrying[e.Job] = it
			}
		case e.Class == store.Kept: // a one-off, which is gone and cannot recover
			st.happened(it.wider(), now)
		default:
			st.broke(it, now)
		}
	})
	if err != nil {
		return false, err
	}
	// A job whose next due time always overtakes its retries has no final attempt.
	for id, it := range retrying {
		job, err := a.s.Get(ctx, id)
		if err != nil && !errors.Is(err, belfry.ErrNotFound) {
			return false, err
		}
		if job.Failing > 0 && st.Open[it.key()] == nil {
			st.broke(it, now)
		}
	}
	return anyLost, nil
}

// surveyFailing closes the conditions of jobs that succeed again, and forgets those of jobs that are gone.
func (a *Alerter) surveyFailing(ctx context.Context, st *state) error {
	var failing map[string]bool // holds the keys of each failing job, of its task and of all
	complete, now := false, a.now()
	for key, c := range st.Open {
		if c.Item.Kind != failed || now.Sub(c.Item.Time) < calm {
			continue
		}
		if failing == nil {
			jobs, all, err := a.jobs(ctx, belfry.JobFilter{Only: "failing"})
			if err != nil {
				return err
			}
			failing, complete = map[string]bool{}, all
			for _, j := range jobs {
				it := item{Kind: failed, Task: j.Task, Job: j.ID}
				failing[it.key()], failing[it.wider().key()], failing[it.wider().wider().key()] = true, true, true
			}
		}
		if failing[key] || c.Item.Job == "" && !complete {
			continue
		}
		switch job, err := a.s.Get(ctx, c.Item.Job+c.Item.Example); {
		case errors.Is(err, belfry.ErrNotFound):
			delete(st.Open, key)
		case err != nil:
			return err
		case job.Failing == 0:
			st.close(c, now)
		}
	}
	return nil
}
