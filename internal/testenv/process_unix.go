//go:build unix

package testenv

import (
	"fmt"
	"os"
	"os/user"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// serverAccount returns whom servers run as: nobody in place of root, which
// most of them refuse, and otherwise nil for the current user.
func serverAccount() (*account, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	u, err := user.Lookup("nobody")
	if err != nil {
		return nil, fmt.Errorf("testenv: servers do not run as root: %w", err)
	}
	uid, err := strconv.Atoi(u.Uid)
	if err != nil {
		return nil, err
	}
	gid, err := strconv.Atoi(u.Gid)
	return &account{uid, gid}, err
}

// ownGroup starts a program in a new process group. Go changes user before it
// asks for the parent-death signal, which a server that changed user itself
// would lose.
func ownGroup(as *account) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setpgid: true}
	if as != nil {
		attr.Credential = &syscall.Credential{Uid: uint32(as.uid), Gid: uint32(as.gid)}
	}
	return attr
}

// signal leaves an ended process alone, as its id may have been reused.
func (p *process) signal(sig syscall.Signal) {
	select {
	case <-p.done:
	default:
		_ = syscall.Kill(-p.pid, sig) // fails only if it has just ended
	}
}

// end sends sig and waits for the process, killing it if it does not obey.
func (p *process) end(sig syscall.Signal) {
	p.signal(sig)
	select {
	case <-p.done:
	case <-time.After(patience):
		p.signal(syscall.SIGKILL)
		<-p.done
	}
}

// crash kills the process and its children, which under PostgreSQL each leave
// the process group.
func (p *process) crash() error {
	p.signal(syscall.SIGSTOP) // so that it forks no more
	pids, err := children(p.pid)
	for _, pid := range pids {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	p.end(syscall.SIGKILL)
	if !poll(func() bool { return !slices.ContainsFunc(pids, alive) }) {
		return fmt.Errorf("testenv: one of processes %v survived kill -9", pids)
	}
	return err
}
