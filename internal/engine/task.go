package engine

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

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
	t := &task{Task: def}
	if def.Rate > 0 {
		// A burst of a fiftieth of a second keeps high rates from costing a commit a run.
		t.limiter = rate.NewLimiter(rate.Limit(def.Rate), int(min(math.Ceil(def.Rate/50), maxBatch)))
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.tasks[name] != nil {
		return fmt.Errorf("task %q already has a handler", name)
	}
	e.tasks[name], e.stale = t, true
	e.chore.raise()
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

// room returns how many more runs of t may start. If a rate is all that stands
// in the way, it also says for how long. The caller holds e.mu.
func (e *Engine) room(t *task) (n int, wait time.Duration) {
	workers := e.cfg.Workers
	n = workers - len(e.running)
	if len(e.tasks) > 1 && workers > 1 {
		// No task gets every worker, and the last few go to tasks that have none.
		spare := n - workers/20
		if t.running == 0 {
			spare = max(spare, 1)
		}
		n = min(n, spare, workers-max(1, workers/10)-t.running)
	}
	if t.Concurrency > 0 {
		n = min(n, t.Concurrency-t.running)
	}
	if t.Tx {
		n = min(n, e.traits.WorkLimit-e.inTx)
	}
	if n > 0 && t.limiter != nil {
		tokens := t.limiter.Tokens()
		if n = min(n, int(tokens)); n <= 0 {
			wait = time.Duration(min((1-tokens)/t.Rate, 1)*float64(time.Second)) + time.Microsecond
		}
	}
	return max(n, 0), wait
}

// Verdict is an error with which a task steers what happens next.
type Verdict struct {
	Err       error
	Permanent bool
	Declined  bool
	RetryIn   time.Duration
}

func (v *Verdict) Error() string { return v.Err.Error() }

// Unwrap returns the task's own error.
func (v *Verdict) Unwrap() error { return v.Err }
