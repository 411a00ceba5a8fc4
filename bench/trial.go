package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"runtime/pprof"
	"slices"
	"time"
)

const (
	// trialVar hands a child process its trial.
	trialVar = "BENCH_TRIAL"
	// exitOverran is the exit code of a child whose timers came due before they were all loaded.
	exitOverran = 3
	patience    = 5 * time.Minute
)

// A trial is one measurement, taken in a process of its own. Whatever goes wrong
// in it is a panic, which the parent reports as that measurement's failure.
type trial struct {
	Group, Workload, Contender string
	Prepare                    bool
	Store                      string
	DB                         string // a URL, or a file in Dir
	Dir                        string // removed afterwards
	Scale                      float64
	Steady                     time.Duration
	Slack                      time.Duration // more time for loading, after an overrun
	Profile                    string

	ctx   context.Context
	found findings
}

// findings are what a trial hands to its parent.
type findings struct {
	Figures []figure
	// Faults are those of parts that failed alone, and so have no figure.
	Faults []string
}

// A figure is one number that a trial found. More is better if its unit ends in "/s".
type figure struct {
	Name, Unit string
	Value      float64
}

// runTrialIfChild does not return if this process was started for a trial.
func runTrialIfChild() {
	spec := os.Getenv(trialVar)
	if spec == "" {
		return
	}
	t := &trial{ctx: context.Background()}
	check(json.Unmarshal([]byte(spec), t))
	all := workloads(t.Group)
	w := all[slices.IndexFunc(all, func(w workload) bool { return w.name == t.Workload })]
	if t.Prepare {
		w.prepare(t)
	} else {
		w.run(t)
	}
	check(json.NewEncoder(os.Stdout).Encode(t.found))
	os.Exit(0)
}

func (t *trial) report(name string, value float64, unit string) {
	t.found.Figures = append(t.found.Figures, figure{name, unit, value})
}

// try runs a part whose failure leaves the trial's other figures true.
func (t *trial) try(part func()) (ok bool) {
	defer func() {
		if cause := recover(); cause != nil {
			t.found.Faults = append(t.found.Faults, fmt.Sprint(cause))
		}
	}()
	part()
	return true
}

func (t *trial) throughput(n int, d time.Duration) {
	t.report("throughput", float64(n)/d.Seconds(), "/s")
}

func (t *trial) millis(name string, d time.Duration) { t.report(name, d.Seconds()*1000, "ms") }

// size scales a count.
func (t *trial) size(n int) int { return max(1, int(math.Round(float64(n)*t.Scale))) }

// seconds scales a duration, to whole seconds.
func (t *trial) seconds(n int) time.Duration { return time.Duration(t.size(n)) * time.Second }

// timed returns how long f takes, and profiles it if asked.
func (t *trial) timed(f func()) time.Duration {
	defer t.profile()()
	began := time.Now()
	f()
	return time.Since(began)
}

// profile covers the time until stop is called, if a profile was asked for.
func (t *trial) profile() (stop func()) {
	if t.Profile == "" {
		return func() {}
	}
	file := must(os.Create(t.Profile))
	check(pprof.StartCPUProfile(file))
	return func() {
		pprof.StopCPUProfile()
		check(file.Close())
	}
}

// sleepUntil waits for a due time. If loading has left no calm before it, the
// parent repeats the trial with more slack.
func sleepUntil(due time.Time) {
	if time.Until(due) < 200*time.Millisecond {
		os.Exit(exitOverran)
	}
	time.Sleep(time.Until(due))
}

// await polls cond, and returns when the call that found it true began.
func await(what string, cond func() bool) time.Time {
	for began := time.Now(); ; time.Sleep(2 * time.Millisecond) {
		now := time.Now()
		if cond() {
			return now
		}
		expect(now.Sub(began) < patience, "waited %v for %s", patience, what)
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func expect(ok bool, format string, args ...any) {
	if !ok {
		panic(fmt.Sprintf(format, args...))
	}
}

func expectCount(what string, got, want int) {
	expect(got == want, "%s: found %d, want %d", what, got, want)
}
