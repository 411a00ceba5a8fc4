package main

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/examples/internal/demotest"
	"github.com/belfry/belfry/internal/testenv"
	"github.com/belfry/belfry/sqlite"
)

func init() { slog.SetDefault(slog.New(slog.DiscardHandler)) }

// before returns middleware that calls fn as each run starts.
func before(fn func(job string, due time.Time)) []belfry.Middleware {
	return []belfry.Middleware{func(next belfry.Handler) belfry.Handler {
		return func(ctx context.Context, r *belfry.Run[json.RawMessage]) error {
			fn(r.JobID, r.Due)
			return next(ctx, r)
		}
	}}
}

// simulate runs the program for d of fake time, and returns the seconds at which
// each job started and failed. Hook is called at the start of each run.
func simulate(t *testing.T, d time.Duration, hook func(job string)) (starts, failures map[string][]float64) {
	starts, failures = map[string][]float64{}, map[string][]float64{}
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		midnight := time.Now()
		note := func(list map[string][]float64, job string) {
			mu.Lock()
			defer mu.Unlock()
			list[job] = append(list[job], time.Since(midnight).Seconds())
		}
		ctx, cancel := context.WithTimeout(t.Context(), d-time.Millisecond)
		defer cancel()
		demotest.Must(t, run(ctx, belfry.Config{
			Drain:      time.Hour,
			OnError:    func(r belfry.RunInfo, _ error) { note(failures, r.Job) },
			Middleware: before(func(job string, _ time.Time) { note(starts, job); hook(job) }),
		}))
	})
	return starts, failures
}

func every(first, step float64, n int) (seconds []float64) {
	for i := range n {
		seconds = append(seconds, first+step*float64(i))
	}
	return seconds
}

func expect(t *testing.T, got map[string][]float64, job string, want []float64) {
	t.Helper()
	if got := got[job]; !slices.Equal(got, want) {
		t.Errorf("%s: %d times, from %v; want %d, from %v", job, len(got), got[:min(5, len(got))], len(want), want[:min(5, len(want))])
	}
}

func TestADay(t *testing.T) {
	starts, failures := simulate(t, 24*time.Hour, func(string) {})
	expect(t, starts, "rate", every(0, 20, 4320))
	expect(t, starts, "delay", every(0, 45+15, 1440))
	expect(t, starts, "cron", every(15, 30, 2880))
	expect(t, starts, "connect", []float64{0, 5, 10})
	expect(t, failures, "connect", []float64{0, 5})
	expect(t, starts, "waiting", []float64{0, 3, 6, 9})
}

func TestASlowTaskDelaysNoOther(t *testing.T) {
	starts, _ := simulate(t, 10*time.Minute, func(job string) {
		if job == "delay" {
			time.Sleep(10 * time.Minute)
		}
	})
	expect(t, starts, "delay", []float64{0})
	expect(t, starts, "rate", every(0, 20, 30))
	expect(t, starts, "cron", every(15, 30, 20))
}

func TestTheScheduleOutlivesAPanic(t *testing.T) {
	_, failures := simulate(t, time.Minute, func(job string) {
		if job == "rate" {
			panic("oops")
		}
	})
	expect(t, failures, "rate", []float64{0, 20, 40})
}

// The same program, given a store, is a cluster.
func TestTwoServersRunEachTimeOnce(t *testing.T) {
	var (
		mu     sync.Mutex
		nodes  sync.WaitGroup
		byTime = map[int64]int{}
	)
	path := filepath.Join(t.TempDir(), "jobs.db")
	ctx, cancel := context.WithCancel(t.Context())
	for _, node := range []string{"a", "b"} {
		store, err := sqlite.Open(ctx, path)
		demotest.Must(t, err)
		t.Cleanup(func() { nodes.Wait(); store.Close() })
		cfg := belfry.Config{Store: store, Node: node, Exclude: []string{"rate", "delay"}, Schedules: map[string]string{"cron": "@every 50ms"}}
		cfg.Middleware = before(func(job string, due time.Time) {
			mu.Lock()
			defer mu.Unlock()
			if job == "cron" {
				byTime[due.UnixNano()]++
			}
		})
		nodes.Go(func() {
			if err := run(ctx, cfg); err != nil {
				t.Error(err)
			}
		})
	}
	defer cancel()

	store, err := sqlite.Open(ctx, path)
	demotest.Must(t, err)
	defer store.Close()
	client, err := belfry.New(belfry.Config{Store: store})
	demotest.Must(t, err)
	testenv.Eventually(t, "both nodes", func() bool { list, _ := client.Nodes(ctx); return len(list) == 2 })
	count := func() int {
		mu.Lock()
		defer mu.Unlock()
		return len(byTime)
	}
	alone := count()
	testenv.Eventually(t, "20 more due times", func() bool { return count() >= alone+20 })
	cancel()
	nodes.Wait()
	if n := slices.Max(slices.Collect(maps.Values(byTime))); n != 1 {
		t.Errorf("one due time ran %d times", n)
	}
}
