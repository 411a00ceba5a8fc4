package engine

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"time"

	"github.com/belfry/belfry/internal/store"
)

const (
	maxGroup = 2000 // jobs that share a commit
	// giveUpAfter bounds the wait for a row that another transaction holds, or for a silent server.
	giveUpAfter = time.Minute
)

// commits lets concurrent requests share a transaction. Nobody waits for a group
// to fill: a group is whatever came while the one before was being written.
type commits struct {
	mu      sync.Mutex
	queue   []*request
	writing bool
}

// errAlone tells a request that its group failed, and that it should try by itself.
var errAlone = errors.New("try alone")

// submit writes r durably.
func (e *Engine) submit(ctx context.Context, r *request) error {
	if !e.traits.Private && len(r.ids) < maxGroup {
		if err := e.joinGroup(ctx, r); !errors.Is(err, errAlone) {
			return err
		}
	}
	w := edits{requests: []*request{r}}
	if err := e.persist(ctx, func(ctx context.Context, tx store.Tx) error { return e.apply(ctx, tx, &w) }); err != nil {
		return err
	}
	e.committed(&w.Step, w.created, false)
	return r.err
}

// persist runs a transaction, again if another was in the way.
func (e *Engine) persist(ctx context.Context, fn func(context.Context, store.Tx) error) error {
	var began time.Time
	for try := 0; ; try++ {
		bounded, cancel := e.patience(ctx, giveUpAfter)
		err := e.store.Write(bounded, func(tx store.Tx) error { return fn(bounded, tx) })
		cancel()
		if !errors.Is(err, store.ErrConflict) {
			return err
		}
		if try == 0 {
			began = time.Now()
		}
		if time.Since(began) > giveUpAfter || !sleep(ctx, rand.N(time.Millisecond<<min(try, 6))) {
			return errors.Join(fmt.Errorf("%w; if it is your own, end it first or use In(tx)", err), ctx.Err())
		}
	}
}

// joinGroup queues r for the next shared commit, and waits for that.
func (e *Engine) joinGroup(ctx context.Context, r *request) error {
	r.done = make(chan error, 1)
	c := &e.commits
	c.mu.Lock()
	c.queue = append(c.queue, r)
	if !c.writing {
		c.writing = true
		go e.writeGroups()
	}
	c.mu.Unlock()
	select {
	case err := <-r.done:
		return err
	case <-ctx.Done():
		if r.taken.Swap(true) {
			return fmt.Errorf("%w: %w", store.ErrInDoubt, ctx.Err())
		}
		return ctx.Err()
	}
}

// writeGroups commits one group after another, until nobody waits.
func (e *Engine) writeGroups() {
	var w edits
	for group := e.commits.take(); group != nil; group = e.commits.take() {
		ctx, cancel := e.patience(context.Background(), 15*time.Second)
		w.requests = w.requests[:0]
		err := e.store.Write(ctx, func(tx store.Tx) error {
			for _, r := range group {
				if !r.taken.Swap(true) { // else its caller has given up
					w.requests = append(w.requests, r)
				}
			}
			return e.apply(ctx, tx, &w)
		})
		cancel()
		if err == nil {
			e.committed(&w.Step, w.created, false)
		}
		for _, r := range group {
			switch {
			case err == nil:
				r.done <- r.err
			case errors.Is(err, store.ErrInDoubt):
				r.done <- err
			default:
				r.done <- errAlone
			}
		}
		if len(group) > 1 {
			runtime.Gosched() // callers with more to write can join the next group
		}
	}
}

// take returns the next group, in which no job appears twice, or nil if nobody waits.
func (c *commits) take() (group []*request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writing = len(c.queue) > 0
	if len(c.queue) <= 1 {
		group, c.queue = c.queue, nil
		return group
	}
	var later []*request
	ids := make(map[string]bool, len(c.queue))
	for _, r := range c.queue {
		fits := len(ids) < maxGroup
		for i := 0; fits && i < len(r.ids); i++ {
			fits = !ids[r.ids[i]]
		}
		if !fits {
			later = append(later, r)
			continue
		}
		for _, id := range r.ids {
			ids[id] = true
		}
		group = append(group, r)
	}
	c.queue = later
	return group
}
