// Package belfry runs your code at the right time, once per cluster, and lets
// you change that time while it runs.
//
// A [Task] is named code with typed arguments. A [Job] is your id, a task, its
// arguments and a [Schedule]: a nightly report and a single text message are both
// jobs, with the same verbs. A [Run] is one attempt at one due time.
//
// A [Scheduler] keeps its jobs in memory, or in a [Store] from the sqlite,
// postgres or mysql package. Schedulers that share a store are a cluster. One
// whose Run method is not called is a client: it edits jobs and runs none.
//
// Jobs that belong to the program are given to [Scheduler.Declare]; jobs that
// belong to its data are given to [Verbs.Put]. For one function on one schedule,
// [Scheduler.Func] is all it takes. [Scheduler.Jobs] and [Scheduler.Runs] show
// what waits and what has happened.
package belfry
