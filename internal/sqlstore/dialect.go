package sqlstore

import (
	"context"
)

// Dialect is what differs between databases. Queries are written with ? for each parameter.
type Dialect struct {
	// Migrations has the statements of each version of the schema, separated by
	// ";\n". They must be safe to repeat, as MySQL cannot roll them back.
	Migrations []string
	// Migrating begins the transaction that migrates, and keeps other nodes out of it.
	Migrating []string

	// Prepare, if set, runs once the schema is known not to be from a newer release.
	Prepare func(context.Context) error
	// Connect sets up the store's kept connection.
	Connect []string

	// Begin starts a transaction at read committed that waits only briefly for
	// locks, and that the server ends if this process freezes. End tidies up after it.
	Begin, End []string
	// Guard does the last of these for a task's transaction, once the task has
	// returned. End follows it too.
	Guard string
	// Tag marks a task's transaction with its one parameter, and Untag removes the mark.
	Tag, Untag string
	// Unwinds is set if the database may end a transaction by itself, as for a
	// deadlock or DDL, and run the statements that follow outside it.
	Unwinds bool
	// Evict ends the sessions that bear the given tags.
	Evict func(ctx context.Context, c Conn, tags []int64) error
	// Advice, if set, returns what to add to the error of a write, to say what to do about it.
	Advice func(error) string
	// Conflict reports whether an error means that another transaction was in the way.
	Conflict func(error) bool
	// NoTable reports whether an error means that a table does not exist.
	NoTable func(error) bool
	// Duplicate, if set, reports whether an error means that a key was taken.
	Duplicate func(error) bool

	// Local is set if a statement costs no round trip, but preparing one is dear.
	Local bool
	// Arrays is set if lists are passed as arrays and parameters are numbered.
	Arrays bool
	// ForUpdate and SkipLocked end a select that locks.
	ForUpdate, SkipLocked string
	// GapLocks is set if a select locks more than it returns: the index entries that
	// it passes and, under repeatable read, the ids around a missing row.
	GapLocks bool
	// ByID and ByLane follow the jobs table's name, to make a query use that index.
	ByID, ByLane string
	// InOrder is ByID for a query that walks all ids.
	InOrder string
	// Delete deletes the jobs that match the condition which follows, and reads no others.
	Delete string
	// Ref is the address of a row as an integer, and InRefs matches a list of them. Both are optional.
	Ref    string
	InRefs func(refs []int64) (string, []any)
	// Keep ends an insert so that it leaves an existing row alone and does not count it as one row affected.
	Keep string
	// Upsert ends an insert so that it sets the given columns of an existing row.
	Upsert func(key string, columns []string) string
	// From matches the rows of a lane from a cursor on.
	From func(wake int64, id string) (string, []any)
	// Contains matches an id that has its one parameter in it, in any case.
	Contains string
	// Hops is set if a recursive query can hop through an index from one value to
	// the next. MySQL only does the like when its statistics happen to be fresh.
	Hops bool
	// Vacuum, if set, makes the space of deleted rows usable again.
	Vacuum string
	// Now is the database's clock in nanoseconds. It is empty if that is this machine's.
	Now string

	// Native, if set, returns a quicker way to use a driver's connection.
	Native func(driverConn any) Conn
	// Wrap, if set, adapts a connection for a purpose.
	Wrap func(Conn, Purpose) Conn
	// Adopt, if set, recognises a transaction of the driver's own.
	Adopt func(tx any) (Conn, bool)
	// Hints, if set, carries hints between processes.
	Hints Hints
}

// Purpose is what a connection is about to be used for.
type Purpose int

// The purposes.
const (
	Reading Purpose = iota
	Writing         // in a transaction
)

// Hints is a lossy way to wake other processes.
type Hints interface {
	Send(ctx context.Context, c Conn, from int64) error
	// Listen calls fn for each hint until ctx ends or the connection fails.
	Listen(ctx context.Context, fn func(from int64)) error
}

// Standard has the parts on which SQLite and PostgreSQL agree.
func Standard() Dialect {
	return Dialect{
		Delete: "DELETE FROM belfry_jobs WHERE ",
		Keep:   " ON CONFLICT DO NOTHING",
		Upsert: func(key string, columns []string) string {
			return " ON CONFLICT (" + key + ") DO UPDATE SET " + Assign(columns, "%s = excluded.%[1]s")
		},
		From: func(wake int64, id string) (string, []any) { return "(wake, id) >= (?, ?)", []any{wake, id} },
		Hops: true,
	}
}

func (d *Dialect) wrap(c Conn, p Purpose) Conn {
	if d.Wrap == nil {
		return c
	}
	return d.Wrap(c, p)
}
