//go:build !unix

package testenv

import (
	"errors"
	"fmt"
	"syscall"
)

// serverAccount refuses, so no server starts and the rest is never reached.
func serverAccount() (*account, error) {
	return nil, fmt.Errorf("testenv: throw-away servers need Linux or macOS: %w", errors.ErrUnsupported)
}

func ownGroup(*account) *syscall.SysProcAttr             { return nil }
func dieWithParent(*syscall.SysProcAttr, syscall.Signal) {}
func (*process) end(syscall.Signal)                      {}
func (*process) crash() error                            { return errors.ErrUnsupported }
