package testenv

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

func dieWithParent(attr *syscall.SysProcAttr, sig syscall.Signal) { attr.Pdeathsig = sig }

func children(parent int) ([]int, error) {
	entries, err := os.ReadDir("/proc")
	var pids []int
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil {
			if ppid, ok := liveParent(pid); ok && ppid == parent {
				pids = append(pids, pid)
			}
		}
	}
	return pids, err
}

func alive(pid int) bool {
	_, ok := liveParent(pid)
	return ok
}

// liveParent returns the parent of pid, if pid is alive. A zombie is not: in a
// container there may be no init to reap it.
func liveParent(pid int) (ppid int, ok bool) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, false
	}
	var state string
	_, afterName, _ := strings.CutLast(string(stat), ")")
	_, err = fmt.Sscan(afterName, &state, &ppid)
	return ppid, err == nil && state != "Z"
}
