package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/belfry/belfry/calendar"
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
	e.chores.raise()
	e.newView.raise()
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

// freshView readies e for a read, and returns the current view.
func (e *Engine) freshView(ctx context.Context) (*view, error) {
	if err := e.catchUp(ctx); err != nil {
		return nil, err
	}
	return e.look(ctx)
}
