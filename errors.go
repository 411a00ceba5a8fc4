package belfry

import (
	"errors"
	"time"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// The refusals of the verbs. Test for them with errors.Is.
var (
	// ErrNotFound means that there is no such job, node or calendar.
	ErrNotFound = policy.ErrNotFound
	// ErrExists means that Add met a job with the id, or a run of one in the history.
	ErrExists = policy.ErrExists
	// ErrStarted means that a one-off can no longer be changed, as an attempt has started.
	ErrStarted = policy.ErrStarted
	// ErrDone means that the job has already started at the very time that it was given.
	ErrDone = policy.ErrDone
	// ErrDeclared means that Put or Cancel met a job that a source declares.
	ErrDeclared = policy.ErrDeclared
)

// ErrInDoubt means that a write may have taken effect though it failed: the answer
// to its commit was lost, or its context ended during the commit. Repeat the verb;
// Add, and Put with an At time, then refuse what has already run.
var ErrInDoubt = store.ErrInDoubt

// FieldError is the refusal of bad input: nothing has been changed. Find it with
// errors.As, as a pointer. It has three fields:
//
//	Job   string // the job's id, if it has one
//	Field string // as named in JSON
//	Err   error  // the cause
type FieldError = policy.FieldError

// Permanent marks a task's error as one that no further attempt can cure.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return &engine.Verdict{Err: err, Permanent: true}
}

// RetryAfter makes the next attempt, if one is left, wait d instead of the backoff.
func RetryAfter(d time.Duration, err error) error {
	if err == nil {
		return nil
	}
	return &engine.Verdict{Err: err, RetryIn: max(d, 1)}
}

// Decline gives a run back, for a task that has done nothing and finds that this
// node cannot run it. No attempt is counted, any node may claim it a second
// later, and meanwhile the job's problem shows the reason.
func Decline(reason string) error {
	return &engine.Verdict{Err: errors.New(reason), Declined: true}
}
