package testenv

import (
	"fmt"
	"path/filepath"
	"time"
)

// StepClock adds d to Options.Skew, from the server's next Start on.
func (s *Server) StepClock(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recipe.skew += d
}

// skewed returns the environment that shifts a C program's wall clock. It has no
// effect on Go programs, which do not ask the C library for the time.
func skewed(by time.Duration) ([]string, error) {
	if by == 0 {
		return nil, nil
	}
	libraries, _ := filepath.Glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
	if libraries == nil {
		return nil, &MissingError{"libfaketime", "libfaketime", "libfaketime"}
	}
	return []string{
		"LD_PRELOAD=" + libraries[0], fmt.Sprintf("FAKETIME=%+d", by/time.Second),
		"FAKETIME_DONT_FAKE_MONOTONIC=1", "FAKETIME_FORCE_MONOTONIC_FIX=0", "NO_FAKE_STAT=1",
	}, nil
}
