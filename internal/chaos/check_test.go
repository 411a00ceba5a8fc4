//go:build unix

package chaos

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry"
)

// ledger is what clients were told. It is safe for concurrent use until it is checked.
type ledger struct {
	mu       sync.Mutex
	promises map[version]promise
	grids    []grid
	// Due times from when the jobs were known to be stored, up to the horizon, must be accounted for.
	stored, horizon time.Time
}

// version is one definition of a timer: each has a value of its own.
type version struct {
	job   string
	value int
}

// promise is how often a version takes effect: once if it was acknowledged, never
// if it was removed, and perhaps once if the client could not be told.
type promise struct {
	due         time.Time
	least, most int
}

// grid is the due times of a recurring job.
type grid struct {
	job    string
	first  time.Time
	period time.Duration
	shards int
}

func (l *ledger) promise(job string, value int, p promise) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.promises == nil {
		l.promises = map[version]promise{}
	}
	l.promises[version{job, value}] = p
}

// recurring returns a job that books on a grid from first on, and expects that of it.
func (l *ledger) recurring(id string, first time.Time, period time.Duration, shards int) belfry.Job {
	job := book.Job(id, belfry.Every(period), order{})
	job.Start, job.Shards = first, shards
	l.grids = append(l.grids, grid{id, first, period, max(shards, 1)})
	return job
}

// putRecurring puts jobs from l.recurring. If that is slow, they rightly begin after their first times.
func (c *cluster) putRecurring(l *ledger, jobs ...belfry.Job) {
	c.t.Helper()
	c.put(jobs...)
	l.stored = c.now()
}

// effect is a row of the business table.
type effect struct {
	version
	key, node   string
	shard       int
	due, booked int64 // by the database's clock
}

// evidence is what happened.
type evidence struct {
	effects []effect
	history []belfry.RunInfo
	began   []event
}

func (c *cluster) effects() (list []effect) {
	rows, err := c.db.Query("SELECT job, run_key, node, due, shard, amount, booked FROM effects")
	c.must(err)
	defer rows.Close()
	for rows.Next() {
		var e effect
		c.must(rows.Scan(&e.job, &e.key, &e.node, &e.due, &e.shard, &e.value, &e.booked))
		list = append(list, e)
	}
	c.must(rows.Err())
	return list
}

func (c *cluster) evidence() evidence {
	ev := evidence{history: c.runs(belfry.RunFilter{}), effects: c.effects()}
	for _, p := range c.processes() {
		ev.began = append(ev.began, p.said(began)...)
	}
	return ev
}

// judge waits for what is still owed, stops the nodes, and returns every broken promise.
func (c *cluster) judge(l *ledger) (evidence, []string) {
	if l.horizon.IsZero() {
		l.horizon = c.now()
	}
	// A backlog may take any time, so long as it shrinks.
	for least, progress := -1, time.Now(); time.Since(progress) < time.Minute; time.Sleep(500 * time.Millisecond) {
		owed := len(l.owed(c.evidence()))
		if owed == 0 {
			break
		}
		if least < 0 || owed < least {
			least, progress = owed, time.Now()
		}
	}
	for _, p := range c.processes() {
		p.stop()
	}
	ev := c.evidence()
	return ev, l.check(ev)
}

// verify is judge for a cluster that must have broken no promise.
func (c *cluster) verify(l *ledger) evidence {
	c.t.Helper()
	ev, broken := c.judge(l)
	if len(broken) > 0 {
		c.t.Errorf("%d broken promises:\n%s", len(broken), strings.Join(broken[:min(len(broken), 20)], "\n"))
	}
	return ev
}

type findings []string

func (f *findings) add(when bool, format string, args ...any) {
	if when {
		*f = append(*f, fmt.Sprintf(format, args...))
	}
}

// check returns every broken promise.
func (l *ledger) check(ev evidence) []string {
	return slices.Concat(l.owed(ev), l.unwanted(ev), checkOnce(ev), checkNeverEarly(ev))
}

// owed finds acknowledged timers with no effect, and due times without exactly one outcome.
func (l *ledger) owed(ev evidence) (f findings) {
	booked := count(ev.effects, func(e effect) version { return e.version })
	for v, p := range l.promises {
		f.add(booked[v] < p.least, "lost: %v was acknowledged and took no effect", v)
	}
	for _, g := range l.grids {
		outcomes := g.outcomes(ev.history)
		for due := g.first; !due.After(l.horizon); due = due.Add(g.period) {
			for shard := range g.shards {
				f.add(due.After(l.stored) && outcomes[slot{due.UnixNano(), shard}] == 0, "unaccounted: %s at %v, shard %d", g.job, due, shard)
			}
		}
	}
	return f
}

