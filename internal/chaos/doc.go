// Package chaos holds only tests: those that run nodes as real processes and
// kill them, freeze them, cut them off or take their database away.
//
// The test binary is the node too (node_test.go). A cluster (cluster_test.go)
// starts such processes, a ledger (check_test.go) judges what they did, and
// storm_test.go throws every fault at them at once.
package chaos
