package alert

import (
	"maps"
	"time"
)

// Past maxJobs open conditions, more jobs are told by their task. Past maxOpen,
// more tasks and nodes are told as one.
const (
	maxJobs = 200
	maxOpen = 400
)

// state is all that a cluster knows of its alerts: one document in the store.
type state struct {
	Cursor *cursor `json:"cursor"`
	// Dead lists the ids of the dead nodes that have been noticed.
	Dead []string `json:"dead,omitempty"`
	// Open holds, by key, what is wrong and can recover.
	Open map[string]*condition `json:"open"`
	// Outboxes are by the name of their channel.
	Outboxes map[string]*outbox `json:"outboxes"`
}

// condition is a failing job, a dead node, lateness or a problem.
type condition struct {
	Item item `json:"item"`
	// Since is when it was first seen, and Gone when it was first missed.
	Since time.Time `json:"since"`
	Gone  time.Time `json:"gone,omitzero"`
}

// admit returns the open condition that covers it, or makes one, and returns it
// widened to match.
func (st *state) admit(it item, now time.Time) (*condition, item) {
	if st.Open[it.key()] == nil && it.Job != "" && len(st.Open) >= maxJobs {
		it = it.wider()
	}
	if st.Open[it.key()] == nil && len(st.Open) >= maxOpen {
		it = it.wider()
	}
	if st.Open[it.key()] == nil {
		st.Open[it.key()] = &condition{Item: it, Since: now}
	}
	return st.Open[it.key()], it
}

// happened tells the channels of an event, but not those that are newer than it.
func (st *state) happened(it item, now time.Time) {
	for _, o := range st.Outboxes {
		if !it.Time.Before(o.Since) {
			o.add(it, now)
		}
	}
}

// broke is happened for an event that opens a condition.
func (st *state) broke(it item, now time.Time) {
	c, it := st.admit(it, now)
	if it.Time.After(c.Item.Time) {
		c.Item = it
	}
	st.happened(it, now)
}

// close ends a condition, and tells the channels that heard of it.
func (st *state) close(c *condition, now time.Time) {
	delete(st.Open, c.Item.key())
	for _, o := range st.Outboxes {
		if o.knows(c.Item) {
			o.add(recovery(c.Item, now), now)
		}
	}
}

func recovery(of item, now time.Time) item {
	return item{Kind: recovered, Was: of.Kind, Node: of.Node, Task: of.Task, Job: of.Job, Count: 1, Time: now}
}

// enrol gives each of a node's channels an outbox, and drops those that no node
// has wanted for a day.
func (st *state) enrol(set *settings, now time.Time) {
	for _, s := range set.senders {
		o := st.Outboxes[s.Name]
		if o == nil {
			o = &outbox{Since: set.since, Pending: map[string]item{}, Told: map[string]time.Time{}}
			st.Outboxes[s.Name] = o
		}
		if now.Sub(o.Wanted) > time.Hour {
			o.Wanted = now
		}
		maps.DeleteFunc(o.Told, func(key string, at time.Time) bool { return st.Open[key] == nil && now.Sub(at) >= set.repeat })
	}
	maps.DeleteFunc(st.Outboxes, func(_ string, o *outbox) bool { return now.Sub(o.Wanted) > stale })
}
