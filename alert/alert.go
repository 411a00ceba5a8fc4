// Package alert tells people when jobs fail, are lost, are late or cannot run,
// when a node dies, and when these recover.
//
// Run an Alerter on any number of a cluster's nodes. They share their state
// through the store, so each message is sent by one of them, and by another if
// that one dies before it has noted the delivery.
package alert

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/engine"
)

const (
	lookEvery   = 5 * time.Second
	surveyEvery = 30 * time.Second
	lookTimeout = 5 * time.Minute

	docKind, docName = "alert", "state"
)

// Alerter watches a scheduler's store and sends alerts. It is safe for concurrent use.
type Alerter struct {
	s        *belfry.Scheduler
	e        *engine.Engine
	settings atomic.Pointer[settings]
}

// settings is a Config, ready for use.
type settings struct {
	senders      []*sender
	late, repeat time.Duration
	since        time.Time
}

// New returns an alerter, which does nothing until Run is called. A channel that
// is new to the cluster hears of no run or death from before this call.
func New(s *belfry.Scheduler, cfg Config) (*Alerter, error) {
	a := &Alerter{s: s, e: engine.Of(s)}
	if err := a.Configure(cfg); err != nil {
		return nil, err
	}
	return a, nil
}

// Configure replaces the configuration, unless it returns an error. A channel
// that keeps its name keeps what it has yet to be sent.
func (a *Alerter) Configure(cfg Config) error {
	senders, err := cfg.open(false)
	if err == nil {
		a.settings.Store(&settings{senders, cmp.Or(cfg.Late, time.Minute), cmp.Or(cfg.Repeat, 15*time.Minute), a.now()})
	}
	return err
}

// Test sends each channel one message, at once and without retries, and returns
// the errors of those that did not take it.
func Test(ctx context.Context, cfg Config) error {
	senders, err := cfg.open(false)
	if err != nil {
		return err
	}
	if len(senders) == 0 {
		return errors.New("there are no alert channels to test")
	}
	var wg sync.WaitGroup
	errs, now := make([]error, len(senders)), time.Now().UTC()
	for i, s := range senders {
		wg.Go(func() {
			if _, err := s.send(ctx, newMessage([]item{{Kind: test, Count: 1, Time: now}}, now), now); err != nil {
				errs[i] = fmt.Errorf("channel %q: %w", s.Name, err)
			}
		})
	}
	wg.Wait()
	return errors.Join(errs...)
}

// Run sends alerts until ctx ends, and then waits for the attempts under way.
// It rides out outages of the store, and logs what it cannot deliver.
func (a *Alerter) Run(ctx context.Context) {
	var (
		w       = watch{Alerter: a}
		failing bool
	)
	defer w.sending.Wait()
	tick := time.NewTicker(lookEvery)
	defer tick.Stop()
	for {
		if set := a.settings.Load(); len(set.senders) > 0 {
			err := w.look(ctx, set)
			if err != nil && !failing && ctx.Err() == nil {
				a.e.Logger().Warn("cannot check for alerts; will keep trying", "error", err)
			}
			failing = err != nil
		}
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
	}
}

func (a *Alerter) now() time.Time { return time.Unix(0, a.e.Now()).UTC() }

// watch is one call of Run.
type watch struct {
	*Alerter
	nextSurvey time.Time
	sending    sync.WaitGroup
}

// look reads the state, adds what has happened, and claims the messages that are
// due. That counts only if no other node has changed the state meanwhile, so no
// node leads, and while nothing happens nothing is written.
func (w *watch) look(ctx context.Context, set *settings) error {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	docs, err := w.e.Docs(ctx, docKind, docName)
	if err != nil {
		return err
	}
	st, began := w.decode(docs[docName]), time.Now()
	st.enrol(set, w.now())
	anyLost, err := w.readHistory(ctx, st, set.since)
	if err != nil {
		return err
	}
	var surveyErr error
	surveyed := anyLost || began.After(w.nextSurvey)
	if surveyed {
		surveyErr = w.survey(ctx, st, set)
	}
	var claimed []*sender
	for _, s := range set.senders {
		if st.Outboxes[s.Name].claim(set.repeat, w.now()) {
			claimed = append(claimed, s)
		}
	}
	if won, err := w.swap(ctx, docs[docName], st); !won {
		return err
	}
	if surveyed {
		w.nextSurvey = began.Add(surveyEvery - lookEvery/2)
	}
	for _, s := range claimed {
		w.sending.Go(func() { w.deliver(context.WithoutCancel(ctx), s, st.Outboxes[s.Name]) })
	}
	return surveyErr
}

func (a *Alerter) decode(doc string) *state {
	st := &state{Open: map[string]*condition{}, Outboxes: map[string]*outbox{}}
	if doc == "" {
		return st
	}
	if err := json.Unmarshal([]byte(doc), st); err != nil {
		a.e.Logger().Warn("the stored state of alerts is unreadable; starting anew", "error", err)
		return a.decode("")
	}
	return st
}

// swap stores st if the stored state is still old, and reports whether it was.
func (a *Alerter) swap(ctx context.Context, old string, st *state) (won bool, _ error) {
	data, err := json.Marshal(st)
	if err != nil || string(data) == old {
		return err == nil, err
	}
	err = a.e.ChangeDoc(ctx, docKind, docName, func(stored string) (string, error) {
		// The second case is this very write, after its commit was in doubt.
		if won = stored == old || stored == string(data); won {
			return string(data), nil
		}
		return stored, nil
	})
	return won && err == nil, err
}

// deliver makes the attempt that was claimed, and notes how it went.
func (a *Alerter) deliver(ctx context.Context, s *sender, claimed *outbox) {
	m, log := claimed.Message, a.e.Logger().With("channel", s.Name, "attempt", claimed.Attempts)
	wait, err := s.send(ctx, m, a.now())
	done := err == nil || a.now().Sub(m.Time) > stale
	if !done {
		log.Warn("cannot send an alert; will try again", "error", err)
	} else if err != nil {
		log.Error("giving up on an alert after a day", "alert", english.title(m), "error", err)
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	err = a.e.ChangeDoc(ctx, docKind, docName, func(stored string) (string, error) {
		st := a.decode(stored)
		switch o := st.Outboxes[s.Name]; {
		case o == nil || o.Message == nil || o.Message.ID != m.ID:
		case done:
			o.sent(a.now())
		case o.Claim == claimed.Claim:
			o.retry(wait, a.now())
		}
		data, err := json.Marshal(st)
		return string(data), err
	})
	if err != nil {
		log.Warn("cannot note an attempt to send an alert; it will be repeated", "error", err)
	}
}
