package belfry_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry"
)

// This file has the checks of TestModel.

// attempt is a call of the model's task.
type attempt struct {
	*belfry.Run[string]
	ctx   context.Context
	on    *faulty
	ended bool
	err   error
	told  time.Time // when a verb interrupted it
}

func (a *attempt) active() bool { return !a.ended && !a.on.dead.Load() }

// occurrence is a key without its shard.
func occurrence(key string) string {
	if i := strings.LastIndex(key, "-s"); i > strings.Index(key, "-") {
		return key[:i]
	}
	return key
}

// checkStart judges an attempt as it starts.
func (m *model) checkStart(a *attempt) {
	j := m.jobs[a.JobID]
	fault := func(what string) { m.Errorf("%v: job %s, %s: %s", time.Since(m.epoch), a.JobID, a.Key, what) }
	switch {
	case time.Now().Before(a.Due):
		fault("it is early")
	case j.def == nil:
		fault("there is no such job")
	case j.def.Args != nil && strconv.Quote(a.Args) != string(j.def.Args):
		fault("it has old arguments")
	case j.def.Paused && !j.forced && a.Shard >= 0:
		fault("the job is paused")
	}
	for _, b := range m.attempts {
		switch {
		case b.JobID != a.JobID:
		case b.Key == a.Key && (b.active() || b.Attempt >= a.Attempt):
			fault("the attempt has started before")
		case b.Key == a.Key && !b.on.dead.Load() && (b.err == nil || !b.told.IsZero()):
			fault("it has succeeded or been interrupted before")
		case b.active() && !j.loose && (occurrence(b.Key) != occurrence(a.Key) || a.Shard < 0):
			fault("it overlaps " + b.Key)
		}
	}
}

func (m *model) checkRefusal(j *modelJob, verb string, err error) {
	_, badInput := errors.AsType[*belfry.FieldError](err)
	switch {
	case badInput && (verb == "put" || verb == "add" || verb == "update"):
	case errors.Is(err, belfry.ErrExists) && verb == "add":
	case errors.Is(err, belfry.ErrNotFound) && j.def == nil:
	case errors.Is(err, belfry.ErrStarted) && j.def != nil && isOneOff(j.def):
	default:
		m.Errorf("%s was refused: %v", verb, err)
	}
}

func (m *model) checkCancel(id string, outcome belfry.Outcome) {
	j := m.jobs[id]
	for _, a := range m.attempts {
		begun := a.active() || isOneOff(j.def) && a.Due.Equal(j.at) && strconv.Quote(a.Args) == string(j.def.Args)
		if a.JobID == id && begun && outcome == belfry.Removed {
			m.Errorf("job %s was removed, but %s had started", id, a.Key)
		}
	}
}

func (m *model) expectInterrupts(id string) {
	for _, a := range m.attempts {
		if a.JobID == id && a.active() && a.told.IsZero() {
			a.told = time.Now()
		}
	}
}

// busy reports whether a request to run may be waiting for a worker.
func (m *model) busy() bool { return slices.ContainsFunc(m.attempts, (*attempt).active) }

// checkJobs wants each job to be as the verbs left it.
func (m *model) checkJobs() {
	for id, j := range m.jobs {
		info, err := m.nodes[0].Get(m.ctx, id)
		m.locked(func() {
			switch {
			case errors.Is(err, belfry.ErrNotFound) && (j.def == nil || isOneOff(j.def)):
				j.def = nil
			case err != nil || j.def == nil:
				m.Errorf("job %s should be %+v: %v", id, j.def, err)
			case j.def.Args == nil: // as RunNow left it
				j.def = &info.Job
			case info.Revision() != j.def.Revision():
				m.Errorf("job %s is %+v, want %+v", id, info.Job, *j.def)
			case info.State != "running":
				j.loose = info.Overlap == belfry.OverlapAllow
				j.forced = j.forced && (info.Paused || info.State == "retrying" || m.stormy || m.busy())
			}
		})
	}
	m.locked(func() {
		for _, a := range m.attempts {
			if a.active() && !a.told.IsZero() && time.Since(a.told) > 500*time.Millisecond && a.ctx.Err() == nil {
				m.Errorf("%s has not been interrupted", a.Key)
			}
		}
	})
}

// grid is the due times of a cron or a fixed rate, while the job had it.
type grid struct {
	start, first, end time.Time
	period            time.Duration
}

// checkHistory wants every attempt recorded once, and every due time accounted for once.
func (m *model) checkHistory() {
	recorded := map[string]int{}
	for id, j := range m.jobs {
		var (
			runs     = m.nodes[0].runs(id)
			last     = map[string]belfry.RunInfo{} // by key
			accounts = map[int64]map[string]bool{} // by due time
		)
		account := func(due time.Time, by string) {
			if accounts[due.UnixNano()] == nil {
				accounts[due.UnixNano()] = map[string]bool{}
			}
			accounts[due.UnixNano()][by] = true
		}
		for i, r := range runs {
			m.locked(func() {
				m.note("history of %s: %s due %v ×%d attempt %d %s %s", id, r.State, r.Due.Sub(m.epoch), r.Count, r.Attempt, r.Key, r.Error)
			})
			if before, ok := last[r.Key]; ok && before.Retry.IsZero() {
				m.Errorf("%s has an entry after its last", r.Key)
			}
			last[r.Key] = r
			recorded[fmt.Sprint(r.Key, " ", r.Attempt)]++
			switch {
			case r.State != belfry.RunSucceeded && r.Error == "":
				m.Errorf("%s is %s for no reason", r.Key, r.State)
			case r.State == belfry.RunLost && !m.died:
				m.Errorf("%s is lost, but no node died", r.Key)
			case r.Manual:
			case r.Count == 0:
				account(r.Due, occurrence(r.Key))
			default:
				for k := range r.Count {
					account(r.Due.Add(r.Until.Sub(r.Due)/time.Duration(r.Count-1)*time.Duration(k)), strconv.Itoa(i))
				}
			}
		}
		for key, r := range last {
			if !r.Retry.IsZero() && r.Shard >= 0 { // a hook's success is not recorded
				m.Errorf("the retry of %s is not accounted for", key)
			}
		}
		for _, g := range j.grids {
			for due := g.first; !due.After(g.end); due = due.Add(g.period) {
				if n := len(accounts[due.UnixNano()]); n != 1 {
					m.Errorf("job %s: due time %v is accounted for %d times", id, due.Sub(m.epoch), n)
				}
				delete(accounts, due.UnixNano())
			}
			for due := range accounts {
				if t := time.Unix(0, due); t.After(g.start) && t.Before(g.end) {
					m.Errorf("job %s: %v is no due time", id, t.Sub(m.epoch))
				}
			}
		}
	}
	for _, a := range m.attempts {
		if n := recorded[fmt.Sprint(a.Key, " ", a.Attempt)]; n != 1 && (a.Shard >= 0 || a.err != nil) {
			m.Errorf("attempt %d of %s is recorded %d times", a.Attempt, a.Key, n)
		}
	}
}
