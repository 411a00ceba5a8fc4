package engine

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/belfry/belfry/internal/store"
)

// health turns a stream of failures into a few lines of log.
type health struct {
	log *slog.Logger

	mu                  sync.Mutex
	err                 error
	since, last, logged time.Time
}

// note takes the result of some work on the store, and reports whether it went well.
func (h *health) note(ctx context.Context, doing string, err error) bool {
	if err != nil && (errors.Is(ctx.Err(), context.Canceled) || errors.Is(err, store.ErrConflict)) {
		return false
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if err == nil && h.err == nil {
		return true
	}
	now := time.Now()
	if err == nil {
		// Reads may work while writes fail, so one success proves little.
		if now.Sub(h.last) > 2*beatEvery {
			h.log.Info("the store works again", "outage", h.last.Sub(h.since).Round(time.Second))
			h.err = nil
		}
		return true
	}
	if h.err == nil {
		h.since, h.logged = now, time.Time{}
	}
	h.err, h.last = err, now
	if now.Sub(h.logged) >= time.Minute {
		h.logged = now
		h.log.Error("the store is failing; trying again until it works", "while", doing, "for", now.Sub(h.since).Round(time.Second), "error", err)
	}
	return false
}

// Ready returns why this node cannot start runs, or nil if it can.
func (e *Engine) Ready() error {
	e.mu.Lock()
	active, started, stopping := e.active, e.started, e.node.Stopping
	e.mu.Unlock()
	switch {
	case !active:
		return errors.New("the scheduler is not running")
	case !started:
		return errors.New("the scheduler is starting")
	case stopping:
		return errors.New("the scheduler is shutting down")
	}
	e.health.mu.Lock()
	defer e.health.mu.Unlock()
	return e.health.err
}
