package belfry

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/spell"
)

// Task is the name of some code, and the type of its argument. Arguments are
// stored as JSON. If T has a method Validate() error, a job whose argument fails
// it is refused.
//
// A program that only makes jobs needs no handler. Set the fields before Handle.
type Task[T any] struct {
	name string

	// Concurrency is how many runs of the task one node has under way at most.
	// Zero means as many as Config.Workers allows.
	Concurrency int
	// Rate is how many runs one node starts in a second at most. Zero means no limit.
	Rate float64
	// AfterShards runs once, on one node, when all shards of a due time have
	// ended, and is given those that did not succeed. It is retried like a shard,
	// and runs outside any transaction and Config.Middleware.
	AfterShards func(ctx context.Context, r *Run[T], failed []int) error
}

// NewTask returns the task with the given name.
func NewTask[T any](name string) *Task[T] { return &Task[T]{name: name} }

// Name returns the task's name.
func (t *Task[T]) Name() string { return t.name }

// Job returns a job of this task.
func (t *Task[T]) Job(id string, schedule Schedule, args T) Job {
	raw, err := json.Marshal(args)
	if err == nil && !utf8.Valid(raw) { // a json.RawMessage passes unchecked
		err = errNotUTF8
	}
	if err == nil {
		err = validate(&args)
	}
	return Job{ID: id, Task: t.name, Schedule: schedule, Args: raw, made: madeArgs{t.name, string(raw), err}}
}

// Handle lets s run the task. It panics if s already has a handler for it, or
// if Concurrency or Rate is negative.
//
// After a crash a run is repeated, with the same Run.Key. The context is
// cancelled on timeout, Stop, Cancel, shutdown or the loss of the node's lease.
func (t *Task[T]) Handle(s *Scheduler, fn func(context.Context, *Run[T]) error) {
	must(s.e.AddTask(t.name, t.def(s, false, func(ctx context.Context, _ *sql.Tx, r *Run[T]) error { return fn(ctx, r) })))
}

// HandleTx is Handle for a task that writes to the store's database. What fn
// writes through tx commits together with the run's completion, and so exactly
// once; it rolls back if fn fails or panics. The isolation is read committed.
// Inside fn, edit jobs through s.In(tx).
//
// On SQLite the transaction holds up every other write, so Job.Timeout defaults
// to 30 seconds. HandleTx panics if s has no Store.
func (t *Task[T]) HandleTx(s *Scheduler, fn func(context.Context, *sql.Tx, *Run[T]) error) {
	must(s.e.AddTask(t.name, t.def(s, true, fn)))
}

// txHandler is a task's function. Its transaction is nil unless it came from HandleTx.
type txHandler[T any] func(context.Context, *sql.Tx, *Run[T]) error

// def returns the task as the engine runs it.
func (t *Task[T]) def(s *Scheduler, inTx bool, fn txHandler[T]) engine.Task {
	def := engine.Task{Tx: inTx, Concurrency: t.Concurrency, Rate: t.Rate, Check: checkArgs[T], Run: fn.run}
	if len(s.cfg.Middleware) > 0 {
		def.Run = fn.behind(s.cfg.Middleware, inTx)
	}
	if hook := t.AfterShards; hook != nil {
		def.Hook = func(ctx context.Context, a *engine.Attempt) error {
			r := newRun[T](a)
			if err := r.decode(a.Args()); err != nil {
				return err
			}
			return hook(ctx, r, a.Part.Failed)
		}
	}
	return def
}

func (fn txHandler[T]) run(ctx context.Context, tx *sql.Tx, a *engine.Attempt) error {
	r := newRun[T](a)
	if err := r.decode(a.Args()); err != nil {
		return err
	}
	return fn(ctx, tx, r)
}

// must makes misuse fail loudly.
func must(err error) {
	if err != nil {
		panic("belfry: " + err.Error())
	}
}

func validate[T any](args *T) error {
	target := any(args)
	if v := reflect.ValueOf(args).Elem(); v.Kind() == reflect.Pointer && !v.IsNil() {
		target = v.Interface()
	}
	if v, ok := target.(interface{ Validate() error }); ok {
		return v.Validate()
	}
	return nil
}

// checkArgs is strict, unlike a run: a typo should be refused, but a field that a
// newer build has added should not stop an older one.
func checkArgs[T any](text string) error {
	var args T
	if text != "" {
		dec := json.NewDecoder(strings.NewReader(text))
		dec.DisallowUnknownFields()
		if err := dec.Decode(&args); err != nil {
			quoted, unknown := strings.CutPrefix(err.Error(), "json: unknown field ")
			if name, _ := strconv.Unquote(quoted); unknown && reflect.TypeFor[T]().Kind() == reflect.Struct {
				return fmt.Errorf("%.60s: %w", name, spell.Unknown(name, spell.Fields(reflect.TypeFor[T]())))
			}
			return err
		}
	}
	return validate(&args)
}

// Func runs fn on a schedule. It is the short way to make a task and declare one
// job of it, both with the given name. Edits may set the job's other fields.
func (s *Scheduler) Func(name string, schedule Schedule, fn func(context.Context) error, edits ...func(*Job)) error {
	job := Job{ID: name, Task: name, Schedule: schedule}
	for _, edit := range edits {
		edit(&job)
	}
	if err := s.Check(job); err != nil {
		return err
	}
	err := s.e.AddTask(name, NewTask[struct{}](name).def(s, false, func(ctx context.Context, _ *sql.Tx, _ *Run[struct{}]) error { return fn(ctx) }))
	if err != nil {
		return err
	}
	return s.Declare(job)
}
