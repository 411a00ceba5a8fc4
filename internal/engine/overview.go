package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// maxBacklog is where counting a lane's backlog stops.
const maxBacklog = 1_000_000

// NodeStatus is a node and how it stands.
type NodeStatus struct {
	*Node
	State   string
	Seen    int64
	Running int
	Self    bool
}

// Nodes lists the live nodes, and those that died in the last day.
func (e *Engine) Nodes(ctx context.Context) ([]NodeStatus, error) {
	v, err := e.freshView(ctx)
	if err != nil {
		return nil, err
	}
	beats, err := e.store.Docs(ctx, beatKind)
	e.mu.Lock()
	defer e.mu.Unlock()
	list := make([]NodeStatus, len(v.nodes))
	for i, n := range v.nodes {
		b := beat{Seen: n.Died}
		if n.ID == e.node.ID {
			b = beat{Seen: e.Now(), Running: len(e.running)}
		} else if at := slices.IndexFunc(beats, func(d store.Doc) bool { return d.Name == nodeName(n.ID) }); at >= 0 {
			b = beatOf(beats[at])
		}
		list[i] = NodeStatus{Node: n, State: v.state(n), Seen: b.Seen, Running: b.Running, Self: n.ID == e.node.ID}
	}
	slices.SortFunc(list, func(a, b NodeStatus) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(b.Started, a.Started))
	})
	return list, err
}

// TaskStatus is a task and how it stands.
type TaskStatus struct {
	Name    string
	Paused  bool
	Nodes   []string
	Backlog int
	Next    int64 // the earliest time that a job waits for
	Problem string
}

// Tasks lists every task that a live node has, a job names or an operator has paused.
func (e *Engine) Tasks(ctx context.Context) ([]*TaskStatus, error) {
	v, err := e.freshView(ctx)
	if err != nil {
		return nil, err
	}
	p, err := e.poll(ctx)
	if err != nil {
		return nil, err
	}
	tasks := map[string]*TaskStatus{}
	named := func(name string) *TaskStatus {
		if tasks[name] == nil {
			tasks[name] = &TaskStatus{Name: name, Paused: v.paused[name], Next: store.Never}
		}
		return tasks[name]
	}
	for name := range v.paused {
		named(name)
	}
	for _, n := range v.nodes {
		for i := 0; i < len(n.Tasks) && n.Died == 0; i++ {
			t := named(n.Tasks[i])
			t.Nodes = append(t.Nodes, n.Name)
		}
	}
	now := e.Now()
	for _, name := range slices.Sorted(maps.Keys(p.Lanes)) {
		l, wake := policy.ParseLane(name), p.Lanes[name]
		if wake == store.Never {
			continue
		}
		t := named(l.Task)
		t.Next = min(t.Next, wake)
		if t.Problem == "" && !t.Paused {
			t.Problem = v.obstacle(l)
		}
		if wake <= now {
			n, err := e.store.Count(ctx, store.RowFilter{Lane: name, Unowned: true, WakeBy: now, Limit: maxBacklog})
			t.Backlog += n
			if err != nil {
				return nil, err
			}
		}
	}
	return slices.SortedFunc(maps.Values(tasks), func(a, b *TaskStatus) int { return cmp.Compare(a.Name, b.Name) }), nil
}

// Upcoming lists the first n jobs that wait for a time, soonest first.
func (e *Engine) Upcoming(ctx context.Context, n int) ([]Status, error) {
	v, err := e.freshView(ctx)
	if err != nil {
		return nil, err
	}
	p, err := e.poll(ctx)
	if err != nil {
		return nil, err
	}
	var (
		names []string
		rows  []store.Row
	)
	for name, wake := range p.Lanes {
		if l := policy.ParseLane(name); wake != store.Never && l.Node == 0 && v.obstacle(l) == "" {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(p.Lanes[a], p.Lanes[b]) })
	for _, name := range names[:min(n, len(names))] {
		found, err := e.store.Rows(ctx, store.RowFilter{Lane: name, Unowned: true, NoMark: policy.MarkPart, WakeBy: store.Never - 1, ByWake: true, Limit: n})
		if err != nil {
			return nil, err
		}
		rows = append(rows, found...)
	}
	slices.SortFunc(rows, func(a, b store.Row) int { return cmp.Or(cmp.Compare(a.Wake, b.Wake), cmp.Compare(a.ID, b.ID)) })
	list := make([]Status, min(n, len(rows)))
	for i := range list {
		j := new(policy.Job)
		e.plans.Decode(j, &rows[i])
		list[i] = e.status(j, v)
	}
	// A calendar may put a job's next run later than its wake.
	next := func(st Status) int64 { return cmp.Or(policy.Nanos(st.Next), st.Wake) }
	slices.SortStableFunc(list, func(a, b Status) int { return cmp.Compare(next(a), next(b)) })
	return list, nil
}
