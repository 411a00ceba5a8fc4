package belfry

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/policy"
)

// Declare states jobs that the program always wants, under the name Config.App.
// It may be called many times, best before Run.
//
// A job that does not exist is made. In one that does, a field that the program
// has changed takes the new value, and any other keeps an operator's edit or
// pause. A job that no live node of the App declares any more stops. While nodes
// disagree, as in a rolling deploy, the version first seen most recently wins.
func (s *Scheduler) Declare(jobs ...Job) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	return s.declare(ctx, Source{Name: s.cfg.App, Jobs: jobs}, false)
}

// Source is a named set of declared jobs from outside the code, such as a file or
// a table. Package source has those two.
type Source struct {
	Name string
	Jobs []Job
	// Problems says, by id, why a job has no good definition just now. Such a job
	// keeps its last good one, if any, and shows the problem.
	Problems map[string]string
	// Homebound, if set, picks the jobs that other nodes might Decline. While a
	// node whose own version of this source has such a job, with the same task and
	// arguments, can run it, no other is given it.
	Homebound func(Job) bool
}

// DeclareSource is Declare for a source other than the code. Each call replaces
// all that this process has said for that name; a call that repeats the last
// costs no write. If any job is bad, nothing changes. If the store cannot be
// reached, the error says so and a running scheduler keeps trying.
func (s *Scheduler) DeclareSource(ctx context.Context, src Source) error {
	if src.Name == s.cfg.App {
		return policy.Invalid("name", "%q is the name of the code's own source, Config.App", src.Name)
	}
	if err := policy.CheckName("name", src.Name, policy.MaxID); err != nil {
		return err
	}
	return s.declare(ctx, src, true)
}

// Check returns the error that declaring job would, and changes nothing.
func (s *Scheduler) Check(job Job) error {
	_, _, err := s.declaration(job, s.cfg.App)
	return err
}

func (s *Scheduler) declare(ctx context.Context, src Source, replace bool) error {
	list := make([]policy.Declaration, 0, len(src.Jobs)+len(src.Problems))
	for _, job := range src.Jobs {
		job.homebound = src.Homebound != nil && src.Homebound(job)
		d, on, err := s.declaration(job, src.Name)
		if err != nil {
			return err
		}
		if on && src.Problems[job.ID] == "" {
			list = append(list, d)
		}
	}
	for id, problem := range src.Problems {
		d, on, err := s.declaration(Job{ID: id, Task: "unknown", Schedule: policy.Standin}, src.Name)
		if err != nil {
			return err
		}
		d.Problem, d.Def.Schedule = problem, policy.Standin
		if on && problem != "" {
			list = append(list, d)
		}
	}
	if err := s.e.Declare(src.Name, list, replace); err != nil {
		return err
	}
	return s.e.Apply(ctx)
}

// declaration applies the configuration to a declared job, and reports whether it is on.
func (s *Scheduler) declaration(job Job, source string) (policy.Declaration, bool, error) {
	override, set := s.cfg.Schedules[job.ID]
	excluded := slices.Contains(s.cfg.Exclude, job.ID)
	if set || excluded {
		s.overridden.Store(job.ID, true)
	}
	job.Schedule = cmp.Or(Schedule(override), job.Schedule)
	if excluded || policy.Tidy(string(job.Schedule)) == string(Off) {
		return policy.Declaration{}, false, nil
	}
	d, def, err := job.draft(s.e, source)
	if err == nil {
		// Judged from the beginning of time: a job whose last date has passed must not stop the program from starting.
		err = d.CheckFires(1)
	}
	return policy.Declaration{ID: job.ID, Def: def}, err == nil, policy.About(job.ID, err)
}

// warnOfIdleOverrides names the ids in the configuration that no declared job has.
// That is no error, as a file or a table may declare them later.
func (s *Scheduler) warnOfIdleOverrides() {
	for _, id := range slices.Concat(slices.Sorted(maps.Keys(s.cfg.Schedules)), s.cfg.Exclude) {
		if _, met := s.overridden.Load(id); !met {
			s.e.Logger().Warn("Config.Schedules or Config.Exclude names a job that nothing has declared; check its spelling", "job", id)
		}
	}
}
