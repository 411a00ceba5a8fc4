package belfry

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"

	"github.com/belfry/belfry/internal/engine"
)

// Handler is any task, with its argument still in JSON.
type Handler func(context.Context, *Run[json.RawMessage]) error

// Middleware wraps every run of every task. It may change the context, and the
// run's Args and Log. It is called once for each task, when that is given to the
// scheduler, and the Handler that it returns is called for each run.
type Middleware func(next Handler) Handler

// txKey carries a task's transaction through the middleware, in the context.
type txKey struct{}

var errLostTx = errors.New("a middleware replaced the context, and the task's transaction with it; derive the new context from the one given")

// behind returns txHandler.run with middleware in front of it.
func (fn txHandler[T]) behind(middleware []Middleware, inTx bool) func(context.Context, *sql.Tx, *engine.Attempt) error {
	next := Handler(func(ctx context.Context, raw *Run[json.RawMessage]) error {
		tx, _ := ctx.Value(txKey{}).(*sql.Tx)
		if inTx && tx == nil {
			return Permanent(errLostTx)
		}
		r := retype[T](raw)
		if err := r.decode(string(raw.Args)); err != nil {
			return err
		}
		return fn(ctx, tx, r)
	})
	for _, wrap := range slices.Backward(middleware) {
		next = wrap(next)
	}
	return func(ctx context.Context, tx *sql.Tx, a *engine.Attempt) error {
		if inTx {
			ctx = context.WithValue(ctx, txKey{}, tx)
		}
		raw := newRun[json.RawMessage](a)
		if args := a.Args(); args != "" {
			raw.Args = json.RawMessage(args)
		}
		return next(ctx, raw)
	}
}

// retype returns raw without its argument. It stands in for newRun behind a
// middleware, which may call on after the engine has reused the attempt.
func retype[T any](raw *Run[json.RawMessage]) *Run[T] {
	return &Run[T]{
		JobID: raw.JobID, Task: raw.Task, Due: raw.Due, Attempt: raw.Attempt, Key: raw.Key,
		Shard: raw.Shard, Shards: raw.Shards, ShardArg: raw.ShardArg, Log: raw.Log, Trace: raw.Trace,
	}
}
