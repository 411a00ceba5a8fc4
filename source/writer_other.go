//go:build !linux

package source

// openForWriting cannot be told on this system.
func openForWriting(string) bool { return false }
