//go:build unix

package tasks

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
)

const defaultShell = "/bin/sh"

// positional matches a script's use of its arguments.
var positional = regexp.MustCompile(`\$\{?[1-9@*#]`)

// guardScript kills its process group when its input ends. Only the node holds
// the other end of that pipe, so the kernel closes it however the node dies.
const guardScript = `trap '' HUP INT QUIT TERM; echo; read _; kill -s KILL 0`

func shellCommand(ctx context.Context, a ExecArgs) (*exec.Cmd, error) {
	shell, script := cmp.Or(a.Shell, defaultShell), a.Command
	if len(a.Args) == 0 {
		return exec.CommandContext(ctx, shell, "-c", script), nil
	}
	if !positional.MatchString(script) {
		script = strings.TrimSpace(script) + ` "$@"`
	}
	return exec.CommandContext(ctx, shell, append([]string{"-c", script, shell}, a.Args...)...), nil
}

// runGroup runs cmd in a process group of its own, and leaves nothing of it alive.
func runGroup(cmd *exec.Cmd) error {
	guard, err := startGuard()
	if err != nil {
		return fmt.Errorf("starting the command's guard: %w", err)
	}
	// The group's id cannot be reused before the guard has been waited for.
	group := guard.Process.Pid
	defer func() {
		_ = syscall.Kill(-group, syscall.SIGKILL)
		_ = guard.Wait()
	}()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	cmd.Cancel = func() error { return syscall.Kill(-group, syscall.SIGTERM) }
	return cmd.Run()
}

// startGuard returns once the guard leads a new group and ignores the signals that are meant for the command.
func startGuard() (*exec.Cmd, error) {
	guard := exec.Command(defaultShell, "-c", guardScript)
	guard.Env, guard.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	if _, err := guard.StdinPipe(); err != nil { // guard holds it open until Wait
		return nil, err
	}
	ready, err := guard.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, err
	}
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		return nil, cmp.Or(guard.Wait(), err)
	}
	return guard, nil
}
