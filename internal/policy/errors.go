package policy

import (
	"errors"
	"fmt"
)

// The refusals that callers branch on. The root package documents them.
var (
	ErrNotFound = errors.New("not found")
	ErrExists   = errors.New("the id is taken by a job or by a run in the history; use Put to replace it, or Update if it is declared")
	ErrStarted  = errors.New("the one-off has started and can no longer be edited")
	ErrDone     = errors.New("it has already started at this time; give another time to run it again")
	ErrDeclared = errors.New("change it in its source, or use Update or Pause")
)

// FieldError says which field of a job is wrong, and why.
type FieldError struct {
	Job   string // the job's id, if it has one
	Field string // as named in JSON
	Err   error
}

func (e *FieldError) Error() string {
	if e.Job == "" {
		return fmt.Sprintf("%s: %v", e.Field, e.Err)
	}
	return fmt.Sprintf("job %q: %s: %v", e.Job, e.Field, e.Err)
}

// Unwrap returns the cause.
func (e *FieldError) Unwrap() error { return e.Err }

// Invalid returns a FieldError.
func Invalid(field, format string, args ...any) error {
	return &FieldError{Field: field, Err: fmt.Errorf(format, args...)}
}

// About names the job that err is about.
func About(id string, err error) error {
	if err == nil {
		return nil
	}
	if fe, ok := errors.AsType[*FieldError](err); ok {
		if len(id) > MaxID {
			id = id[:32] + "…"
		}
		return &FieldError{Job: id, Field: fe.Field, Err: fe.Err}
	}
	return fmt.Errorf("job %q: %w", id, err)
}
