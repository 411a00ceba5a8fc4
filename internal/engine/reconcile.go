package engine

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

const (
	sourceKind = "source"
	// maxVersions is how many versions of a source are remembered, so that an
	// old one which comes back is known to be old.
	maxVersions = 64
)

// version is one set in a source's document, which lists them as first seen.
type version struct {
	Digest string   `json:"digest"`
	IDs    []string `json:"ids"` // nil while nobody holds it
}

// rivals is what the other live versions of a source mean for one of them.
type rivals struct {
	newer    map[string]bool // ids that a newer version declares, and so decides
	declared map[string]bool // ids that any version declares
	complete bool            // every live version is known
}

// reconcile brings the store in line with a set. Self is zero for a process
// that is not a node: it may add and change jobs, but drops none.
func (e *Engine) reconcile(ctx context.Context, s *set, self int64, starting bool) error {
	var w work
	err := e.persist(ctx, func(tx store.Tx) error {
		v, rivals, err := e.register(ctx, tx, s, self)
		if err != nil {
			return err
		}
		stored := map[string]*policy.Job{}
		for j, err := range e.rows(ctx, tx, store.RowFilter{AnyMark: policy.MarkDeclared}) {
			if err != nil {
				return err
			}
			stored[j.ID] = j
		}
		w.requests = nil
		for i := range s.jobs {
			d := &s.jobs[i]
			j := stored[d.ID]
			switch {
			case rivals.newer[d.ID] || j != nil && j.Settled(d, starting):
			case j != nil && j.Plan.Source != s.source && !j.Hidden() && v.holdsSource(j.Plan.Source, "", 0):
				e.cfg.Logger.Error("two sources declare one job; the first keeps it", "job", d.ID, "first", j.Plan.Source, "second", s.source)
			default:
				w.requests = append(w.requests, e.declaration(d))
			}
		}
		for id, j := range stored {
			stale := j.St.Retired == 0 || e.Now()-j.St.Retired > int64(policy.KeepRetired)
			if self != 0 && rivals.complete && j.Plan.Source == s.source && !rivals.declared[id] && stale {
				w.requests = append(w.requests, &request{ids: []string{id}, hidden: true, edit: retire})
			}
		}
		for _, r := range w.requests {
			r.verb, r.actor = "declare", Actor{Name: s.source}
		}
		return e.apply(ctx, tx, &w)
	})
	if err != nil {
		return err
	}
	e.committed(&w.Step, w.created, false)
	for _, r := range w.requests {
		if r.err != nil {
			e.cfg.Logger.Error("a declaration could not be applied", "source", s.source, "error", r.err)
		}
	}
	return nil
}

func retire(s *policy.Step, _ int, f *policy.Family) error {
	s.Retire(f)
	return nil
}

func (e *Engine) declaration(d *policy.Declaration) *request {
	draft, _ := e.plans.Draft(&d.Def) // checked when it was declared
	return &request{
		ids: []string{d.ID}, drafts: []policy.Draft{draft}, state: policy.State{Problem: d.Problem}, hidden: true,
		edit: func(s *policy.Step, _ int, f *policy.Family) error { return s.Declare(f, &e.plans, d) },
	}
}

// register adds a set to its source's document. The write also keeps every other
// node from reconciling this source until the transaction ends.
func (e *Engine) register(ctx context.Context, tx store.Tx, s *set, self int64) (*view, rivals, error) {
	docs, err := tx.Docs(ctx, sourceKind, s.source)
	if err != nil {
		return nil, rivals{}, err
	}
	var (
		old      store.Doc
		versions []version
	)
	if len(docs) > 0 {
		old = docs[0]
		_ = json.Unmarshal([]byte(old.Value), &versions) // without them, this set counts as the newest
	}
	v, err := e.readView(ctx, tx)
	if err != nil {
		return nil, rivals{}, err
	}
	versions, r := s.rank(versions, v, self)
	return v, r, tx.Save(ctx, store.NewDoc(sourceKind, s.source, policy.Encode(versions)), old.Version)
}

// rank places s among the versions of its source.
func (s *set) rank(versions []version, v *view, self int64) ([]version, rivals) {
	find := func(digest string) int {
		return slices.IndexFunc(versions, func(ver version) bool { return ver.Digest == digest })
	}
	mine := find(s.digest)
	if mine < 0 {
		mine, versions = len(versions), append(versions, version{Digest: s.digest})
	}
	versions[mine].IDs = make([]string, len(s.jobs))
	for i, d := range s.jobs {
		versions[mine].IDs[i] = d.ID
	}
	r := rivals{newer: map[string]bool{}, declared: map[string]bool{}, complete: true}
	for i := range versions {
		if i != mine && !v.holdsSource(s.source, versions[i].Digest, self) {
			versions[i].IDs = nil
		}
		for _, id := range versions[i].IDs {
			if r.declared[id] = true; i > mine {
				r.newer[id] = true
			}
		}
	}
	for _, n := range v.nodes {
		if digest, holds := n.Sources[s.source]; holds && n.Died == 0 && n.ID != self {
			if i := find(digest); i < 0 || versions[i].IDs == nil {
				r.complete = false // its holder is about to register it, and will then drop what must go
			}
		}
	}
	excess := len(versions) - maxVersions
	return slices.DeleteFunc(versions, func(ver version) bool {
		if excess <= 0 || ver.IDs != nil {
			return false
		}
		excess--
		return true
	}), r
}
