package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// writeSettings changes watched documents, and audits that if they changed.
func (w Writer) writeSettings(ctx context.Context, verb, subject string, values map[string]string) error {
	if err := w.prepare(ctx); err != nil {
		return err
	}
	write := func(ctx context.Context, tx store.Tx) error {
		changed := false
		for _, name := range slices.Sorted(maps.Keys(values)) {
			err := changeDoc(ctx, tx, store.Watched, name, func(old string) (string, error) {
				changed = changed || old != values[name]
				return values[name], nil
			})
			if err != nil {
				return err
			}
		}
		if !changed {
			return nil
		}
		return w.e.auditSubject(ctx, tx, verb, subject)
	}
	if w.tx != nil {
		return write(ctx, w.tx)
	}
	if err := w.e.persist(ctx, write); err != nil {
		return err
	}
	return w.e.configured(ctx)
}

// SetTaskPaused pauses or resumes every job of a task, on all nodes.
func (w Writer) SetTaskPaused(ctx context.Context, name string, paused bool) error {
	if err := policy.CheckName("task", name, policy.MaxName); err != nil {
		return err
	}
	if paused {
		return w.writeSettings(ctx, "pause", "task "+name, map[string]string{pauseDoc + name: "paused"})
	}
	return w.writeSettings(ctx, "resume", "task "+name, map[string]string{pauseDoc + name: ""})
}

// configure changes a watched document, with effect on this node at once.
func (e *Engine) configure(ctx context.Context, name string, change func(string) (string, error)) error {
	if err := e.ChangeDoc(ctx, store.Watched, name, change); err != nil {
		return err
	}
	return e.configured(ctx)
}

// configured tells this node and the others that a watched document has changed.
func (e *Engine) configured(ctx context.Context) error {
	e.store.Notify(e.self)
	_, err := e.look(ctx)
	return err
}
