package engine

import (
	"context"
	"time"
)

const upkeepEvery = time.Second

// choreEvery is how often chores are looked at, if nothing calls for them.
func (e *Engine) choreEvery() time.Duration {
	if e.traits.Private {
		return pruneEvery
	}
	return upkeepEvery
}

// upkeep applies declarations and shares logs until ctx ends.
func (e *Engine) upkeep(ctx context.Context) {
	logs := map[string]int{}
	for ok := true; ok; ok = e.chores.wait(ctx, e.choreEvery()) {
		if err := e.syncSources(ctx); err != nil {
			e.health.note(ctx, "applying declarations", err)
		}
		if e.traits.Private {
			continue
		}
		if err := e.shareLogs(ctx, logs); err != nil {
			e.health.note(ctx, "storing logs", err)
		}
	}
}
