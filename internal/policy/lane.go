package policy

import (
	"strconv"
	"strings"
)

// Lane says which nodes may claim a row. Rows are indexed by lane and then by
// time, so a backlog in one lane is in nobody else's way.
type Lane struct {
	Task  string
	Place string // run_on: selectors, joined by commas
	Home  string // the source whose holders come first
	// Versions narrows Home to the holders of some of its versions.
	Versions string
	Node     int64 // the node that a shard is meant for, or whose inbox this is
	// Inbox lanes hold running rows that their owner must interrupt.
	Inbox bool
	// Fans lanes hold jobs that only make parts, and so need no worker.
	Fans bool
}

// String returns the name under which a store keeps the lane.
func (l Lane) String() string {
	s := l.Task + sep + l.Place
	if l.Home != "" {
		s += ",," + l.Versions + "," + l.Home // no selector is empty
	}
	switch {
	case l.Inbox:
		return s + sep + "!" + strconv.FormatInt(l.Node, 36)
	case l.Fans:
		return s + sep + "*"
	case l.Node != 0:
		return s + sep + "@" + strconv.FormatInt(l.Node, 36)
	}
	return s
}

// ParseLane undoes Lane.String.
func ParseLane(s string) (l Lane) {
	l.Task, s, _ = strings.Cut(s, sep)
	l.Place, s, _ = strings.Cut(s, sep)
	l.Place, l.Home, _ = strings.Cut(l.Place, ",,")
	l.Versions, l.Home, _ = strings.Cut(l.Home, ",")
	if s != "" {
		l.Inbox, l.Fans = s[0] == '!', s[0] == '*'
		l.Node, _ = strconv.ParseInt(s[1:], 36, 64)
	}
	return l
}

// Under returns the bounds of all lanes of a task, or of all parts of a job.
func Under(name string) (from, below string) { return name + sep, name + "\x20" }

// JobID returns the id of the job that a row is, or is a part of.
func JobID(rowID string) string {
	id, _, _ := strings.Cut(rowID, sep)
	return id
}
