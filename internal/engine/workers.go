package engine

import (
	"context"
	"sync"
	"time"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// workers starts claimed attempts. A goroutine that takes one first makes sure
// that another is on its way for the rest, so no attempt waits for a slow one; and
// quick ones share a few goroutines, whose stacks have already grown.
type workers struct {
	ready    []*Attempt
	starting bool      // a goroutine has been started and has not yet looked at ready
	spare    sync.Pool // of *Attempt
}

// launch starts attempts. The caller holds e.mu.
func (e *Engine) launch(attempts ...*Attempt) {
	w := &e.workers
	if w.ready = append(w.ready, attempts...); len(w.ready) > 0 && !w.starting {
		w.starting = true
		go e.runWorker()
	}
}

// runWorker runs ready attempts, one after another, until none is left.
func (e *Engine) runWorker() {
	w := &e.workers
	var a *Attempt
	defer func() {
		if a != nil { // the task has ended this goroutine, as t.Fatal does
			a.conclude(context.Background(), errGoexit)
			e.mu.Lock()
			e.endAttempt(a, false)
		}
		e.mu.Unlock()
	}()
	e.mu.Lock()
	for w.starting = false; len(w.ready) > 0; a = nil {
		a, w.ready[0], w.ready = w.ready[0], nil, w.ready[1:]
		e.launch()
		e.mu.Unlock()
		recorded := a.run()
		e.mu.Lock()
		e.endAttempt(a, recorded)
	}
}

// endAttempt frees an attempt's worker and hands its result to the loop. The caller holds e.mu.
func (e *Engine) endAttempt(a *Attempt, recorded bool) {
	a.result.Node = e.cfg.Node
	e.release(a)
	if !recorded {
		e.report(a)
	}
	e.wake.raise()
}

// report queues a result for recording. The caller holds e.mu.
func (e *Engine) report(a *Attempt) {
	e.ended = append(e.ended, a)
	e.unrecorded++
}

// admit gives attempts their workers. The caller holds e.mu.
func (e *Engine) admit(t *task, attempts []*Attempt) {
	for _, a := range attempts {
		a.slot = len(e.running)
		e.running = append(e.running, a)
	}
	t.running += len(attempts)
	if t.Tx {
		e.inTx += len(attempts)
	}
	if t.limiter != nil && len(attempts) > 0 {
		t.limiter.ReserveN(time.Now(), len(attempts))
	}
}

// release frees an attempt's worker. The caller holds e.mu.
func (e *Engine) release(a *Attempt) {
	n := len(e.running) - 1
	last := e.running[n]
	last.slot, e.running[a.slot] = a.slot, last
	e.running[n], e.running = nil, e.running[:n]
	a.task.running--
	if a.task.Tx {
		e.inTx--
	}
}

// interruptRow cancels the attempt that owns r, and reports whether it is this
// node's. The caller holds e.mu.
func (e *Engine) interruptRow(r *store.Row) bool {
	for _, a := range e.running {
		if a.row.ID == r.ID && a.owns(r) {
			var j policy.Job
			e.plans.Decode(&j, r)
			a.cancel(&halt{policy.Stopped, j.St.Interrupt})
		}
	}
	return r.Owner == e.node.ID
}

// glimpse is what may be used of a running attempt without holding e.mu.
type glimpse struct {
	row    store.Row
	log    *runLog
	cancel context.CancelCauseFunc
}

// attempts returns the attempts that are running now.
func (e *Engine) attempts() []glimpse {
	e.mu.Lock()
	defer e.mu.Unlock()
	list := make([]glimpse, len(e.running))
	for i, a := range e.running {
		list[i] = glimpse{a.row, a.log, a.cancel}
	}
	return list
}

// room returns how many more runs of t may start. If a rate is all that stands
// in the way, it also says for how long. The caller holds e.mu.
func (e *Engine) room(t *task) (n int, wait time.Duration) {
	workers := e.cfg.Workers
	n = workers - len(e.running)
	if len(e.tasks) > 1 && workers > 1 {
		// No task gets every worker, and the last few go to tasks that have none.
		spare := n - workers/20
		if t.running == 0 {
			spare = max(spare, 1)
		}
		n = min(n, spare, workers-max(1, workers/10)-t.running)
	}
	if t.Concurrency > 0 {
		n = min(n, t.Concurrency-t.running)
	}
	if t.Tx {
		n = min(n, e.traits.WorkLimit-e.inTx)
	}
	if n > 0 && t.limiter != nil {
		tokens := t.limiter.Tokens()
		if n = min(n, int(tokens)); n <= 0 {
			wait = time.Duration(min((1-tokens)/t.Rate, 1)*float64(time.Second)) + time.Microsecond
		}
	}
	return max(n, 0), wait
}
