// Package sqlstore is the one SQL store. A [Dialect] supplies what differs between
// databases.
//
// store.go opens it. A transaction is the store's own (write.go), a caller's
// (join.go) or a task's (work.go), and in each a session runs the statements:
// scan.go finds due rows, rows.go makes and locks rows, and apply.go writes a
// batch. poll.go and hints.go tell nodes of changes. conn.go, query.go and table.go
// are the plumbing.
package sqlstore
