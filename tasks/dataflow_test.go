package tasks_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/tasks"
)

type flowRun = belfry.Run[struct{}]

// backlog is a table of the numbers from 1, fetched three at a time.
type backlog struct {
	mu             sync.Mutex
	waiting, tried []int
}

func newBacklog(n int) *backlog {
	b := new(backlog)
	for i := range n {
		b.waiting = append(b.waiting, i+1)
	}
	return b
}

// flow takes an item off the backlog when work says that it is done.
func (b *backlog) flow(work func(item int) (done bool, err error)) tasks.Dataflow[struct{}, int] {
	return tasks.Dataflow[struct{}, int]{
		Key: strconv.Itoa,
		Fetch: func(_ context.Context, r *flowRun, after int) (batch []int, _ error) {
			b.mu.Lock()
			defer b.mu.Unlock()
			for _, n := range b.waiting {
				if n > after && n%r.Shards == r.Shard && len(batch) < 3 {
					batch = append(batch, n)
				}
			}
			return batch, nil
		},
		Process: func(_ context.Context, _ *flowRun, n int) error {
			b.mu.Lock()
			b.tried = append(b.tried, n)
			b.mu.Unlock()
			done, err := work(n)
			b.mu.Lock()
			defer b.mu.Unlock()
			b.waiting = slices.DeleteFunc(b.waiting, func(m int) bool { return done && m == n })
			return err
		},
	}
}

func runFlow(ctx context.Context, d tasks.Dataflow[struct{}, int]) error {
	return d.Run(ctx, &flowRun{Shards: 1, Log: slog.New(slog.DiscardHandler)})
}

func TestDataflow(t *testing.T) {
	failUpTo := func(last int) func(int) (bool, error) {
		return func(n int) (bool, error) {
			if n <= last {
				return false, errors.New("refused")
			}
			return true, nil
		}
	}
	unmarked := func(int) (bool, error) { return false, nil }
	panics := func(n int) (bool, error) { return 10/(n-2) != 0, nil }
	for _, tc := range []struct {
		name             string
		work             func(int) (bool, error)
		repeat, noCursor bool
		tried            int
		err              string
	}{
		{name: "one batch", work: failUpTo(0), tried: 3},
		{name: "until empty", work: failUpTo(0), repeat: true, tried: 8},
		{name: "until empty, from the top", work: failUpTo(0), repeat: true, noCursor: true, tried: 8},
		{name: "a failing batch", work: failUpTo(4), repeat: true, tried: 8, err: `4 of 8 items failed, first "1": refused`},
		{name: "a failing batch, without repeat", work: failUpTo(4), tried: 6, err: "4 of 6 items failed"},
		{name: "failing items come back", work: failUpTo(2), repeat: true, noCursor: true, tried: 8, err: "2 of 8 items failed"},
		{name: "all fail and come back", work: failUpTo(8), noCursor: true, tried: 3, err: "3 of 3 items failed"},
		{name: "never marked", work: unmarked, repeat: true, tried: 8},
		{name: "never marked, and come back", work: unmarked, repeat: true, noCursor: true, tried: 3},
		{name: "a panic", work: panics, repeat: true, tried: 8, err: `1 of 8 items failed, first "2": panic`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			b := newBacklog(8)
			d := b.flow(tc.work)
			d.Repeat = tc.repeat
			if fetch := d.Fetch; tc.noCursor {
				d.Fetch = func(ctx context.Context, r *flowRun, _ int) ([]int, error) { return fetch(ctx, r, 0) }
			}
			err := runFlow(t.Context(), d)
			if (err == nil) != (tc.err == "") || err != nil && !strings.HasPrefix(err.Error(), tc.err) {
				t.Errorf("error %v, want %q", err, tc.err)
			}
			if want := newBacklog(tc.tried).waiting; !slices.Equal(b.tried, want) {
				t.Errorf("tried %v, want %v", b.tried, want)
			}
		})
	}
}

