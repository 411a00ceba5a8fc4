package engine

import (
	"errors"
	"os"
	"syscall"
)

// alive reports whether a process on this machine may still be running.
func alive(pid int) bool {
	p, err := os.FindProcess(pid)
	if err != nil { // only on Windows, where a process that has ended cannot be opened
		return errors.Is(err, os.ErrPermission)
	}
	defer func() { _ = p.Release() }()
	return !errors.Is(p.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
