package main

import (
	"bytes"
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
				figures, err := measureOne(ctx, o, srv, w, contender)
				if ctx.Err() != nil {
					return r
				}
				log.Printf("round %d: %s, %s (%.0f s)", round+1, w.name, contender, time.Since(began).Seconds())
				if err != nil {
					log.Print(err)
					cause, _, _ := strings.Cut(err.Error(), "\n")
					r.Failed = append(r.Failed, fmt.Sprintf("%s, %s: %s", w.name, contender, cause))
				}
				r.add(w, contender, figures)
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
			r.Failed = append(r.Failed, w.name+": "+err.Error())
			continue
		}
		r.noteVersion(version)
		if i := slices.Index(w.contenders, "quartz"); i >= 0 {
			if version, err = quartzVersion(); err != nil {
				r.Skipped = append(r.Skipped, w.name+", quartz: "+err.Error())
				w.contenders = slices.Delete(w.contenders, i, i+1)
			}
			r.noteVersion(version)
		}
		possible = append(possible, w)
	}
	return possible
}

func measureOne(ctx context.Context, o options, srv servers, w workload, contender string) ([]figure, error) {
	t := trial{Group: o.Group, Workload: w.name, Contender: contender, Store: w.store, Scale: o.Scale, Steady: o.Steady, Prepare: w.prepare != nil}
	if contender == self {
		t.Profile = o.Profile
	}
	for {
		figures, err := t.onFreshDatabase(ctx, srv)
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != exitOverran || t.Slack > time.Minute {
			return figures, err
		}
		t.Slack = 2*t.Slack + 3*time.Second
		log.Printf("%s, %s: loading took too long; trying again with %v more", w.name, contender, t.Slack)
	}
}

func (t trial) onFreshDatabase(ctx context.Context, srv servers) (_ []figure, err error) {
	if t.Dir, err = os.MkdirTemp("", "belfry-bench-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(t.Dir)
	t.DB = filepath.Join(t.Dir, "jobs.db")
	if server := srv[t.Store]; server != nil {
		if t.DB, err = server.NewDatabase(); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, dropDatabase(t.DB)) }()
	}
	if t.Prepare {
		if _, err := t.spawn(ctx); err != nil {
			return nil, err
		}
		t.Prepare = false
	}
	return t.spawn(ctx)
}

// spawn runs t in a child process.
func (t trial) spawn(ctx context.Context) (figures []figure, _ error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	spec, err := json.Marshal(t)
	if err != nil {
		return nil, err
	}
	var stderr bytes.Buffer
	child := exec.CommandContext(ctx, program)
	child.Env, child.Stderr, child.WaitDelay = append(os.Environ(), trialVar+"="+string(spec)), &stderr, time.Second
	out, err := child.Output()
	if err != nil {
		before, cause, _ := strings.Cut(stderr.String(), "panic: ")
		return nil, fmt.Errorf("%w: %.2000s%.2000s", err, cause, before)
	}
	if stderr.Len() > 0 {
		log.Printf("%.2000s", stderr.String())
	}
	return figures, json.Unmarshal(out, &figures)
}
