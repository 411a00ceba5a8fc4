package tasks

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

func shellCommand(ctx context.Context, a ExecArgs) (*exec.Cmd, error) {
	if len(a.Args) > 0 {
		return nil, errors.New("args: Windows would splice them into the command; pass them in env or stdin")
	}
	if a.Shell != "" {
		return exec.CommandContext(ctx, a.Shell, "-c", a.Command), nil
	}
	cmd := exec.CommandContext(ctx, cmp.Or(os.Getenv("ComSpec"), "cmd.exe"))
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /D /S /C "` + a.Command + `"`} // cmd.exe has quoting rules of its own
	return cmd, nil
}

// runGroup runs cmd in a job object, whose processes Windows kills when its
// handle closes: at the return, or when the node dies.
func runGroup(cmd *exec.Cmd) error {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(job) }()
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	// This fails for a command that has already ended, and then there is nothing to do.
	_ = cmd.Process.WithHandle(func(process uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	return cmd.Wait()
}
