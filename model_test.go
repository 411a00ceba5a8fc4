package belfry_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/store"
)

var modelSeeds = flag.Int("seeds", 100, "seeds of TestModel in memory; SQLite gets a fiftieth as many")

// TestModel drives random verbs, edits, task failures, restarts, deaths and store
// failures, and holds what happens against the promises. A seed fixes the choices,
// but not the order of goroutines, so a failure prints all that led to it.
func TestModel(t *testing.T) {
	t.Parallel()
	for kind, seeds := range map[string]int{"memory": *modelSeeds, "sqlite": max(*modelSeeds/50, 1)} {
		for seed := range seeds {
			t.Run(fmt.Sprint(kind, "/", seed), func(t *testing.T) {
				if kind == "sqlite" {
					t.Parallel()
				}
				synctest.Test(t, func(t *testing.T) { runModel(newWorld(t, kind), uint64(seed)) })
			})
		}
	}
}

// model is what the verbs have asked for, and what the tasks have seen.
type model struct {
	*world
	dice  *rand.Rand // for the verbs
	nodes []*modelNode
	died  bool // a node has been killed
	edits int

	lock     sync.Mutex // over the rest, and the jobs
	luck     *rand.Rand // for the tasks and the store
	jobs     map[string]*modelJob
	attempts []*attempt
	stormy   bool          // the store fails now and then
	gate     chan struct{} // set during a verb, and closed after it
	calm     bool          // every task succeeds at once
	story    []string
}

type modelNode struct {
	*node
	faults *faulty
}

// modelJob is an id, through all the jobs that have had it.
type modelJob struct {
	def    *belfry.Job // nil if there is no such job
	at     time.Time   // of a one-off
	forced bool        // RunNow may start it although it is paused
	loose  bool        // runs may be side by side
	grids  []grid
}

func runModel(w *world, seed uint64) {
	m := &model{world: w, dice: rand.New(rand.NewPCG(seed, 1)), luck: rand.New(rand.NewPCG(seed, 2)), jobs: map[string]*modelJob{"a": {}, "b": {}, "c": {}}}
	defer func() {
		if w.Failed() {
			m.locked(func() { w.Log("\n" + strings.Join(m.story, "\n")) })
		}
	}()
	m.nodes = []*modelNode{m.join()}
	if w.kind == "sqlite" {
		m.nodes = append(m.nodes, m.join())
	}
	for i := 0; i < 80 && !w.Failed(); i++ {
		// The odd microsecond keeps a verb from falling on a due time.
		m.rest(time.Duration(m.dice.IntN(4)*m.dice.IntN(500))*time.Millisecond + time.Microsecond)
		m.act()
		synctest.Wait()
		m.checkJobs()
	}
	if !w.Failed() {
		m.checkNothingIsStuck()
		m.checkHistory()
	}
}

func (m *model) locked(fn func()) {
	m.lock.Lock()
	defer m.lock.Unlock()
	fn()
}

// note adds to the story. The caller holds the lock.
func (m *model) note(format string, args ...any) {
	m.story = append(m.story, fmt.Sprintf("%-12v", time.Since(m.epoch))+fmt.Sprintf(format, args...))
}

func (m *model) rest(d time.Duration) {
	synctest.Sleep(d)
}

