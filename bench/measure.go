package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/belfry/belfry/internal/testenv"
)

// measure takes every measurement, one at a time. Each round starts a workload
// with another contender, so that none always goes first.
func measure(ctx context.Context, o options, chosen []workload) *report {
	r := &report{Options: o, Machine: machine(), Versions: versions()}
	srv := servers{}
	defer srv.stop()
	chosen = r.setUp(srv, chosen)
	for round := range o.Rounds {
		for _, w := range chosen {
			for i := range w.contenders {
				contender, began := w.contenders[(i+round)%len(w.contenders)], time.Now()
				found, err := measureOne(ctx, o, srv, w, contender)
				if ctx.Err() != nil {
					return r
				}
				what := w.name + ", " + contender
				log.Printf("round %d: %s (%.0f s)", round+1, what, time.Since(began).Seconds())
				if err != nil {
					r.fail(what, err)
				}
				for _, fault := range found.Faults {
					r.fail(what, errors.New(fault))
				}
				r.add(w, contender, found.Figures)
				if err := r.save(); err != nil {
					log.Print(err)
				}
			}
		}
	}
	return r
}

// setUp starts the servers, and returns the workloads that this machine can run.
func (r *report) setUp(srv servers, chosen []workload) (possible []workload) {
	for _, w := range chosen {
		version, err := srv.start(w.store)
		if _, missing := errors.AsType[*testenv.MissingError](err); missing {
			r.Skipped = append(r.Skipped, w.name+": "+err.Error())
			continue
		} else if err != nil {
			r.fail(w.name, err)
			continue
		}
		r.noteVersion(version)
		if slices.ContainsFunc(w.contenders, isQuartz) {
			if version, err = quartzVersion(); err != nil {
				r.Skipped = append(r.Skipped, w.name+", quartz: "+err.Error())
				w.contenders = slices.DeleteFunc(w.contenders, isQuartz)
			}
			r.noteVersion(version)
		}
		possible = append(possible, w)
	}
	return possible
}

func measureOne(ctx context.Context, o options, srv servers, w workload, contender string) (findings, error) {
	t := trial{Group: o.Group, Workload: w.name, Contender: contender, Store: w.store, Scale: o.Scale, Steady: o.Steady, Prepare: w.prepare != nil}
	if contender == self {
		t.Profile = o.Profile
	}
	for {
		found, err := t.onFreshDatabase(ctx, srv)
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != exitOverran || t.Slack > time.Minute {
			return found, err
		}
		t.Slack = 2*t.Slack + 3*time.Second
		log.Printf("%s, %s: loading took too long; trying again with %v more", w.name, contender, t.Slack)
	}
}

func (t trial) onFreshDatabase(ctx context.Context, srv servers) (none findings, err error) {
	if t.Dir, err = os.MkdirTemp("", "belfry-bench-"); err != nil {
		return none, err
	}
	defer os.RemoveAll(t.Dir)
	t.DB = filepath.Join(t.Dir, "jobs.db")
	if server := srv[t.Store]; server != nil {
		if t.DB, err = server.NewDatabase(); err != nil {
			return none, err
		}
		defer func() { err = errors.Join(err, dropDatabase(t.DB)) }()
	}
	if t.Prepare {
		if _, err := t.spawn(ctx); err != nil {
			return none, err
		}
		t.Prepare = false
	}
	if t.Scale == 1 {
		syscall.Sync() // what earlier trials wrote and deleted must not slow this one's commits
	}
	return t.spawn(ctx)
}

// spawn runs t in a child process. One that hangs is killed, with all that it started.
func (t trial) spawn(ctx context.Context) (found findings, _ error) {
	program, err := os.Executable()
	if err != nil {
		return found, err
	}
	spec, err := json.Marshal(t)
	if err != nil {
		return found, err
	}
	ctx, cancel := context.WithTimeout(ctx, max(t.Steady, 10*time.Minute)+patience)
	defer cancel()
	var stderr bytes.Buffer
	child := exec.CommandContext(ctx, program)
	child.Env, child.Stderr, child.WaitDelay = append(os.Environ(), trialVar+"="+string(spec)), &stderr, time.Second
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	child.Cancel = func() error { return syscall.Kill(-child.Process.Pid, syscall.SIGKILL) }
	out, err := child.Output()
	if err != nil {
		before, cause, _ := strings.Cut(stderr.String(), "panic: ")
		return found, fmt.Errorf("%w: %.2000s%.2000s", cmp.Or(ctx.Err(), err), cause, before)
	}
	if stderr.Len() > 0 {
		log.Printf("%.2000s", stderr.String())
	}
	err = json.Unmarshal(out, &found)
	return found, err
}
