package engine

import (
	"context"
	"os"
	"path/filepath"
	"strings"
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

// Zone returns the zone of jobs that name none.
func (e *Engine) Zone() string { return e.cfg.Zone }

// settleZone gives a new store this node's zone, and this node the store's if it has none.
func (e *Engine) settleZone(ctx context.Context) error {
	v, err := e.look(ctx)
	if err == nil && v.zone == "" {
		err = e.configure(ctx, zoneDoc, func(zone string) (string, error) {
			if zone == "" {
				zone = e.cfg.Zone
			}
			if zone == "" {
				zone = e.localZone()
			}
			return zone, nil
		})
	}
	if e.cfg.Zone == "" {
		e.cfg.Zone = e.view.Load().zone
	}
	return err
}

// localZone names this machine's zone, which Go only calls Local.
func (e *Engine) localZone() string {
	name, set := os.LookupEnv("TZ")
	if name = strings.TrimPrefix(name, ":"); !set {
		name = "/etc/localtime"
	}
	if path, err := filepath.EvalSymlinks(name); err == nil {
		_, name, _ = strings.Cut(path, "zoneinfo/")
	}
	now := time.Now()
	_, offset := now.Zone()
	if loc, err := e.plans.Zone(name); err == nil {
		if _, named := now.In(loc).Zone(); named == offset && name != "Etc/UTC" {
			return name
		}
	}
	if offset == 0 {
		return "UTC"
	}
	return now.Format("GMT-07:00")
}
