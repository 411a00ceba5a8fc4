package belfry_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/belfry/belfry"
)

// node is a scheduler in a world. Its own methods end the test on an error.
type node struct {
	*belfry.Scheduler
	w     *world
	store *belfry.Store
	name  string
	stop  func() error // ends Run, and returns what that did
}

// client returns a scheduler that has no task and is not running.
func (w *world) client(cfg belfry.Config) *node {
	w.Helper()
	cfg.Node, cfg.App, cfg.Zone = cmp.Or(cfg.Node, "a"), cmp.Or(cfg.App, "app"), cmp.Or(cfg.Zone, "UTC")
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	if cfg.Store == nil {
		cfg.Store = w.connect()
	}
	s, err := belfry.New(cfg)
	w.ok(err)
	return &node{Scheduler: s, w: w, store: cfg.Store, name: cfg.Node}
}

// node returns a scheduler that has the probe and declares jobs, but is not running.
func (w *world) node(cfg belfry.Config, jobs ...belfry.Job) *node {
	w.Helper()
	n := w.client(cfg)
	probe.Handle(n.Scheduler, w.handler(n.name))
	w.ok(n.Declare(jobs...))
	return n
}

// start returns a running node with the default settings.
func (w *world) start(jobs ...belfry.Job) *node {
	w.Helper()
	return w.node(belfry.Config{}, jobs...).run()
}

// named returns a running node with the given name.
func (w *world) named(name string, jobs ...belfry.Job) *node {
	w.Helper()
	return w.node(belfry.Config{Node: name}, jobs...).run()
}

// run calls Run, and waits until the node has joined.
func (n *node) run() *node {
	n.w.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- n.Run(ctx) }()
	stop := sync.OnceValue(func() error { cancel(); return <-done })
	n.stop = stop
	n.w.Cleanup(func() { _ = stop() }) // a test that cares has asked
	if slices.Contains(simulated, n.w.kind) {
		n.w.until(0)
	}
	n.w.await("Ready", func() any { return n.Ready() }, nil)
	return n
}

func (n *node) put(jobs ...belfry.Job) {
	n.w.Helper()
	n.w.ok(n.Put(n.w.ctx, jobs...))
}

func (n *node) edit(id string, edit func(*belfry.Job)) error {
	return n.Update(n.w.ctx, id, func(j *belfry.Job) error { edit(j); return nil })
}

func (n *node) reschedule(id string, schedule belfry.Schedule) {
	n.w.Helper()
	n.w.ok(n.edit(id, func(j *belfry.Job) { j.Schedule = schedule }))
}

func (n *node) cancel(id string, want belfry.Outcome) {
	n.w.Helper()
	got, err := n.Cancel(n.w.ctx, id)
	n.w.ok(err)
	n.w.equal("outcome of Cancel", got, want)
}

func (n *node) get(id string) belfry.JobInfo {
	n.w.Helper()
	info, err := n.Get(n.w.ctx, id)
	n.w.ok(err)
	return info
}

// wantState waits for a job to be in a state, or "gone".
func (n *node) wantState(id, want string) {
	n.w.Helper()
	n.w.await("state of "+id, func() any {
		info, err := n.Get(n.w.ctx, id)
		if errors.Is(err, belfry.ErrNotFound) {
			return "gone"
		}
		n.w.ok(err)
		return info.State
	}, want)
}

// wantProblem waits for a job's problem to contain a text or, if that is empty, to go away.
func (n *node) wantProblem(id, want string) {
	n.w.Helper()
	n.w.await("problem of "+id, func() any {
		problem := n.get(id).Problem
		if want != "" && strings.Contains(problem, want) {
			return want
		}
		return problem
	}, want)
}

// runs returns a job's history, oldest first, and then its runs under way.
func (n *node) runs(id string) []belfry.RunInfo {
	n.w.Helper()
	runs := collect(n.w, n.Runs(n.w.ctx, belfry.RunFilter{Job: id}))
	slices.Reverse(runs)
	return runs
}

// wantHistory waits for the states of a job's runs, such as "failed succeeded skipped×3".
func (n *node) wantHistory(id, want string) []belfry.RunInfo {
	n.w.Helper()
	var runs []belfry.RunInfo
	n.w.await("history of "+id, func() any {
		runs = n.runs(id)
		return join(runs, func(r belfry.RunInfo) any {
			if r.Count > 0 {
				return fmt.Sprintf("%s×%d", r.State, r.Count)
			}
			return r.State
		})
	}, want)
	return runs
}

// flush returns once the probe's jobs that are due now have had their turn.
func (n *node) flush() {
	n.w.Helper()
	n.put(probe.Job("~flush", belfry.Now, "silent"))
	n.wantState("~flush", "gone")
}

// quiet wants no call to have come that the test has not taken.
func (n *node) quiet() {
	n.w.Helper()
	if n.flush(); n.w.unread() > 0 {
		c := n.w.next()
		n.w.Fatalf("unexpected call of %q, due %v, attempt %d", c.JobID, c.Due, c.Attempt)
	}
}

func (n *node) ids(f belfry.JobFilter) string {
	n.w.Helper()
	return join(collect(n.w, n.Jobs(n.w.ctx, f)), func(j belfry.JobInfo) any { return j.ID })
}

func collect[T any](w *world, seq iter.Seq2[T, error]) (list []T) {
	w.Helper()
	for item, err := range seq {
		w.ok(err)
		list = append(list, item)
	}
	return list
}

func firstError[T any](seq iter.Seq2[T, error]) error {
	for _, err := range seq {
		return err
	}
	return nil
}

// join prints a part of each item, with spaces between.
func join[T any](items []T, part func(T) any) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(part(item))
	}
	return strings.Join(texts, " ")
}

// sorted is join for items that come in any order.
func sorted[T any](items []T, part func(T) any) string {
	return strings.Join(slices.Sorted(slices.Values(strings.Fields(join(items, part)))), " ")
}

// job returns a job of the probe, with further fields written as JSON members.
func job(id string, schedule belfry.Schedule, args string, fields ...string) belfry.Job {
	j := probe.Job(id, schedule, args)
	if err := j.UnmarshalJSON([]byte("{" + strings.Join(fields, ",") + "}")); err != nil {
		panic(err)
	}
	return j
}
