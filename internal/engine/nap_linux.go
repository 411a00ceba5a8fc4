package engine

import (
	"syscall"
	"time"
)

// timerGrain is how late a Go timer may fire: on Linux, idle threads sleep in whole milliseconds.
const timerGrain = 1100 * time.Microsecond

// nap sleeps for less than timerGrain. It may return early.
func nap(d time.Duration) {
	_ = syscall.Nanosleep(new(syscall.NsecToTimespec(int64(d))), nil)
}