// unwanted finds what ran although it was removed or replaced, or at a time that nobody asked for.
func (l *ledger) unwanted(ev evidence) (f findings) {
	timers := map[string]bool{}
	booked := count(ev.effects, func(e effect) version { return e.version })
	begun := count(ev.began, func(e event) version { return version{e.Job, e.Value} })
	for v, p := range l.promises {
		timers[v.job] = true
		f.add(p.most == 0 && begun[v]+booked[v] > 0, "ran after removed: %v", v)
		f.add(booked[v] > 1, "twice: %v took effect %d times", v, booked[v])
	}
	for _, e := range ev.effects {
		p := l.promises[e.version]
		f.add(timers[e.job] && e.due != p.due.UnixNano(), "wrong time: %v ran for %v, not %v", e.version, time.Unix(0, e.due), p.due)
	}
	for _, g := range l.grids {
		for s, n := range g.outcomes(ev.history) {
			due := time.Unix(0, s.due)
			f.add(n > 1, "twice: %s at %v, shard %d, has %d outcomes", g.job, due, s.shard, n)
			f.add(due.Before(g.first) || due.Sub(g.first)%g.period != 0, "wrong time: %s ran for %v", g.job, due)
		}
	}
	return f
}

type slot struct {
	due   int64
	shard int
}

// outcomes counts the last words of history on each due time and shard.
func (g grid) outcomes(history []belfry.RunInfo) map[slot]int {
	n := map[slot]int{}
	for _, r := range history {
		if r.Job != g.job || r.Manual || !r.Retry.IsZero() {
			continue
		}
		for i := range max(r.Count, 1) {
			for shard := range g.shards {
				// A due time that was passed over whole has one entry for all shards.
				if shard == r.Shard || r.Shards == 1 && r.Started.IsZero() {
					n[slot{r.Due.UnixNano() + i*int64(g.period), shard}]++
				}
			}
		}
	}
	return n
}

// checkOnce wants one business row for each transactional success, and no other.
func checkOnce(ev evidence) (f findings) {
	booked, succeeded := count(ev.effects, func(e effect) string { return e.key }), map[string]int{}
	for _, r := range ev.history {
		if r.State == belfry.RunSucceeded {
			succeeded[r.Key]++
			f.add(succeeded[r.Key] == 2, "twice: %s at %v succeeded again", r.Job, r.Due)
			f.add(r.Task != call.Name() && booked[r.Key] == 0, "lost: %s at %v succeeded without its effect", r.Job, r.Due)
		}
	}
	for _, e := range ev.effects {
		f.add(booked[e.key] > 1, "twice: node %s booked %s, key %s, which has %d rows", e.node, e.job, e.key, booked[e.key])
		f.add(succeeded[e.key] == 0, "unrecorded: %s, key %s, took effect without a success in history", e.job, e.key)
	}
	return f
}

func checkNeverEarly(ev evidence) (f findings) {
	for _, e := range ev.effects {
		// Servers tell the time in whole microseconds.
		f.add(e.booked < e.due-e.due%1000, "early: %s by %v", e.job, time.Duration(e.due-e.booked))
	}
	return f
}

func count[T any, K comparable](items []T, key func(T) K) map[K]int {
	n := map[K]int{}
	for _, item := range items {
		n[key(item)]++
	}
	return n
}

func TestCheckerFindsEachKindOfBreach(t *testing.T) {
	due := time.Unix(1000, 0)
	for want, spoil := range map[string]func(*evidence){
		"":                  func(*evidence) {},
		"lost":              func(ev *evidence) { ev.effects, ev.history = nil, ev.history[1:] },
		"twice":             func(ev *evidence) { ev.effects = append(ev.effects, ev.effects[0]) },
		"early":             func(ev *evidence) { ev.effects[0].booked -= 1000 },
		"wrong time":        func(ev *evidence) { ev.effects[0].due-- },
		"ran after removed": func(ev *evidence) { ev.began = []event{{Job: "gone"}} },
		"unaccounted":       func(ev *evidence) { ev.history[1].Count-- },
		"unrecorded":        func(ev *evidence) { ev.history[0].State = belfry.RunLost },
	} {
		l := &ledger{horizon: due.Add(2 * time.Second)}
		l.promise("timer", 0, promise{due, 1, 1})
		l.promise("gone", 0, promise{due, 0, 0})
		l.recurring("tick", due, time.Second, 2)
		ev := evidence{
			effects: []effect{{job: "timer", key: "k", due: due.UnixNano(), booked: due.UnixNano()}},
			history: []belfry.RunInfo{
				{Job: "timer", Key: "k", State: belfry.RunSucceeded},
				{Job: "tick", State: belfry.RunMissed, Due: due, Count: 3, Shards: 1},
			},
		}
		spoil(&ev)
		kind, _, _ := strings.Cut(strings.Join(l.check(ev), "\n"), ":")
		if kind != want {
			t.Errorf("the checker found %q, want %q", l.check(ev), want)
		}
	}
}
