package tasks

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/belfry/belfry"
)

// maxKeys is how many keys a run gathers before it forgets all but the last
// batch's, so that a stream without end does not fill the memory.
const maxKeys = 100_000

// Dataflow is a task that fetches a batch of items and processes each. T is the
// task's argument. Give its Run method to [belfry.Task.Handle].
//
// An item that fails holds up no other, and one that is fetched again is left for
// the next run. After a crash an item may be processed twice, so Process should
// mark it in a way that Fetch sees.
type Dataflow[T, Item any] struct {
	// Fetch returns the next batch, or none. If the job has shards, it selects
	// those of r.Shard. After is the last item of the batch before, or zero at
	// first: start behind it, or a whole batch of stuck items hides the rest.
	Fetch func(ctx context.Context, r *belfry.Run[T], after Item) ([]Item, error)
	// Key tells items apart, and names them in errors.
	Key func(Item) string
	// Process handles one item.
	Process func(ctx context.Context, r *belfry.Run[T], item Item) error

	// Repeat goes on until a batch holds nothing new. Without it, the run ends
	// with the first batch in which any item succeeds.
	Repeat bool
	// Concurrency is how many items a run processes at once; zero means one, in order.
	Concurrency int
}

// Run is the task's handler. Once ctx ends it starts no more items. It logs each
// item that fails or panics, and then fails with their count and the first cause.
// That is text only, so one item's [belfry.Permanent] does not speak for the rest.
func (d Dataflow[T, Item]) Run(ctx context.Context, r *belfry.Run[T]) error {
	if d.Fetch == nil || d.Key == nil || d.Process == nil {
		return belfry.Permanent(errors.New("a Dataflow needs Fetch, Key and Process"))
	}
	var (
		after Item
		total tally
		seen  = map[string]bool{}
	)
	for ctx.Err() == nil {
		batch, err := d.Fetch(ctx, r, after)
		if err != nil {
			return errors.Join(fmt.Errorf("fetch: %w", err), total.err())
		}
		fresh := slices.DeleteFunc(slices.Clone(batch), func(item Item) bool {
			key := d.Key(item)
			old := seen[key]
			seen[key] = true
			return old
		})
		if len(fresh) == 0 {
			break
		}
		after = batch[len(batch)-1]
		if len(seen) > maxKeys {
			clear(seen)
			for _, item := range batch {
				seen[d.Key(item)] = true
			}
		}
		if d.processAll(ctx, r, fresh, &total); !d.Repeat && total.tried > total.failed {
			break
		}
	}
	return errors.Join(ctx.Err(), total.err())
}

func (d Dataflow[T, Item]) processAll(ctx context.Context, r *belfry.Run[T], items []Item, total *tally) {
	var g errgroup.Group
	g.SetLimit(max(d.Concurrency, 1))
	for _, item := range items {
		key := d.Key(item)
		g.Go(func() error {
			if ctx.Err() != nil {
				return nil
			}
			err := d.process(ctx, r, item)
			if total.add(key, err); err != nil {
				r.Log.Warn("item failed", "item", key, "error", err)
			}
			return nil
		})
	}
	_ = g.Wait()
}

func (d Dataflow[T, Item]) process(ctx context.Context, r *belfry.Run[T], item Item) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n\n%s", p, debug.Stack())
		}
	}()
	return d.Process(ctx, r, item)
}

// tally counts the items of one run.
type tally struct {
	mu            sync.Mutex
	tried, failed int
	first         string
}

func (t *tally) add(key string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tried++; err == nil {
		return
	}
	if t.failed++; t.failed == 1 {
		t.first = fmt.Sprintf("%q: %v", key, err)
	}
}

func (t *tally) err() error {
	if t.failed == 0 {
		return nil
	}
	return fmt.Errorf("%d of %d items failed, first %s", t.failed, t.tried, t.first)
}
