package engine

import (
	"context"
	"time"

	"github.com/belfry/belfry/internal/store"
)

// Docs returns the values of one kind of document by name: all, or the named ones.
// Kinds other than the engine's own are free for tokens, alerts and the like.
func (e *Engine) Docs(ctx context.Context, kind string, names ...string) (map[string]string, error) {
	docs, err := e.store.Docs(ctx, kind, names...)
	values := make(map[string]string, len(docs))
	for _, d := range docs {
		values[d.Name] = d.Value
	}
	return values, err
}

// ChangeDoc replaces a document's value with what change makes of it, atomically
// across the cluster. The empty value is no document. Change may be called again.
// Names hold up to 400 bytes, and names and values are UTF-8 without NUL.
func (e *Engine) ChangeDoc(ctx context.Context, kind, name string, change func(old string) (string, error)) error {
	return e.persist(ctx, func(ctx context.Context, tx store.Tx) error { return changeDoc(ctx, tx, kind, name, change) })
}

func changeDoc(ctx context.Context, tx store.Tx, kind, name string, change func(string) (string, error)) error {
	docs, err := tx.Docs(ctx, kind, name)
	if err != nil {
		return err
	}
	var old store.Doc
	if len(docs) > 0 {
		old = docs[0]
	}
	value, err := change(old.Value)
	if err != nil || value == old.Value {
		return err
	}
	return tx.Save(ctx, store.NewDoc(kind, name, value), old.Version)
}

// saveAll writes documents whatever they held.
func (e *Engine) saveAll(ctx context.Context, docs []store.Doc) error {
	if len(docs) == 0 {
		return nil
	}
	ctx, cancel := e.patience(ctx, 10*time.Second)
	defer cancel()
	return e.store.Write(ctx, func(tx store.Tx) error {
		for _, d := range docs {
			if err := tx.Save(ctx, d, store.AnyVersion); err != nil {
				return err
			}
		}
		return nil
	})
}
