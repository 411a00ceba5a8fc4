// Package metrics exports a scheduler's work to Prometheus.
//
// Counters and histograms cover the runs that this process recorded: sum them
// over the nodes. Gauges describe the whole cluster: take their maximum.
package metrics

import (
	"net/http"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/policy"
)

// A client can put jobs of any task, so names that no node is known to have get
// few labels, and cannot crowd out the real ones. The rest share one.
const (
	maxTasks   = 1000
	maxUnknown = 50
	otherTasks = "(other)"
)

var states = []belfry.RunState{
	belfry.RunSucceeded, belfry.RunFailed, belfry.RunInterrupted, belfry.RunLost,
	belfry.RunSkipped, belfry.RunMissed, belfry.RunExpired,
}

// Metrics counts the runs of one scheduler. It is safe for concurrent use.
type Metrics struct {
	runs, failures     *prometheus.CounterVec
	lateness, duration *prometheus.HistogramVec

	mu      sync.RWMutex
	tasks   map[string]*series
	unknown int
}

// series is one task's metrics, looked up once.
type series struct {
	label              string
	runs               map[belfry.RunState]prometheus.Counter
	failures           prometheus.Counter
	lateness, duration prometheus.Observer
}

// New returns metrics that are all zero. Give their OnRun to belfry.Config.
func New() *Metrics {
	task := []string{"task"}
	return &Metrics{
		tasks: map[string]*series{},
		runs: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "belfry_runs_total", Help: "Attempts, and due times that had none, by how they ended.",
		}, []string{"task", "state"}),
		failures: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "belfry_final_failures_total", Help: "Runs that failed, were lost or expired, with no retry to follow, or whose retry the next run superseded.",
		}, task),
		lateness: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "belfry_run_lateness_seconds", Help: "Time from a due time to the start of its first attempt.",
			Buckets: []float64{.001, .005, .025, .1, .5, 1, 5, 15, 60, 300, 3600},
		}, task),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "belfry_run_duration_seconds", Help: "How long attempts took.",
			Buckets: []float64{.005, .025, .1, .5, 1, 5, 15, 60, 300, 900, 3600, 14400},
		}, task),
	}
}

// OnRun counts an entry of history. After a task's first, it allocates nothing.
func (m *Metrics) OnRun(r belfry.RunInfo) {
	attempted := !r.Started.IsZero()
	s := m.series(r.Task, attempted)
	if runs := s.runs[r.State]; runs != nil {
		runs.Add(float64(max(r.Count, 1)))
	}
	if r.Retry.IsZero() && policy.Troubled(string(r.State)) || r.State == belfry.RunSkipped && r.Error == policy.Superseded {
		s.failures.Inc()
	}
	if r.Attempt == 1 && r.Shard >= 0 { // AfterShards waits for the shards by design
		s.lateness.Observe(max(r.Started.Sub(r.Due), 0).Seconds())
	}
	if attempted && r.State != belfry.RunLost { // nobody saw a lost run end
		s.duration.Observe(max(r.Ended.Sub(r.Started), 0).Seconds())
	}
}

// series returns a task's metrics. Known means that some node has the task.
func (m *Metrics) series(task string, known bool) *series {
	m.mu.RLock()
	task = m.label(task, known)
	s := m.tasks[task]
	m.mu.RUnlock()
	if s != nil {
		return s
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if task = m.label(task, known); m.tasks[task] == nil {
		s = &series{
			label: task, runs: map[belfry.RunState]prometheus.Counter{}, failures: m.failures.WithLabelValues(task),
			lateness: m.lateness.WithLabelValues(task), duration: m.duration.WithLabelValues(task),
		}
		for _, state := range states {
			s.runs[state] = m.runs.WithLabelValues(task, string(state))
		}
		if m.tasks[task] = s; !known {
			m.unknown++
		}
	}
	return m.tasks[task]
}

// label returns the name that a task goes by. The caller holds mu.
func (m *Metrics) label(task string, known bool) string {
	if m.tasks[task] == nil && (len(m.tasks) >= maxTasks || !known && m.unknown >= maxUnknown) {
		return otherTasks
	}
	return task
}

// Handler serves the metrics of s, of the Go runtime and of the process. It
// checks no credentials.
func (m *Metrics) Handler(s *belfry.Scheduler) http.Handler {
	reg := prometheus.NewRegistry()
	reg.MustRegister(m.Collector(s), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(reg, promhttp.HandlerOpts{})
}
