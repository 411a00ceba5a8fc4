package tasks_test

import (
	"bytes"
	"context"
	"log/slog"
	"sync"
	"testing"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/testenv"
	"github.com/belfry/belfry/tasks"
)

// node is a running scheduler with both tasks, and its log at the default level.
type node struct {
	*belfry.Scheduler
	mu  sync.Mutex
	log bytes.Buffer
}

func (n *node) Write(p []byte) (int, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.log.Write(p)
}

func (n *node) logged() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.log.String()
}

func startNode(t *testing.T, p tasks.Policy) *node {
	t.Helper()
	n := &node{}
	var err error
	if n.Scheduler, err = belfry.New(belfry.Config{Zone: "Asia/Shanghai", Logger: slog.New(slog.NewTextHandler(n, nil))}); err != nil {
		t.Fatal(err)
	}
	p.HandleHTTP(n.Scheduler)
	p.HandleExec(n.Scheduler)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- n.Run(ctx) }()
	t.Cleanup(func() {
		if cancel(); <-done != nil {
			t.Error("the node did not stop cleanly")
		}
	})
	return n
}

// written trusts exactly the given jobs.
func written(jobs ...belfry.Job) tasks.Policy {
	return tasks.Policy{Written: func(id string) (found []belfry.Job) {
		for _, job := range jobs {
			if job.ID == id {
				found = append(found, job)
			}
		}
		return found
	}}
}

func (n *node) put(t *testing.T, job belfry.Job) {
	t.Helper()
	if err := n.Put(t.Context(), job); err != nil {
		t.Fatal(err)
	}
}

// ended waits for an attempt of a job to end.
func (n *node) ended(t *testing.T, id string) (run belfry.RunInfo) {
	t.Helper()
	testenv.Eventually(t, "an attempt to end", func() bool {
		for newest, err := range n.Runs(t.Context(), belfry.RunFilter{Job: id}) {
			run = newest
			return err == nil && !run.Ended.IsZero()
		}
		return false
	})
	return run
}

func (n *node) runOnce(t *testing.T, job belfry.Job) belfry.RunInfo {
	t.Helper()
	job.Attempts = max(job.Attempts, 1)
	n.put(t, job)
	return n.ended(t, job.ID)
}