func pick[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

func (m *model) join() *modelNode {
	f := &faulty{fault: func() (fault int) {
		m.locked(func() {
			if m.stormy && m.gate == nil {
				fault = pick(m.luck, works, works, works, failsBefore, losesItsAnswer)
			}
		})
		return fault
	}}
	n := m.client(belfry.Config{Store: f.wrap(m.connect()), Workers: pick(m.dice, 3, 100), Drain: 300 * time.Millisecond})
	task := belfry.NewTask[string]("probe")
	task.AfterShards = func(ctx context.Context, r *belfry.Run[string], _ []int) error { return m.work(ctx, r, f) }
	task.Handle(n.Scheduler, func(ctx context.Context, r *belfry.Run[string]) error { return m.work(ctx, r, f) })
	n.HandleTrigger("soon", func(_ context.Context, last belfry.LastRun) time.Time {
		time.Sleep(100 * time.Millisecond)
		return last.Now.Add(time.Second)
	})
	return &modelNode{n.run(), f}
}

// work is the task: it takes a while, and ends in any way.
func (m *model) work(ctx context.Context, r *belfry.Run[string], on *faulty) (err error) {
	if on.dead.Load() {
		return nil
	}
	var gate chan struct{}
	if m.locked(func() { gate = m.gate }); gate != nil {
		<-gate
	}
	a := &attempt{Run: r, ctx: ctx, on: on}
	takes, linger := time.Millisecond, time.Duration(0)
	m.locked(func() {
		m.note("  %s starts: due %v, shard %d, attempt %d, %s", r.JobID, r.Due.Sub(m.epoch), r.Shard, r.Attempt, r.Key)
		m.checkStart(a)
		if m.attempts = append(m.attempts, a); !m.calm {
			takes = pick[time.Duration](m.luck, 1, 1, 310, 1730, 4190) * time.Millisecond
			linger = pick[time.Duration](m.luck, 1, 730) * time.Millisecond
			err = pick(m.luck, nil, nil, nil, belfry.Permanent(errBoom), belfry.RetryAfter(time.Nanosecond, errBoom), belfry.RetryAfter(1370*time.Millisecond, errBoom))
		}
	})
	select {
	case <-time.After(takes):
	case <-ctx.Done():
		time.Sleep(linger)
		err = ctx.Err()
	}
	m.locked(func() {
		m.note("  %s ends: %s, %v", r.JobID, r.Key, err)
		a.ended, a.err = true, err
	})
	return err
}

// mutate changes one option of j.
func (m *model) mutate(j *belfry.Job) {
	switch d := m.dice; d.IntN(9) {
	case 0, 1, 2:
		j.Schedule = pick(d, "0/2 * * * * ?", "* * * * * ?", "@every 700ms", "@every 3s", "@delay 900ms", belfry.Manual, belfry.Trigger("soon"),
			belfry.At(time.Now().UTC()), belfry.At(time.Now().UTC().Add(1500*time.Millisecond)))
	case 3:
		j.Overlap = pick(d, "", belfry.OverlapQueue, belfry.OverlapReplace, belfry.OverlapAllow)
	case 4:
		j.Shards, j.Broadcast = pick(d, 0, 2, 3), false
	case 5:
		j.Shards, j.Broadcast = 0, pick(d, false, true)
	case 6:
		j.Attempts, j.AtMostOnce = pick(d, 0, 1, 3, 3), d.IntN(6) == 0
	case 7:
		j.Timeout, j.Misfire = pick(d, 0, time.Second), pick(d, "", belfry.MisfireSkip, belfry.MisfireAll)
	case 8:
		j.Expire = pick(d, 0, 1200*time.Millisecond)
	}
}

// act takes one random step.
func (m *model) act() {
	i := m.dice.IntN(len(m.nodes))
	n, id := m.nodes[i], pick(m.dice, "a", "b", "c")
	switch roll := m.dice.IntN(25); {
	case roll < 21:
		m.verb(n, id, pick(m.dice, "put", "put", "put", "add", "update", "update", "update", "update", "cancel", "pause", "resume", "resume", "run", "run", "stop"))
	case roll < 23:
		m.locked(func() { m.stormy = !m.stormy; m.note("stormy: %v", m.stormy) })
	case roll == 23 || len(m.nodes) == 1:
		m.locked(func() { m.stormy = false; m.note("node %d restarts", i) })
		m.ok(n.stop())
		m.rest(pick(m.dice, 0, 2500*time.Millisecond))
		m.nodes[i] = m.join()
	default:
		m.locked(func() { m.stormy = false; m.note("node %d dies", i) })
		n.faults.dead.Store(true)
		m.died = true
		_ = n.stop() // it can record nothing
		m.nodes[i] = m.join()
	}
}

// verb calls a verb. The tasks that it sets off wait at the gate until the model knows of it.
func (m *model) verb(n *modelNode, id, verb string) {
	j := m.jobs[id]
	m.edits++
	def := probe.Job(id, "@every 3s", strconv.Itoa(m.edits))
	def.Zone = "UTC"
	change := func(def *belfry.Job) {
		def.Args = []byte(strconv.Quote(strconv.Itoa(m.edits)))
		m.mutate(def)
	}
	m.checkJobs()
	m.locked(func() { m.gate = make(chan struct{}) })
	var (
		err     error
		outcome belfry.Outcome
	)
	switch verb {
	case "put", "add":
		for range 4 {
			change(&def)
		}
		err = map[string]func(context.Context, ...belfry.Job) error{"put": n.Put, "add": n.Add}[verb](m.ctx, def)
	case "update":
		err = n.edit(id, func(j *belfry.Job) { change(j); def = *j })
	case "cancel":
		outcome, err = n.Cancel(m.ctx, id)
	default:
		err = map[string]func(context.Context, string) error{"pause": n.Pause, "resume": n.Resume, "run": n.RunNow, "stop": n.Stop}[verb](m.ctx, id)
	}
	m.lock.Lock()
	defer m.lock.Unlock()
	close(m.gate)
	m.gate = nil
	text, _ := def.MarshalJSON()
	if !slices.Contains([]string{"put", "add", "update"}, verb) {
		text = nil
	}
	m.note("%s %s %s: %v %s", verb, id, text, err, outcome)
	if err != nil {
		m.checkRefusal(j, verb, err)
		return
	}
	switch verb {
	case "put", "add", "update":
		m.define(j, &def)
	case "pause", "resume":
		j.def.Paused = verb == "pause"
	case "run":
		if j.forced = true; j.def == nil { // back from history
			j.def, j.at = &belfry.Job{ID: id, Schedule: belfry.Now}, time.Time{}
		}
	case "cancel":
		m.checkCancel(id, outcome)
		m.define(j, nil)
	}
	if verb == "cancel" || verb == "stop" {
		m.expectInterrupts(id)
	}
}

func isOneOff(j *belfry.Job) bool {
	return strings.HasPrefix(string(j.Schedule), "@at") || j.Schedule == belfry.Now
}

// define notes a job's new definition, and the due times that follow from it.
func (m *model) define(j *modelJob, def *belfry.Job) {
	now, was := time.Now(), j.def
	if j.def = def; was != nil && def != nil && was.Schedule == def.Schedule && !isOneOff(def) {
		j.loose = j.loose || def.Overlap == belfry.OverlapAllow
		return
	}
	if last := len(j.grids) - 1; last >= 0 && j.grids[last].end.IsZero() {
		j.grids[last].end = now
	}
	if def == nil {
		return
	}
	j.loose = j.loose || def.Overlap == belfry.OverlapAllow
	j.at, _ = time.Parse(time.RFC3339Nano, strings.TrimPrefix(string(def.Schedule), "@at "))
	g := grid{start: now, first: now}
	if period, ok := strings.CutPrefix(string(def.Schedule), "@every "); ok {
		if g.period, _ = time.ParseDuration(period); was != nil && !isOneOff(was) {
			g.first = now.Add(g.period)
		}
	} else if g.period = map[belfry.Schedule]time.Duration{"0/2 * * * * ?": 2 * time.Second, "* * * * * ?": time.Second}[def.Schedule]; g.period > 0 {
		g.first = now.Truncate(g.period).Add(g.period)
	}
	if g.period > 0 {
		j.grids = append(j.grids, g)
	}
}

// checkNothingIsStuck ends all faults, and wants every job to go on and then to leave no trace.
func (m *model) checkNothingIsStuck() {
	m.locked(func() { m.stormy, m.calm = false, true })
	ids := slices.Sorted(maps.Keys(m.jobs))
	for _, id := range ids {
		m.verb(m.nodes[0], id, "resume")
	}
	m.rest(20*time.Second + time.Microsecond)
	for _, id := range ids {
		info, err := m.nodes[0].Get(m.ctx, id)
		switch {
		case errors.Is(err, belfry.ErrNotFound):
		case isOneOff(&info.Job), info.Schedule == belfry.Manual && info.State != "idle":
			m.Errorf("job %s is still %s", id, info.State)
		case info.Schedule != belfry.Manual:
			if runs := m.nodes[0].runs(id); len(runs) == 0 || time.Since(runs[len(runs)-1].Started) > 4*time.Second {
				m.Errorf("job %s has stopped running; it is %s", id, info.State)
			}
		}
		m.verb(m.nodes[0], id, "cancel")
	}
	m.rest(2 * time.Second)
	rows, err := m.nodes[0].faults.Rows(m.ctx, store.RowFilter{})
	if err != nil || len(rows) > 0 {
		m.Errorf("rows left: %+v, %v", rows, err)
	}
}