func TestDataflowEndsOnAHugeBatchThatComesBack(t *testing.T) {
	items, tried := newBacklog(100_001).waiting, 0
	err := runFlow(t.Context(), tasks.Dataflow[struct{}, int]{
		Repeat:  true,
		Key:     strconv.Itoa,
		Fetch:   func(context.Context, *flowRun, int) ([]int, error) { return items, nil },
		Process: func(context.Context, *flowRun, int) error { tried++; return nil },
	})
	if err != nil || tried != len(items) {
		t.Errorf("tried %d of %d: %v", tried, len(items), err)
	}
}

func TestDataflowCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	b := newBacklog(8)
	d := b.flow(func(n int) (bool, error) {
		if n == 4 {
			cancel()
		}
		return true, nil
	})
	d.Repeat = true
	if err := runFlow(ctx, d); !errors.Is(err, context.Canceled) || len(b.tried) != 4 {
		t.Errorf("tried %v: %v", b.tried, err)
	}
}

func TestDataflowErrors(t *testing.T) {
	down := errors.New("down")
	d := newBacklog(1).flow(nil)
	d.Fetch = func(context.Context, *flowRun, int) ([]int, error) { return nil, down }
	if err := runFlow(t.Context(), d); !errors.Is(err, down) {
		t.Errorf("a failed fetch: %v", err)
	}
	d.Key = nil
	if err := runFlow(t.Context(), d); err == nil || !strings.Contains(err.Error(), "needs Fetch, Key and Process") {
		t.Errorf("no Key: %v", err)
	}
}

func TestDataflowShardsAndConcurrency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBacklog(24)
		d := b.flow(func(int) (bool, error) { time.Sleep(time.Minute); return true, nil })
		d.Repeat, d.Concurrency = true, 2
		s, err := belfry.New(belfry.Config{Logger: slog.New(slog.DiscardHandler)})
		if err != nil {
			t.Fatal(err)
		}
		task := belfry.NewTask[struct{}]("flow")
		task.Handle(s, d.Run)
		job := task.Job("flow", belfry.Now, struct{}{})
		job.Shards = 4
		if err := s.Put(t.Context(), job); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if err := s.Run(ctx); err != nil {
			t.Fatal(err)
		}

		if slices.Sort(b.tried); !slices.Equal(b.tried, newBacklog(24).waiting) {
			t.Errorf("tried %v, want each once", b.tried)
		}
		var took []time.Duration
		for run, err := range s.Runs(t.Context(), belfry.RunFilter{State: belfry.RunSucceeded}) {
			if err != nil {
				t.Fatal(err)
			}
			took = append(took, run.Ended.Sub(run.Started).Round(time.Second))
		}
		// Each shard has two batches of three, which take two rounds each.
		if want := slices.Repeat([]time.Duration{4 * time.Minute}, 4); !slices.Equal(took, want) {
			t.Errorf("the shards took %v, want %v", took, want)
		}
	})
}

func ExampleDataflow() {
	unpaid := []int{7, 8, 9}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	s, _ := belfry.New(belfry.Config{OnRun: func(belfry.RunInfo) { stop() }})

	remind := belfry.NewTask[string]("remind")
	remind.Handle(s, tasks.Dataflow[string, int]{
		Fetch: func(_ context.Context, _ *belfry.Run[string], after int) ([]int, error) {
			next, _ := slices.BinarySearch(unpaid, after+1)
			return unpaid[next:min(next+2, len(unpaid))], nil // WHERE id > ? ORDER BY id LIMIT 2
		},
		Key: strconv.Itoa,
		Process: func(_ context.Context, r *belfry.Run[string], order int) error {
			fmt.Println(r.Args, order)
			return nil
		},
		Repeat: true,
	}.Run)
	_ = s.Declare(remind.Job("remind", belfry.Every(time.Hour), "please pay for order"))
	_ = s.Run(ctx)
	// Output:
	// please pay for order 7
	// please pay for order 8
	// please pay for order 9
}
