package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry/internal/store"
)

// clock tells the store's time. For a database server that is this process's
// monotonic clock plus a measured offset, so the node's own wall clock, however
// wrong, plays no part.
type clock struct {
	local   func() time.Time
	origin  time.Time
	offset  atomic.Int64
	sampled atomic.Int64 // since origin
	// peak is the latest time at which a transaction began. It is ahead after a step back.
	peak atomic.Int64
}

// Now returns the store's time.
func (e *Engine) Now() int64 {
	if c := &e.clock; c.local == nil {
		return c.elapsed() + c.offset.Load()
	}
	return e.clock.local().UnixNano()
}

func (c *clock) elapsed() int64 { return int64(time.Since(c.origin)) }

// sample takes a reading that the database made between sent and now. The
// offset is kept at the low end of what readings allow: better late than early.
func (c *clock) sample(sent, reading int64) {
	received := c.elapsed()
	low, high := reading-received, reading-sent
	if offset := c.offset.Load(); offset < low || offset > high {
		c.offset.Store(low)
	}
	c.sampled.Store(received)
}

// poll reads the store's state, and its clock along with it.
func (e *Engine) poll(ctx context.Context, ignore ...string) (store.Poll, error) {
	sent := e.clock.elapsed()
	p, err := e.store.Poll(ctx, ignore...)
	if err == nil && p.Now != 0 {
		e.clock.sample(sent, p.Now)
	}
	return p, err
}

// setClock measures the offset, unless that was done a moment ago.
func (e *Engine) setClock(ctx context.Context) error {
	c := &e.clock
	if c.local != nil {
		return nil
	}
	if at := c.sampled.Load(); at != 0 && c.elapsed()-at < int64(10*time.Second) {
		return nil
	}
	ctx, cancel := e.patience(ctx, 15*time.Second)
	defer cancel()
	_, err := e.poll(ctx)
	return err
}
