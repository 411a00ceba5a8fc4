// Package engine runs the rules of package policy against a store.
// docs/architecture.md follows a job through it.
//
// # Files
//
//   - An edit: draft.go checks a job, verbs.go makes a request of it, writer.go
//     sends that to a caller's transaction or to commit.go, and apply.go carries it out.
//   - A due job: lanes.go knows when to wake, loop.go plans a turn, claim.go claims
//     the job, workers.go starts it, attempt.go or transact.go runs it, result.go
//     judges what it returned, and record.go writes that. exchange.go is the
//     transaction that records and claims.
//   - A node: run.go starts and drains it, membership.go joins and leaves, lease.go
//     keeps it alive, and takeover.go passes on the runs of one that has died.
//   - The cluster: view.go is what every node knows of it, placement.go says which
//     nodes take a lane, and settings.go, holds.go and calendars.go change it.
//   - Declared jobs: sources.go keeps this process's, versions.go weighs them
//     against other nodes', and reconcile.go writes the difference.
//   - Reads: status.go, jobs.go, history.go, overview.go and audit.go.
//
// # Words
//
//   - A lane is the rows of one task and placement, in order of time. Its head is
//     the first that no node owns.
//   - An exchange is one transaction that records results and claims due rows.
//   - A part is a row that runs on behalf of a job, such as one shard.
//   - The view is the watched documents, decoded: nodes, pauses, holds and calendars.
//   - A beat is one renewal of a lease.
//   - A hint asks other processes to poll now. It may be lost.
package engine
