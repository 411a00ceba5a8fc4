package metrics_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/metrics"
	"github.com/belfry/belfry/sqlite"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func setUp(t *testing.T, st *belfry.Store) (*metrics.Metrics, *belfry.Scheduler) {
	m := metrics.New()
	s, err := belfry.New(belfry.Config{Store: st, OnRun: m.OnRun, Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	return m, s
}

// scrape checks that the page has each of the lines, and returns it.
func scrape(t *testing.T, h http.Handler, lines ...string) string {
	t.Helper()
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	page := w.Body.String()
	for _, line := range lines {
		if !slices.Contains(strings.Split(page, "\n"), line) {
			t.Fatalf("no line %s in\n%s", line, page)
		}
	}
	return page
}

func TestRunsAndBacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, s := setUp(t, nil)
		h, sms := m.Handler(s), belfry.NewTask[bool]("sms")
		sms.Concurrency = 1
		sms.Handle(s, func(_ context.Context, r *belfry.Run[bool]) error {
			if time.Sleep(10 * time.Second); r.Args {
				return nil
			}
			return errors.New("no credit")
		})
		bad := sms.Job("timer-3", belfry.Now, false)
		bad.Attempts = 2
		must(t, s.Put(t.Context(), sms.Job("timer-1", belfry.Now, true), sms.Job("timer-2", belfry.Now, true), bad))
		var wg sync.WaitGroup
		t.Cleanup(wg.Wait)
		wg.Go(func() {
			if err := s.Run(t.Context()); err != nil {
				t.Error(err)
			}
		})

		time.Sleep(8 * time.Second)
		scrape(t, h, `belfry_backlog{task="sms"} 2`, `belfry_oldest_due_seconds{task="sms"} 8`, `belfry_running 1`, `belfry_workers 100`,
			`belfry_nodes{state="active"} 1`, `belfry_nodes{state="dead"} 0`, `belfry_store_up 1`, `belfry_final_failures_total{task="sms"} 0`)
		time.Sleep(3 * time.Second) // counters are live, gauges cached
		scrape(t, h, `belfry_backlog{task="sms"} 2`, `belfry_runs_total{state="succeeded",task="sms"} 1`)
		time.Sleep(time.Minute)
		must(t, s.PauseTask(t.Context(), "sms"))
		page := scrape(t, h, `belfry_backlog{task="sms"} 0`, `belfry_oldest_due_seconds{task="sms"} 0`, `belfry_task_paused{task="sms"} 1`,
			`belfry_runs_total{state="succeeded",task="sms"} 2`, `belfry_runs_total{state="failed",task="sms"} 2`, `belfry_final_failures_total{task="sms"} 1`,
			`belfry_run_lateness_seconds_count{task="sms"} 3`, `belfry_run_lateness_seconds_sum{task="sms"} 30`, `belfry_run_duration_seconds_sum{task="sms"} 40`)
		if strings.Contains(page, "timer-") {
			t.Error("a job's id is a label")
		}
		if problems, err := testutil.CollectAndLint(m.Collector(s)); err != nil || len(problems) > 0 {
			t.Error(problems, err)
		}
	})
}

func TestSupersededRetriesAreFinal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, s := setUp(t, nil)
		pull := belfry.NewTask[int]("pull")
		pull.Handle(s, func(context.Context, *belfry.Run[int]) error { return errors.New("down") })
		job := pull.Job("a", belfry.Every(5*time.Second), 0)
		job.Attempts = 10
		must(t, s.Put(t.Context(), job))
		ctx, cancel := context.WithTimeout(t.Context(), 16*time.Second)
		defer cancel()
		must(t, s.Run(ctx))
		scrape(t, m.Handler(s), `belfry_final_failures_total{task="pull"} 3`)
	})
}

func TestInventedTasksShareALabel(t *testing.T) {
	m, s := setUp(t, nil)
	for i := range 300 {
		must(t, s.Put(t.Context(), belfry.Job{ID: fmt.Sprint(i), Task: fmt.Sprint("typo-", i), Schedule: belfry.Now}))
		m.OnRun(belfry.RunInfo{Task: fmt.Sprint("typo-", i), State: belfry.RunMissed, Count: 2})
	}
	m.OnRun(belfry.RunInfo{Task: "real", State: belfry.RunSucceeded, Started: time.Now()})
	page := scrape(t, m.Handler(s), `belfry_backlog{task="(other)"} 250`, `belfry_task_unplaceable{task="(other)"} 1`,
		`belfry_runs_total{state="missed",task="(other)"} 500`, `belfry_runs_total{state="succeeded",task="real"} 1`)
	if n := strings.Count(page, "\nbelfry_final_failures_total{"); n != 52 {
		t.Errorf("%d tasks have a label, want 52", n)
	}
}

func TestCountersOutliveTheStore(t *testing.T) {
	st, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "jobs.db"))
	must(t, err)
	m, s := setUp(t, st)
	m.OnRun(belfry.RunInfo{Task: "sms", State: belfry.RunExpired})
	must(t, st.Close())
	if page := scrape(t, m.Handler(s), `belfry_store_up 0`, `belfry_final_failures_total{task="sms"} 1`); strings.Contains(page, "belfry_nodes") {
		t.Error("there is a gauge that could not be read")
	}
}

func succeeded() belfry.RunInfo {
	now := time.Now()
	return belfry.RunInfo{Task: "sms", State: belfry.RunSucceeded, Attempt: 1, Due: now, Started: now, Ended: now.Add(time.Second)}
}

func TestOnRunDoesNotAllocate(t *testing.T) {
	m, r := metrics.New(), succeeded()
	if n := testing.AllocsPerRun(100, func() { m.OnRun(r) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkOnRun(b *testing.B) {
	m, r := metrics.New(), succeeded()
	for b.Loop() {
		m.OnRun(r)
	}
}
