package server

import (
	"bytes"
	"context"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/source"
	"github.com/belfry/belfry/tasks"
)

// trust ties the ready tasks to the current version of the jobs file.
type trust struct {
	s          *belfry.Scheduler
	file       atomic.Pointer[source.File]
	policy     tasks.Policy
	handleExec func()
}

func newTrust(s *belfry.Scheduler, allowExec bool) *trust {
	t := &trust{s: s}
	t.file.Store(&source.File{})
	t.policy = tasks.Policy{
		AllowExec:  allowExec,
		Written:    func(id string) []belfry.Job { return t.file.Load().Written(id) },
		SecretHost: func(u *url.URL) bool { return t.file.Load().SecretHost(u) },
	}
	t.policy.HandleHTTP(s)
	// A node that can run no command must not claim them, only to hand them back late.
	if t.handleExec = sync.OnceFunc(func() { t.policy.HandleExec(s) }); allowExec {
		t.handleExec()
	}
	return t
}

func (t *trust) load(f *source.File) {
	if t.file.Store(f); f.Uses(tasks.Exec) {
		t.handleExec()
	}
}

// allow judges a job that comes through the API. A table's classes are for its
// rows alone. An edit that leaves task and arguments as they are grants nothing
// new, so any node takes it.
func (t *trust) allow(job belfry.Job) error {
	strict := t.policy
	strict.Written = func(id string) []belfry.Job {
		return slices.DeleteFunc(slices.Clone(t.policy.Written(id)), func(j belfry.Job) bool { return j.ID == "" })
	}
	refusal := strict.Check(job)
	if refusal == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if stored, err := t.s.Get(ctx, job.ID); err == nil && stored.Task == job.Task && bytes.Equal(stored.Args, job.Args) {
		return nil
	}
	return refusal
}
