//go:build unix && !linux

package testenv

import (
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

// dieWithParent does nothing here: the workdir's janitor ends the server.
func dieWithParent(*syscall.SysProcAttr, syscall.Signal) {}

func children(parent int) ([]int, error) {
	out, err := exec.Command("pgrep", "-P", strconv.Itoa(parent)).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil, nil // none matched
	}
	var pids []int
	for field := range strings.FieldsSeq(string(out)) {
		if pid, err := strconv.Atoi(field); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids, err
}

func alive(pid int) bool { return syscall.Kill(pid, 0) == nil }
