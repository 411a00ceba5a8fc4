package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// windDown is how long tasks get to heed their cancelled contexts, and the store to record them.
const windDown = 5 * time.Second

// Run makes e a node until ctx ends, and then drains it.
func (e *Engine) Run(ctx context.Context) error {
	e.mu.Lock()
	active := e.active
	e.active = true
	e.mu.Unlock()
	if active {
		return errors.New("the scheduler is already running")
	}
	defer e.reset()

	// The node's own work outlives ctx, for as long as the drain takes.
	base := context.WithoutCancel(ctx)
	life, end := context.WithCancel(base)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer end()

	for !e.health.note(ctx, "joining the cluster", e.join(ctx)) {
		if !sleep(ctx, time.Second) {
			return nil
		}
	}
	if !e.traits.Private {
		wg.Go(func() { e.keepLease(life) })
		wg.Go(func() { e.store.Listen(life, e.hear) })
	}
	// What is declared comes first, lest a job fire once more as it used to be.
	for !e.health.note(ctx, "starting", e.startUp(ctx)) && sleep(ctx, time.Second) {
	}
	if ctx.Err() == nil {
		if !e.traits.Private {
			e.cfg.Logger.Info("node started", "node", e.cfg.Node, "zone", e.cfg.Zone)
			wg.Go(func() { e.watch(life) })
		}
		wg.Go(func() { e.loop(life, base, &turn{}, e.wake) })
		if !e.traits.OneWriter {
			wg.Go(func() { e.loop(life, base, &turn{recorder: true}, e.pile) })
		}
		e.mu.Lock()
		e.started = true
		e.mu.Unlock()
		wg.Go(func() { e.upkeep(life) })
		wg.Go(func() { e.takeOver(life) })
		wg.Go(func() { e.prune(life) })
		<-ctx.Done()
		if err := e.drain(life); err != nil {
			return err
		}
	}
	end()
	wg.Wait()
	e.leave(base)
	return nil
}

// hear takes a hint, unless this engine sent it.
func (e *Engine) hear(from int64) {
	if from != e.self {
		e.poke.raise()
	}
}

func (e *Engine) startUp(ctx context.Context) error {
	if err := e.syncSources(ctx); err != nil {
		return err
	}
	return e.survey(ctx)
}

// drain stops claiming and waits for runs to end; those that will not are
// cancelled and handed back.
func (e *Engine) drain(ctx context.Context) error {
	idle := make(signal)
	e.mu.Lock()
	e.node.Stopping, e.stale, e.lease.idle = true, true, idle
	e.mu.Unlock()
	e.chores.raise()
	e.wake.raise()
	idle.wait(ctx, e.cfg.Drain)
	for _, a := range e.attempts() {
		a.cancel(errShutdown)
	}
	idle.wait(ctx, windDown)

	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.lease.idle == nil:
		return nil
	case len(e.running) > 0:
		return fmt.Errorf("%d runs, such as job %q, ignored their cancelled contexts; they count as crashed once this node's lease ends", len(e.running), e.running[0].JobID())
	}
	return errors.New("some runs could not be recorded; they count as crashed once this node's lease ends")
}

// reset makes e a client again.
func (e *Engine) reset() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.lease.timer != nil {
		e.lease.timer.Stop()
	}
	e.ended, e.unrecorded, e.started = nil, 0, false
	e.active, e.node, e.lease, e.lanes = false, Node{}, lease{}, lanes{}
}
