package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/belfry/belfry/calendar"
	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// The names of the watched documents. All but the first are prefixes.
const (
	zoneDoc     = "zone/"
	nodeDoc     = "node/"
	pauseDoc    = "pause/"
	holdDoc     = "hold/"
	calendarDoc = "calendar/"
)

// view is the watched documents at one moment, decoded. It never changes.
type view struct {
	stamp     int64
	zone      string
	nodes     []*Node // by id, the dead too
	paused    map[string]bool
	holds     map[string]hold
	calendars map[string]calendar.Calendar
	days      map[string]*calendar.Days
}

// hold keeps nodes from taking work: the listed ones, or else all that answer to its name.
type hold struct {
	Nodes []int64 `json:"nodes,omitempty"` // by Node.life
}

// holds reports whether h, stored under selector, applies to n.
func (h hold) holds(selector string, n *Node) bool {
	return h.Nodes == nil && n.answersTo(selector) || slices.Contains(h.Nodes, n.life())
}

// look brings e's view up to date, and returns it.
func (e *Engine) look(ctx context.Context) (*view, error) { return e.readView(ctx, e.store) }

// readView is look through r, which must show the documents as last committed.
// No lock is held meanwhile, so a reader on a silent connection holds up no other.
func (e *Engine) readView(ctx context.Context, r store.Reader) (*view, error) {
	for {
		old := e.view.Load()
		if v, err := e.loadView(ctx, r, old); err != nil || v == old || e.adopt(old, v) {
			return v, err
		}
	}
}

// adopt replaces old with v, unless another view, perhaps a newer one, has come first.
func (e *Engine) adopt(old, v *view) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.view.CompareAndSwap(old, v) {
		return false
	}
	e.chooseLanes()
	e.chore.raise()
	e.muster.raise()
	return true
}

// loadView returns the view that r shows, which is usually the known one.
func (e *Engine) loadView(ctx context.Context, r store.Reader, known *view) (*view, error) {
	if stamp, err := r.Stamp(ctx); err != nil || stamp == known.stamp {
		return known, err
	}
	docs, err := r.Docs(ctx, store.Watched)
	if err != nil {
		return nil, err
	}
	v := &view{
		paused: map[string]bool{}, holds: map[string]hold{},
		calendars: map[string]calendar.Calendar{}, days: map[string]*calendar.Days{},
	}
	for _, d := range docs {
		v.stamp += d.Version
		if err := v.add(d); err != nil {
			e.cfg.Logger.Warn("ignoring a setting that this release cannot read", "name", d.Name, "error", err)
		}
	}
	slices.SortFunc(v.nodes, func(a, b *Node) int { return cmp.Compare(a.ID, b.ID) })
	return v, nil
}

func (v *view) add(d store.Doc) error {
	kind, name, _ := strings.Cut(d.Name, "/")
	switch value := []byte(d.Value); kind + "/" {
	case zoneDoc:
		v.zone = d.Value
	case pauseDoc:
		v.paused[name] = true
	case nodeDoc:
		n := new(Node)
		if err := json.Unmarshal(value, n); err != nil {
			return err
		}
		v.nodes = append(v.nodes, n)
	case holdDoc:
		var h hold
		if err := json.Unmarshal(value, &h); err != nil {
			return err
		}
		v.holds[name] = h
	case calendarDoc:
		var c calendar.Calendar
		if err := json.Unmarshal(value, &c); err != nil {
			return err
		}
		days, err := c.Compile()
		if err != nil {
			return err
		}
		v.calendars[name], v.days[name] = c, days
	}
	return nil
}

func (v *view) node(id int64) *Node {
	if i, ok := slices.BinarySearchFunc(v.nodes, id, func(n *Node, id int64) int { return cmp.Compare(n.ID, id) }); ok {
		return v.nodes[i]
	}
	return nil
}

// census lists the ids of the nodes that have a lease and of those that died, in order.
func (v *view) census() (live, dead []int64) {
	for _, n := range v.nodes {
		if n.Died == 0 {
			live = append(live, n.ID)
		} else {
			dead = append(dead, n.ID)
		}
	}
	return live, dead
}

// The states of a node.
const (
	Active   = "active"
	Draining = "draining"
	Disabled = "disabled"
	Stopping = "stopping"
	Dead     = "dead"
)

func (v *view) state(n *Node) string {
	switch {
	case n == nil || n.Died != 0:
		return Dead
	case n.Stopping:
		return Stopping
	}
	state := Active
	for selector, h := range v.holds {
		switch {
		case !h.holds(selector, n):
		case h.Nodes == nil:
			return Disabled
		default:
			state = Draining
		}
	}
	return state
}

// peers returns the nodes that take a lane's work.
func (v *view) peers(l policy.Lane) (peers []policy.Peer) {
	if n := v.node(l.Node); v.state(n) == Active && n.can(l) {
		return []policy.Peer{{ID: n.ID, Name: n.Name}}
	}
	var home, exact []policy.Peer
	for _, n := range v.nodes {
		if n.Died != 0 || !n.can(l) || v.state(n) != Active {
			continue
		}
		peers = append(peers, policy.Peer{ID: n.ID, Name: n.Name})
		if digest := n.Sources[l.Home]; digest != "" && digest != emptyDigest {
			if home = append(home, peers[len(peers)-1]); strings.Contains(l.Versions, digest[:shortDigest]) {
				exact = append(exact, peers[len(peers)-1])
			}
		}
	}
	if exact != nil {
		return exact
	}
	if home != nil {
		return home
	}
	return peers
}

// obstacle says why no node takes a lane's work, or "" if one does.
func (v *view) obstacle(l policy.Lane) string {
	if v.paused[l.Task] {
		return fmt.Sprintf("task %q is paused", l.Task)
	}
	why := fmt.Sprintf("no live node has task %q", l.Task)
	if l.Place != "" {
		why += " and matches run_on " + l.Place
	}
	for _, n := range v.nodes {
		if n.Died == 0 && n.can(l) {
			state := v.state(n)
			if state == Active {
				return ""
			}
			why = fmt.Sprintf("node %s could run it, but is %s", n.Name, state)
		}
	}
	return why
}
