// Package source declares jobs from outside the code: a [Table] in your own
// database, or a jobs [File]. Both follow changes while the scheduler runs, and
// neither touches the running jobs while it cannot be read.
//
// The package imports no database driver.
package source
