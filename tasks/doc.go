// Package tasks holds ready-made tasks: http sends a request, exec runs a
// command, and [Dataflow] works through batches of items.
//
// A job is data that anyone with a token can write, so a [Policy] decides which
// jobs may run commands or use secrets. The zero Policy lets none.
//
// A secret is a variable of the node's environment whose name starts with
// BELFRY_SECRET_. Arguments refer to one as ${BELFRY_SECRET_NAME}. It is looked up
// at each run and never stored, and if a command or a reply echoes it, it is
// hidden in the run's log and error.
package tasks
