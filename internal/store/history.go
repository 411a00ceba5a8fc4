package store

// Run is one entry of history.
type Run struct {
	ID                        int64 // given by the store, rising
	Job, Task, Node, State    string
	Born, Due, Started, Ended int64 // Started is zero if no attempt was made
	Attempt, Shard            int64
	Class                     Class
	Detail                    string
}

// Class decides how long a Run is kept.
type Class int64

// The classes, from the shortest lived to the longest.
const (
	Ordinary Class = iota
	Trouble
	Kept // holds the only copy of a job
	Classes
)

// Probe asks about the attempts at one due time of a job, or at any if Due is zero.
type Probe struct {
	Job string
	Due int64
}

// RunFilter selects history. Zero fields select everything.
type RunFilter struct {
	Job, Task, State string
	Due              int64
	Trouble          bool  // any class but Ordinary
	Before           int64 // exclusive bound on the id
	Limit            int
}

// Bucket sums up the entries in one state that ended in one span of time.
type Bucket struct {
	Start             int64
	State             string
	Count             int64
	Timed             int64 // first attempts, which the lateness is taken from
	LateSum, LateMost int64 // microseconds
}

// Event is one entry of the audit trail.
type Event struct {
	ID   int64 // given by the store, rising
	At   int64
	Job  string
	Body string
}

// EventFilter selects events. Zero fields select everything.
type EventFilter struct {
	Job    string
	Before int64
	Limit  int
}

// Bound drops what is older than Before, and all but about the newest Count.
// A zero Count keeps any number.
type Bound struct {
	Before int64
	Count  int64
}

// Retention bounds history and the audit trail.
type Retention struct {
	Runs   [Classes]Bound
	Events Bound
}
