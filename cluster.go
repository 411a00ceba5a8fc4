package belfry

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/belfry/belfry/internal/engine"
)

// NodeInfo is a process that runs tasks.
type NodeInfo struct {
	// ID is new each time the node joins. Names may repeat.
	ID   string `json:"id"`
	Name string `json:"name"`
	// State is "active", "draining", "disabled", "stopping" or "dead".
	State     string            `json:"state"`
	App       string            `json:"app"`
	Version   string            `json:"version"`
	Addresses []string          `json:"addresses"`
	Labels    map[string]string `json:"labels,omitempty"`
	Tasks     []string          `json:"tasks"`
	Workers   int               `json:"workers"`
	Running   int               `json:"running"`
	Started   time.Time         `json:"started"`
	// Seen is when it last renewed its lease or, if it is dead, when it was found so.
	Seen time.Time `json:"seen"`
	// Self is set for the node that was asked.
	Self bool `json:"self,omitempty"`
}

// Nodes lists the live nodes and those that died in the last day, by name. A node
// that shut down cleanly is not listed.
func (s *Scheduler) Nodes(ctx context.Context) ([]NodeInfo, error) {
	nodes, err := s.e.Nodes(ctx)
	infos := make([]NodeInfo, len(nodes))
	for i, n := range nodes {
		infos[i] = NodeInfo{
			ID: strconv.FormatInt(n.ID, 36), Name: n.Name, State: n.State, App: n.App, Version: n.Version,
			Addresses: slices.Clone(n.Addresses), Labels: maps.Clone(n.Labels), Tasks: slices.Clone(n.Tasks),
			Workers: n.Workers, Running: n.Running, Started: utc(n.Started), Seen: utc(n.Seen), Self: n.Self,
		}
	}
	return infos, err
}

// DrainNode makes the nodes with the given name, IP address or label=value finish
// their runs and take no more, until they restart. It is ErrNotFound if there are none.
func (s *Scheduler) DrainNode(ctx context.Context, node string) error {
	return s.w.SetNodes(ctx, node, engine.Draining)
}

// DisableNode is DrainNode, but holds across restarts and for nodes that join later.
func (s *Scheduler) DisableNode(ctx context.Context, node string) error {
	return s.w.SetNodes(ctx, node, engine.Disabled)
}

// EnableNode undoes DrainNode and DisableNode.
func (s *Scheduler) EnableNode(ctx context.Context, node string) error {
	return s.w.SetNodes(ctx, node, engine.Active)
}

// TaskInfo is how a task stands across the cluster.
type TaskInfo struct {
	Name   string `json:"name"`
	Paused bool   `json:"paused"`
	// Nodes names the live nodes that have it.
	Nodes []string `json:"nodes"`
	// Backlog counts the jobs that are due and wait for a worker, up to about a million.
	Backlog int `json:"backlog"`
	// Next is the earliest time that one of its jobs waits for. With a backlog it is past.
	Next time.Time `json:"next,omitzero"`
	// Problem says why some of its jobs have no node, or is empty.
	Problem string `json:"problem,omitempty"`
}

// Tasks lists, by name, every task that a live node has, a job waits for or an operator has paused.
func (s *Scheduler) Tasks(ctx context.Context) ([]TaskInfo, error) {
	tasks, err := s.e.Tasks(ctx)
	infos := make([]TaskInfo, len(tasks))
	for i, t := range tasks {
		infos[i] = TaskInfo{Name: t.Name, Paused: t.Paused, Nodes: t.Nodes, Backlog: t.Backlog, Next: utc(t.Next), Problem: t.Problem}
	}
	return infos, err
}
