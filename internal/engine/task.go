package engine

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"golang.org/x/time/rate"

	"github.com/belfry/belfry/internal/policy"
)

// Task is code that this node can run.
type Task struct {
	Run   func(context.Context, *sql.Tx, *Attempt) error
	Tx    bool                                  // Run wants a transaction
	Hook  func(context.Context, *Attempt) error // after all shards; may be nil
	Check func(args string) error

	Concurrency int
	Rate        float64
}

// Trigger returns a job's next due time, or policy.Never.
type Trigger func(context.Context, *Attempt, policy.Last) int64

type task struct {
	Task
	running int
	limiter *rate.Limiter
}

// AddTask lets this node run a task.
func (e *Engine) AddTask(name string, def Task) error {
	if err := policy.CheckName("task", name, policy.MaxName); err != nil {
		return err
	}
	if def.Tx && e.traits.WorkLimit == 0 {
		return errors.New("a transactional task needs a database; set Config.Store, or use Handle")
	}
	if def.Concurrency < 0 || def.Rate < 0 || math.IsNaN(def.Rate) {
		return fmt.Errorf("task %q: Concurrency and Rate must be positive, or zero for no limit", name)
	}
	t := &task{Task: def}
	if def.Rate > 0 && !math.IsInf(def.Rate, 1) {
		// A burst of a fiftieth of a second keeps high rates from costing a commit a run.
		t.limiter = rate.NewLimiter(rate.Limit(def.Rate), int(min(math.Ceil(def.Rate/50), maxBatch)))
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.tasks[name] != nil {
		return fmt.Errorf("task %q already has a handler", name)
	}
	e.tasks[name], e.stale = t, true
	e.chores.raise()
	return nil
}

// AddTrigger lets this node answer for a trigger.
func (e *Engine) AddTrigger(name string, t Trigger) error {
	if err := policy.CheckName("trigger", name, policy.MaxName); err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.triggers[name] != nil {
		return fmt.Errorf("trigger %q already has a handler", name)
	}
	e.triggers[name] = t
	return nil
}

func (e *Engine) taskNames() []string { return slices.Sorted(maps.Keys(e.tasks)) }
