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
// that is not a node: it may add and change jobs, but drops none. It reports
// whether it is done, or must wait to hear whether another source gives a job up.
func (e *Engine) reconcile(ctx context.Context, s *set, self int64, starting bool) (done bool, err error) {
	var w work
	err = e.persist(ctx, func(ctx context.Context, tx store.Tx) error {
		v, own, err := e.register(ctx, tx, s, self)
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
		w.requests, done = nil, true
		others := map[string]rivals{}
		for i := range s.jobs {
			d := &s.jobs[i]
			j := stored[d.ID]
			if own.newer[d.ID] || j != nil && j.Settled(d, starting) {
				continue
			}
			if j != nil && j.Plan.Source != s.source && !j.Hidden() {
				other, known := others[j.Plan.Source]
				if !known {
					versions, _, err := readVersions(ctx, tx, j.Plan.Source)
					if err != nil {
						return err
					}
					other = v.rivals(j.Plan.Source, versions, -1, 0)
					others[j.Plan.Source] = other
				}
				if other.declared[d.ID] {
					e.cfg.Logger.Error("two sources declare one job; the first keeps it", "job", d.ID, "first", j.Plan.Source, "second", s.source)
					continue
				}
				if done = done && other.complete; !other.complete {
					continue
				}
			}
			w.requests = append(w.requests, e.declaration(d))
		}
		for id, j := range stored {
			stale := j.St.Retired == 0 || e.Now()-j.St.Retired > int64(policy.KeepRetired)
			if self != 0 && own.complete && j.Plan.Source == s.source && !own.declared[id] && stale {
				w.requests = append(w.requests, &request{ids: []string{id}, hidden: true, edit: retire})
			}
		}
		for _, r := range w.requests {
			r.verb, r.actor = "declare", Actor{Name: s.source}
		}
		return e.apply(ctx, tx, &w)
	})
	if err != nil {
		return false, err
	}
	e.committed(&w.Step, w.created, false)
	for _, r := range w.requests {
		if r.err != nil {
			e.cfg.Logger.Error("a declaration could not be applied", "source", s.source, "error", r.err)
		}
	}
	return done, nil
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
	versions, stored, err := readVersions(ctx, tx, s.source)
	if err != nil {
		return nil, rivals{}, err
	}
	v, err := e.readView(ctx, tx)
	if err != nil {
		return nil, rivals{}, err
	}
	mine := findVersion(versions, s.digest)
	if mine < 0 {
		mine, versions = len(versions), append(versions, version{Digest: s.digest})
	}
	versions[mine].IDs = make([]string, len(s.jobs))
	for i, d := range s.jobs {
		versions[mine].IDs[i] = d.ID
	}
	r := v.rivals(s.source, versions, mine, self)
	excess := len(versions) - maxVersions
	versions = slices.DeleteFunc(versions, func(ver version) bool {
		if excess <= 0 || ver.IDs != nil {
			return false
		}
		excess--
		return true
	})
	return v, r, tx.Save(ctx, store.NewDoc(sourceKind, s.source, policy.Encode(versions)), stored)
}

// readVersions returns a source's versions, and the version of the document that lists them.
func readVersions(ctx context.Context, tx store.Tx, source string) (versions []version, stored int64, _ error) {
	docs, err := tx.Docs(ctx, sourceKind, source)
	if len(docs) == 0 {
		return nil, store.Absent, err
	}
	_ = json.Unmarshal([]byte(docs[0].Value), &versions) // without them, the next set counts as the newest
	return versions, docs[0].Version, nil
}

func findVersion(versions []version, digest string) int {
	return slices.IndexFunc(versions, func(ver version) bool { return ver.Digest == digest })
}

// rivals sums up the live versions of a source for node self, which holds
// versions[mine], and drops the ids of the others.
func (v *view) rivals(source string, versions []version, mine int, self int64) rivals {
	r := rivals{newer: map[string]bool{}, declared: map[string]bool{}, complete: true}
	live := map[int]bool{mine: true}
	for _, n := range v.nodes {
		if digest, holds := n.Sources[source]; holds && n.Died == 0 && n.ID != self {
			i := findVersion(versions, digest)
			if live[i] = true; i < 0 || versions[i].IDs == nil {
				r.complete = false // its holder is about to register it, and will then drop what must go
			}
		}
	}
	for i := range versions {
		if !live[i] {
			versions[i].IDs = nil
		}
		for _, id := range versions[i].IDs {
			if r.declared[id] = true; i > mine {
				r.newer[id] = true
			}
		}
	}
	return r
}
