package store

import "math"

// Never is later than every time.
const Never int64 = math.MaxInt64

// Row is a job, or one part of a job that fans out.
type Row struct {
	ID      string
	Lane    string // who may claim it
	Wake    int64  // when it next needs a node; a claim leaves it alone
	Owner   int64  // the node that claimed it, or zero
	Started int64  // when; with Owner, this names the claim
	Version int64  // changes with every write
	Mark    int64  // bits to list by; zero for a plain timer

	// The rest means nothing to a store.
	Born, Due         int64
	Spec, Args, State string

	// Ref is the store's own address for a locked row, or zero.
	Ref int64
}

// Held is what Tx.Hold found.
type Held uint8

// The answers of Tx.Hold.
const (
	Gone   Held = iota
	Locked      // by this transaction
	Busy        // another transaction holds it
)

// Cursor is a place in a lane.
type Cursor struct {
	Wake int64
	ID   string
}

// Before reports whether c comes before d.
func (c Cursor) Before(d Cursor) bool {
	return c.Wake < d.Wake || c.Wake == d.Wake && c.ID < d.ID
}

// Scan asks for the rows of a lane that wake at or before Until. A store may
// leave out those before From, which spares it rows that are running or dead.
type Scan struct {
	Lane  string
	From  Cursor
	Until int64
	Limit int
	// Shared is a hint that other nodes scan the lane too.
	Shared bool
}

// Batch is a set of writes, at most one for each row.
type Batch struct {
	Insert  []Row
	Replace []Row
	Update  []Row // all but Spec and Args
	Claim   []Row // only Owner, Started and Version, the same in all of them
	Delete  []Row
	Runs    []Run
	Events  []Event
}

// Extent is how long each part of a batch was at some moment.
type Extent [7]int

// Extent returns how far b has grown.
func (b *Batch) Extent() Extent {
	return Extent{len(b.Insert), len(b.Replace), len(b.Update), len(b.Claim), len(b.Delete), len(b.Runs), len(b.Events)}
}

// Since returns what was added to b after it had extent x.
func (b *Batch) Since(x Extent) Batch {
	return Batch{b.Insert[x[0]:], b.Replace[x[1]:], b.Update[x[2]:], b.Claim[x[3]:], b.Delete[x[4]:], b.Runs[x[5]:], b.Events[x[6]:]}
}

// Truncate drops what was added to b after it had extent x.
func (b *Batch) Truncate(x Extent) {
	*b = Batch{b.Insert[:x[0]], b.Replace[:x[1]], b.Update[:x[2]], b.Claim[:x[3]], b.Delete[:x[4]], b.Runs[:x[5]], b.Events[:x[6]]}
}

// RowFilter selects rows. Zero fields select everything.
type RowFilter struct {
	ID           string
	After, Below string // exclusive bounds on the id
	Contains     string // part of the id, in any ASCII case
	Lane         string
	LaneFrom     string // with LaneBelow, a range of lanes
	LaneBelow    string
	AnyMark      int64
	NoMark       int64
	WakeBy       int64 // Wake is at or before this
	Owned        bool
	Unowned      bool
	NotOwners    []int64
	ByWake       bool // earliest Wake first; needs Lane
	Limit        int
}
