package server

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/source"
)

const memoKind = "jobs-file"

// memo remembers, in the store, the sources that a node's jobs file last had. A
// source that nobody holds keeps its jobs, so without this those of a renamed
// file, or of a table dropped from it during a restart, would run for ever.
//
// Several servers on one host may share a node name, so a node's document lists
// sources by listening address.
type memo struct {
	s             *belfry.Scheduler
	node, address string
	inherited     map[string][]string // by address: from servers that have ended
	current       atomic.Pointer[[]string]
}

func recall(ctx context.Context, s *belfry.Scheduler, node, address string) (*memo, error) {
	docs, err := engine.Of(s).Docs(ctx, memoKind, node)
	if err != nil {
		return nil, fmt.Errorf("reading the database: %w", err)
	}
	nodes, err := s.Nodes(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the database: %w", err)
	}
	m := &memo{s: s, node: node, address: address, inherited: decodeMemo(docs[node])}
	if slices.ContainsFunc(nodes, func(n belfry.NodeInfo) bool { return n.Name == node && n.State != "dead" }) {
		maps.DeleteFunc(m.inherited, func(other string, _ []string) bool { return other != address })
	}
	return m, nil
}

func decodeMemo(doc string) map[string][]string {
	byAddress := map[string][]string{}
	_ = json.Unmarshal([]byte(doc), &byAddress) // a missing document is an empty one
	return byAddress
}

// earlier returns the sources that this node had before it was restarted.
func (m *memo) earlier() []string {
	names := slices.Concat(slices.Collect(maps.Values(m.inherited))...)
	slices.Sort(names)
	return slices.Compact(names)
}

// replace declares empty the earlier sources that f lacks. Their jobs stop, unless another node still has them.
func (m *memo) replace(ctx context.Context, f *source.File) error {
	for _, name := range m.earlier() {
		if slices.Contains(f.Sources(), name) {
			continue
		}
		engine.Of(m.s).Logger().Info("this node no longer has a source; its jobs stop unless another node has it", "source", name)
		if err := m.s.DeclareSource(ctx, belfry.Source{Name: name}); err != nil {
			return err
		}
	}
	return nil
}

func (m *memo) note(f *source.File) { m.current.Store(new(f.Sources())) }

// keep stores what was last noted, once the jobs of what it replaces have been stopped.
func (m *memo) keep(ctx context.Context) {
	var kept []string
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		if names := *m.current.Load(); !slices.Equal(names, kept) && m.s.Ready() == nil && m.store(ctx, names) == nil {
			kept = names
		}
	}
}

func (m *memo) store(ctx context.Context, names []string) error {
	e := engine.Of(m.s)
	if err := e.Apply(ctx); err != nil {
		return err
	}
	return e.ChangeDoc(ctx, memoKind, m.node, func(old string) (string, error) {
		byAddress := decodeMemo(old)
		maps.DeleteFunc(byAddress, func(address string, _ []string) bool { return m.inherited[address] != nil })
		byAddress[m.address] = names
		doc, err := json.Marshal(byAddress)
		return string(doc), err
	})
}
