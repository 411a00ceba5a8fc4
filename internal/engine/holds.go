package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/belfry/belfry/internal/policy"
)

// The states of a node.
const (
	Active   = "active"
	Draining = "draining"
	Disabled = "disabled"
	Stopping = "stopping"
	Dead     = "dead"
)

// hold keeps nodes from taking work: the listed ones, or else all that answer to its name.
type hold struct {
	Nodes []int64 `json:"nodes,omitempty"` // by Node.life
}

// holds reports whether h, stored under selector, applies to n.
func (h hold) holds(selector string, n *Node) bool {
	return h.Nodes == nil && n.answersTo(selector) || slices.Contains(h.Nodes, n.life())
}

// state returns how n stands. A node that is not known counts as dead.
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

// SetNodes puts the nodes that answer to selector in a state: Active, Draining or Disabled.
func (w Writer) SetNodes(ctx context.Context, selector, state string) error {
	selector = policy.Selector(selector)
	if err := policy.CheckName("node", selector, policy.MaxID); err != nil {
		return err
	}
	v, err := w.e.look(ctx)
	if err != nil {
		return err
	}
	matches := slices.DeleteFunc(slices.Clone(v.nodes), func(n *Node) bool { return !n.answersTo(selector) })
	if _, held := v.holds[selector]; len(matches) == 0 && !held {
		return fmt.Errorf("node %q: %w", selector, policy.ErrNotFound)
	}
	verb, values := "disable", map[string]string{holdDoc + selector: policy.Encode(hold{})}
	switch state {
	case Draining:
		h := hold{Nodes: []int64{0}}
		for _, n := range matches {
			h.Nodes = append(h.Nodes, n.life())
		}
		verb, values[holdDoc+selector] = "drain", policy.Encode(h)
	case Active:
		verb = "enable"
		if values, err = v.holdsToLift(selector, matches); err != nil {
			return err
		}
	}
	return w.writeSettings(ctx, verb, "node "+selector, values)
}

// holdsToLift returns the holds to delete so that nodes, which answer to selector,
// take work again. A node that is held by its address can be let go by its name,
// but not if that would let others go with it.
func (v *view) holdsToLift(selector string, nodes []*Node) (map[string]string, error) {
	values := map[string]string{holdDoc + selector: ""}
	for other, h := range v.holds {
		if other == selector || !slices.ContainsFunc(nodes, func(n *Node) bool { return h.holds(other, n) }) {
			continue
		}
		for _, n := range v.nodes {
			if n.Died == 0 && h.holds(other, n) && !n.answersTo(selector) {
				return nil, policy.Invalid("node", "%s was taken out as %s, along with node %s; enable %[2]s instead", selector, other, n.Name)
			}
		}
		values[holdDoc+other] = ""
	}
	return values, nil
}
