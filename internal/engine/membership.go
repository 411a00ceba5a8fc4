package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// A node is two documents: its lease, and a watched one that describes it. They
// are made together, and the second is deleted or marked dead as the first goes.

// maxDead bounds the dead nodes on record, of which a crash loop makes many.
const maxDead = 100

// join takes a new lease, and ends that of any process which this one replaces.
func (e *Engine) join(ctx context.Context) error {
	ctx, cancel := e.patience(ctx, 5*time.Second)
	defer cancel()
	if err := e.setClock(ctx); err != nil {
		return err
	}
	n, sent := e.describe(), time.Now()
	n.ID, n.Sources = newID(), e.sources.digests()
	e.mu.Lock()
	n.First, n.Tasks, n.Stopping = e.node.life(), e.taskNames(), e.node.Stopping
	e.mu.Unlock()
	err := e.persist(ctx, func(ctx context.Context, tx store.Tx) error {
		v, err := e.readView(ctx, tx)
		if err != nil {
			return err
		}
		beats, err := tx.Docs(ctx, beatKind)
		if err != nil {
			return err
		}
		replaced := slices.DeleteFunc(beats, func(d store.Doc) bool {
			old := v.node(nodeID(d.Name))
			return old == nil || !n.succeeds(old, time.Duration(e.Now()-beatOf(d).Seen))
		})
		if _, err := e.bury(ctx, tx, v, replaced); err != nil {
			return err
		}
		return errors.Join(tx.Save(ctx, e.beatDoc(n.ID, 0), store.Absent), saveNode(ctx, tx, &n))
	})
	if err != nil {
		return err
	}
	e.mu.Lock()
	// Meanwhile a task may have been added, or the drain begun.
	n.Stopping = e.node.Stopping
	e.node, e.stale = n, true
	if e.lanes.byName == nil {
		e.lanes.byName = map[string]*lane{}
	}
	e.renewed(sent)
	e.mu.Unlock()
	e.store.Notify(e.self)
	e.poke.raise()
	return nil
}

func saveNode(ctx context.Context, tx store.Tx, n *Node) error {
	return tx.Save(ctx, store.NewDoc(store.Watched, nodeDoc+nodeName(n.ID), policy.Encode(n)), store.AnyVersion)
}

// noNode is what deletes a node's description.
func noNode(id int64) store.Doc { return store.Doc{Kind: store.Watched, Name: nodeDoc + nodeName(id)} }

// announce stores what has changed about this node.
func (e *Engine) announce(ctx context.Context) error {
	e.mu.Lock()
	n, stale := e.node, e.stale
	e.stale = false
	if stale {
		n.Tasks = e.taskNames()
	}
	e.mu.Unlock()
	if !stale || n.ID == 0 {
		return nil
	}
	// Read only now: whatever is declared from here on makes the node stale again.
	n.Sources, n.Addresses = e.sources.digests(), addresses()
	err := e.persist(ctx, func(ctx context.Context, tx store.Tx) error {
		// Locking the lease keeps a node that has been buried from coming back.
		beats, err := tx.Docs(ctx, beatKind, nodeName(n.ID))
		if err != nil || len(beats) == 0 {
			return err
		}
		if err := tx.Save(ctx, store.NewDoc(beatKind, beats[0].Name, beats[0].Value), beats[0].Version); err != nil {
			return err
		}
		return saveNode(ctx, tx, &n)
	})
	if err == nil {
		err = e.configured(ctx)
	}
	if err != nil {
		e.touchNode()
	}
	return err
}

// touchNode makes the next announce store this node again.
func (e *Engine) touchNode() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stale = true
}

// leave gives the lease back.
func (e *Engine) leave(ctx context.Context) {
	e.mu.Lock()
	id := e.node.ID
	e.mu.Unlock()
	if id == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, windDown)
	defer cancel()
	if err := e.saveAll(ctx, []store.Doc{{Kind: beatKind, Name: nodeName(id)}, noNode(id)}); err != nil {
		e.cfg.Logger.Warn("could not sign off; the lease will run out instead", "error", err)
	}
	e.store.Notify(e.self)
}

// reap ends leases that have run out. It is brief, as this node's next renewal waits for it.
func (e *Engine) reap(ctx context.Context, beats []store.Doc) error {
	ctx, cancel := e.patience(ctx, beatEvery)
	defer cancel()
	var names []string
	err := e.store.Write(ctx, func(tx store.Tx) error {
		v, err := e.readView(ctx, tx)
		if err == nil {
			names, err = e.bury(ctx, tx, v, beats)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, name := range names {
		e.cfg.Logger.Warn("a node has stopped renewing its lease; taking over its runs", "node", name)
	}
	e.store.Notify(e.self)
	e.poke.raise()
	return nil
}

// bury ends leases, provided that none has changed, and returns their holders'
// names. The view must have been read in tx, or a holder might stay listed as live.
func (e *Engine) bury(ctx context.Context, tx store.Tx, v *view, beats []store.Doc) (names []string, _ error) {
	slices.SortFunc(beats, func(a, b store.Doc) int { return cmp.Compare(a.Name, b.Name) }) // lest two nodes deadlock
	for _, d := range beats {
		if err := tx.Save(ctx, store.Doc{Kind: beatKind, Name: d.Name}, d.Version); err != nil {
			return nil, err
		}
		if n := v.node(nodeID(d.Name)); n != nil {
			names = append(names, n.Name)
			dead, last := *n, beatOf(d)
			dead.Died, dead.Peak = e.Now(), max(last.Seen, last.Peak)
			if err := saveNode(ctx, tx, &dead); err != nil {
				return nil, err
			}
		}
	}
	earlier := slices.DeleteFunc(slices.Clone(v.nodes), func(n *Node) bool { return n.Died == 0 })
	slices.SortFunc(earlier, func(a, b *Node) int { return cmp.Compare(a.Died, b.Died) })
	for _, n := range earlier[:max(0, len(earlier)-max(0, maxDead-len(names)))] {
		if err := tx.Save(ctx, noNode(n.ID), store.AnyVersion); err != nil {
			return nil, err
		}
	}
	return names, nil
}
