// Package store is the contract between the engine and whatever keeps its data.
//
// A store keeps, locks and finds; it decides nothing. Times are Unix
// nanoseconds and come from the caller.
package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

var (
	// ErrConflict means that another transaction was in the way. Nothing was
	// written, and trying again is right.
	ErrConflict = errors.New("another transaction holds the same data")
	// ErrInDoubt means that the answer to a commit was lost.
	ErrInDoubt = errors.New("the commit may or may not have happened")
	// ErrNotBegun means that a transaction could not be started.
	ErrNotBegun = errors.New("cannot begin a transaction")
	// ErrBroken means that a task's transaction lost its connection.
	ErrBroken = errors.New("the transaction lost its connection")
)

// Store keeps the rows, history and documents of one cluster.
type Store interface {
	Reader
	Traits() Traits

	// Write runs fn in a transaction, and commits durably if it returns nil.
	Write(ctx context.Context, fn func(Tx) error) error
	// Join writes through a transaction that the caller began and will end.
	Join(tx any) (Tx, error)
	// Work runs a transactional task.
	Work(ctx context.Context, w Work) error
	// Evict ends the transactions of a dead node's tasks, which may still hold
	// locks if it is only frozen or cut off.
	Evict(ctx context.Context, tags []int64) error

	// Poll reads, in one query, all that a node must notice. It need not look
	// into the lanes to ignore.
	Poll(ctx context.Context, ignore ...string) (Poll, error)
	// Renew overwrites d if it still exists, and returns all documents of its
	// kind. It does not queue behind other users of the pool.
	Renew(ctx context.Context, d Doc) ([]Doc, error)
	// Notify hints to listeners that a poll is worthwhile. It never blocks.
	Notify(from int64)
	// Listen calls fn for each hint until ctx ends. Hints may be lost.
	Listen(ctx context.Context, fn func(from int64))

	// Count counts the rows of a lane that match f, up to f.Limit.
	Count(ctx context.Context, f RowFilter) (int, error)
	// Runs lists history, newest first.
	Runs(ctx context.Context, f RunFilter) ([]Run, error)
	// Tally sums up the history that ended at or after since.
	Tally(ctx context.Context, since, width int64) ([]Bucket, error)
	// Events lists the audit trail, newest first.
	Events(ctx context.Context, f EventFilter) ([]Event, error)
	// Prune takes one small step, and reports whether there is more to do.
	Prune(ctx context.Context, r Retention) (more bool, err error)

	Close() error
}

// Reader reads without taking locks.
type Reader interface {
	// Rows lists rows in the order of their ids.
	Rows(ctx context.Context, f RowFilter) ([]Row, error)
	// Docs lists the documents of one kind, or only the named ones.
	Docs(ctx context.Context, kind string, names ...string) ([]Doc, error)
	// Stamp changes whenever a watched document does.
	Stamp(ctx context.Context) (int64, error)
}

// Tx is a write transaction. What it locks stays locked until it ends.
type Tx interface {
	Reader
	// Create inserts the rows whose ids are free, and locks and returns the
	// rows that hold the other ids. The rows share one Version, which no stored
	// row has.
	Create(ctx context.Context, rows []Row) (existing []Row, err error)
	// Lock locks and returns those of ids that exist, waiting if it must.
	Lock(ctx context.Context, ids []string) ([]Row, error)
	// LockRange is Lock for the ids between two exclusive bounds.
	LockRange(ctx context.Context, after, below string) ([]Row, error)
	// Hold locks rows without waiting and brings them up to date in place.
	Hold(ctx context.Context, rows []Row) ([]Held, error)
	// Due locks up to s.Limit unowned rows that no other transaction holds,
	// earliest first, and appends them to rows.
	Due(ctx context.Context, s Scan, rows []Row) ([]Row, error)
	// Heads finds each scan's first unowned row, due or not.
	Heads(ctx context.Context, scans []Scan) ([]Cursor, error)
	// Started reports for each probe whether history has an attempt that matches.
	Started(ctx context.Context, probes []Probe) ([]bool, error)
	// Apply writes a batch. Its rows, but for inserts, must be locked.
	Apply(ctx context.Context, b *Batch) error
	// Save writes d, or deletes it if its value is empty, provided that the
	// stored version is expect. Otherwise it returns ErrConflict.
	Save(ctx context.Context, d Doc, expect int64) error
}

// Traits are the differences between stores that the engine must know.
type Traits struct {
	// Clock is set if the store is on this machine. Otherwise time comes from Poll.
	Clock func() time.Time
	// Private stores are reached by one engine only, and their writes cost next to nothing.
	Private bool
	// OneWriter stores let one transaction hold up all others, so a node that
	// cannot renew its lease knows that nobody can take its runs either.
	OneWriter bool
	// WorkLimit is how many calls of Work may be under way; zero if it is unsupported.
	WorkLimit int
}

// Work is a task and its completion, to be committed together.
type Work struct {
	Tag  int64 // names the transaction for Evict
	Task func(*sql.Tx) error
	Done func(context.Context, Tx) error
}

// Poll is the state of a store at a glance.
type Poll struct {
	Now   int64            // the database's clock; zero if Traits has one
	Stamp int64            // as Reader.Stamp
	Lanes map[string]int64 // each lane's earliest unowned Wake, or Never
}
