// Package policy holds every scheduling rule, as functions from a job, an
// event and the time to the job's next state and the history that accounts for
// it. It does no I/O and reads no clock.
//
// A job takes four forms. A [Def] is what its owner wrote (spec.go). A [Draft] is
// a Def that has been checked, and shares a parsed [Plan] with all jobs that are
// alike (plan.go). A store.Row is what is kept, and a [Job] is that row decoded
// (job.go, row.go).
//
// The rules are methods of [Step], which collects the writes of one transaction.
// A job's life reads in this order: edit.go or declare.go makes it, begin.go
// decides what it does when it is due, finish.go takes the result, and record.go
// writes the history. control.go pauses, runs, stops and cancels it, and fan.go
// covers jobs that run in several parts.
package policy
