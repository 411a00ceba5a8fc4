package metrics

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/engine"
)

const (
	readTimeout = 5 * time.Second
	cacheFor    = 5 * time.Second
)

var (
	storeUp   = prometheus.NewDesc("belfry_store_up", "1 if the store could be read for this scrape. At 0 the other gauges are absent.", nil, nil)
	nodes     = prometheus.NewDesc("belfry_nodes", "Nodes of the cluster. A dead one counts for a day.", []string{"state"}, nil)
	running   = prometheus.NewDesc("belfry_running", "Runs under way in the cluster.", nil, nil)
	workers   = prometheus.NewDesc("belfry_workers", "Runs that the active nodes can have under way.", nil, nil)
	backlog   = prometheus.NewDesc("belfry_backlog", "Jobs that are due and wait for a worker.", []string{"task"}, nil)
	oldestDue = prometheus.NewDesc("belfry_oldest_due_seconds", "How long the oldest job of the backlog has waited.", []string{"task"}, nil)
	paused    = prometheus.NewDesc("belfry_task_paused", "1 if the task is paused.", []string{"task"}, nil)
	unplaced  = prometheus.NewDesc("belfry_task_unplaceable", "1 if the task has jobs that no node can run.", []string{"task"}, nil)
)

// Collector returns the metrics of s, for a registry of your own. A scrape reads
// the store, for at most 5 seconds, unless one did so in the last 5.
func (m *Metrics) Collector(s *belfry.Scheduler) prometheus.Collector {
	return &collector{m: m, s: s, own: []prometheus.Collector{m.runs, m.failures, m.lateness, m.duration}}
}

type collector struct {
	m   *Metrics
	s   *belfry.Scheduler
	own []prometheus.Collector

	mu     sync.Mutex
	read   time.Time
	gauges []prometheus.Metric
}

func (c *collector) Describe(out chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{storeUp, nodes, running, workers, backlog, oldestDue, paused, unplaced} {
		out <- d
	}
	for _, own := range c.own {
		own.Describe(out)
	}
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	for _, g := range c.cached() {
		out <- g
	}
	for _, own := range c.own {
		own.Collect(out)
	}
}

func (c *collector) cached() []prometheus.Metric {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.read) >= cacheFor {
		c.gauges, c.read = c.survey(), time.Now()
	}
	return c.gauges
}

func (c *collector) survey() []prometheus.Metric {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	tasks, tasksErr := c.s.Tasks(ctx)
	list, nodesErr := c.s.Nodes(ctx)
	if tasksErr != nil || nodesErr != nil {
		return []prometheus.Metric{gauge(storeUp, 0)}
	}
	return append(append(nodeGauges(list), c.taskGauges(tasks)...), gauge(storeUp, 1))
}

func nodeGauges(list []belfry.NodeInfo) (gauges []prometheus.Metric) {
	byState := map[string]float64{engine.Active: 0, engine.Draining: 0, engine.Disabled: 0, engine.Stopping: 0, engine.Dead: 0}
	var busy, capacity int
	for _, n := range list {
		byState[n.State]++
		if busy += n.Running; n.State == engine.Active {
			capacity += n.Workers
		}
	}
	for state, n := range byState {
		gauges = append(gauges, gauge(nodes, n, state))
	}
	return append(gauges, gauge(running, float64(busy)), gauge(workers, float64(capacity)))
}

func (c *collector) taskGauges(tasks []belfry.TaskInfo) (gauges []prometheus.Metric) {
	type sum struct{ backlog, oldest, paused, unplaced float64 }
	sums, now := map[string]sum{}, time.Unix(0, engine.Of(c.s).Now())
	for _, t := range tasks {
		// This also starts the task's counters at zero, so that its first failure is an increase.
		label := c.m.series(t.Name, len(t.Nodes) > 0).label
		s := sums[label]
		if s.backlog += float64(t.Backlog); t.Backlog > 0 {
			s.oldest = max(s.oldest, now.Sub(t.Next).Seconds())
		}
		if t.Paused {
			s.paused = 1
		}
		if t.Problem != "" {
			s.unplaced = 1
		}
		sums[label] = s
	}
	for label, s := range sums {
		gauges = append(gauges, gauge(backlog, s.backlog, label), gauge(oldestDue, s.oldest, label),
			gauge(paused, s.paused, label), gauge(unplaced, s.unplaced, label))
	}
	return gauges
}

func gauge(d *prometheus.Desc, value float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(d, prometheus.GaugeValue, value, labels...)
}
