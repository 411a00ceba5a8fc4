package belfry_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/store"
)

var errInjected = errors.New("injected failure")

// The ways in which a write can go.
const (
	works = iota
	failsBefore
	losesItsAnswer
)

// faulty is a store whose writes fail on demand.
type faulty struct {
	store.Store
	fault func() int  // of the next write; nil if they all work
	dead  atomic.Bool // nothing is written any more, as if the process had been killed
}

func (f *faulty) wrap(h *belfry.Store) *belfry.Store {
	f.Store = store.Unwrap(h)
	return store.Wrap(f, h.DB())
}

func (f *faulty) Write(ctx context.Context, fn func(store.Tx) error) error {
	fault := works
	if f.fault != nil {
		fault = f.fault()
	}
	if fault == failsBefore || f.dead.Load() {
		return errInjected
	}
	err := f.Store.Write(ctx, fn)
	if err == nil && fault == losesItsAnswer {
		return fmt.Errorf("%w: %w", store.ErrInDoubt, errInjected)
	}
	return err
}

func (f *faulty) Renew(ctx context.Context, d store.Doc) ([]store.Doc, error) {
	if f.dead.Load() {
		return nil, errInjected
	}
	return f.Store.Renew(ctx, d)
}

func TestTheNodeRecoversFromAnOutageByItself(t *testing.T) {
	on(t, simulated, func(w *world) {
		var down atomic.Bool
		st := &faulty{fault: func() int {
			if down.Load() {
				return failsBefore
			}
			return works
		}}
		n := w.node(belfry.Config{Store: st.wrap(w.connect())}).run()
		n.put(job("j", "@every 10s", "sleep 1s"))
		w.until(0)
		down.Store(true)
		w.until(35 * time.Second)
		w.is(n.Ready(), errInjected)
		w.is(n.Put(w.ctx, job("refused", belfry.Now, "ok")), errInjected)
		down.Store(false)
		n.wantHistory("j", "succeeded missed×2 succeeded")
		w.await("Ready", func() any { return n.Ready() }, nil)
		w.equal("jobs", n.ids(belfry.JobFilter{}), "j")
	})
}

// older is a store as read by a build that does not know the zone Asia/Tokyo.
type older struct{ store.Store }

type olderTx struct{ store.Tx }

func (o older) Write(ctx context.Context, fn func(store.Tx) error) error {
	return o.Store.Write(ctx, func(tx store.Tx) error { return fn(olderTx{tx}) })
}

func (o olderTx) Hold(ctx context.Context, rows []store.Row) ([]store.Held, error) {
	held, err := o.Tx.Hold(ctx, rows)
	for i := range rows {
		rows[i].Spec = strings.Replace(rows[i].Spec, "Asia/Tokyo", "Asia/Unknown", 1)
	}
	return held, err
}

func TestANodeThatCannotReadAScheduleDoesNotEndIt(t *testing.T) {
	on(t, inSQLite, func(w *world) {
		cut := &faulty{}
		a := w.node(belfry.Config{Node: "a", Zone: "Asia/Tokyo", Store: cut.wrap(w.connect())}).run()
		a.put(job("rerun", "@every 20s", "sleep 1s"), job("careful", "@every 20s", "sleep 1s", `"at_most_once": true`))
		w.take(2)
		cut.dead.Store(true)
		// It has no task, but records the dead node's runs.
		old := w.client(belfry.Config{Node: "old", Store: store.Wrap(older{store.Unwrap(w.connect())}, nil)}).run()
		old.wantHistory("careful", "lost")
		w.ok(old.stop())
		b := w.named("b")
		w.until(22 * time.Second)
		b.wantHistory("rerun", "lost succeeded succeeded")
		b.wantHistory("careful", "lost succeeded")
	})
}

func TestAVerbInDoubtSaysSoAndCanBeRepeated(t *testing.T) {
	on(t, simulated, func(w *world) {
		st := &faulty{}
		n := w.node(belfry.Config{Store: st.wrap(w.connect())})
		st.fault = func() int { return losesItsAnswer }
		w.is(n.Add(w.ctx, job("j", belfry.Now, "ok")), belfry.ErrInDoubt)
		st.fault = nil
		w.is(n.Add(w.ctx, job("j", belfry.Now, "ok")), belfry.ErrExists)
	})
}

func TestRunsAreTakenOverThoughTheClockHasSteppedBack(t *testing.T) {
	on(t, inSQLite, func(w *world) {
		w.setClock("2030-01-01 12:00:00")
		cut := &faulty{}
		a := w.node(belfry.Config{Node: "a", Store: cut.wrap(w.connect())}).run()
		a.put(job("j", belfry.Now, "hold"))
		first := w.next()
		w.step(-time.Hour)
		w.until(5 * time.Second)
		w.equal("running jobs", a.ids(belfry.JobFilter{Only: "running"}), "j")
		b := w.named("b")
		cut.dead.Store(true)
		// The rerun is before its due time by the new reading, which the probe would call early.
		w.earlyIsFine.Store(true)
		w.until(20 * time.Second)
		w.equal("calls", w.unread(), 1)
		again := w.next()
		w.equal("node and key", []any{again.node, again.Key}, []any{"b", first.Key})
		again.end(nil)
		b.wantHistory("j", "lost succeeded")
	})
}
