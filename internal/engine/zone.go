package engine

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/policy"
)

// Zone returns the zone of jobs that name none.
func (e *Engine) Zone() string { return e.cfg.Zone }

// ZoneFor returns the zone of a job that has the given schedule and names no zone.
func (e *Engine) ZoneFor(schedule string) string {
	if own := policy.OwnZone(schedule); own != "" {
		return own
	}
	return e.cfg.Zone
}

// Location loads a zone, or the default one if name is empty.
func (e *Engine) Location(name string) (*time.Location, error) {
	if name == "" {
		name = e.cfg.Zone
	}
	return e.plans.Zone(name)
}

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
	name = strings.TrimPrefix(name, ":")
	if !set {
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
