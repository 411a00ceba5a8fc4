package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/policy"
)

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
			home = append(home, peers[len(peers)-1])
			if strings.Contains(l.Versions, digest[:shortDigest]) {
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

// can reports whether n has a lane's task and fits its placement.
func (n *Node) can(l policy.Lane) bool {
	_, has := slices.BinarySearch(n.Tasks, l.Task)
	return has && n.fits(l.Place)
}

// fits reports whether n is one of the nodes that place names.
func (n *Node) fits(place string) bool {
	return place == "" || slices.ContainsFunc(strings.Split(place, ","), n.answersTo)
}

// answersTo reports whether a name, address or label=value means n.
func (n *Node) answersTo(selector string) bool {
	if key, value, ok := strings.Cut(selector, "="); ok {
		have, set := n.Labels[key]
		return set && have == value
	}
	return selector == n.Name || slices.Contains(n.Addresses, selector)
}
