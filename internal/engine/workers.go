package engine

import (
	"context"
	"sync"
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
		go e.work()
	}
}

func (e *Engine) work() {
	w := &e.workers
	var a *Attempt
	defer func() {
		if a != nil { // the task has ended this goroutine, as t.Fatal does
			a.conclude(context.Background(), errGoexit)
			e.mu.Lock()
			e.retire(a, false)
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
		e.retire(a, recorded)
	}
}

// retire frees an attempt's worker and hands its result to the loop. The caller holds e.mu.
func (e *Engine) retire(a *Attempt, recorded bool) {
	a.result.Node = e.cfg.Node
	if e.release(a); !recorded {
		e.report(a)
	}
	e.wake.raise()
}

// report queues a result for recording. The caller holds e.mu.
func (e *Engine) report(a *Attempt) {
	e.ended = append(e.ended, a)
	e.unrecorded++
}
