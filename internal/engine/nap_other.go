//go:build !linux

package engine

import "time"

// timerGrain is how late a Go timer may fire.
const timerGrain = time.Microsecond

// nap sleeps for less than timerGrain.
func nap(d time.Duration) { time.Sleep(d) }
