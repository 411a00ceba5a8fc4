package engine

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

const (
	sourceKind = "source"
	// maxVersions is how many versions of a source are remembered, so that an
	// old one which comes back is known to be old.
	maxVersions = 64
	// A lane has room to name maxHomes versions, by this much of their digests.
	maxHomes, shortDigest = 10, 8
)

// version is one set in a source's document, which lists them as first seen.
type version struct {
	Digest string   `json:"digest"`
	IDs    []string `json:"ids"` // nil while nobody holds it
	// Homebound has the fingerprint of each such job.
	Homebound []uint64 `json:"homebound,omitempty"`
}

// rivals is what the other live versions of a source mean for one of them.
type rivals struct {
	newer    map[string]bool     // ids that a newer version declares, and so decides
	declared map[string]bool     // ids that any version declares
	complete bool                // every live version is known
	live     int                 // versions that have jobs
	homes    map[uint64][]string // by fingerprint, the versions that have a homebound job
}

func fingerprint(id string, d *policy.Def) uint64 {
	return policy.Hash(policy.Hash(policy.Hash(0, id), d.Task), d.Args)
}

// versions names the live versions that have a homebound job as it is, unless all do.
func (r rivals) versions(id string, d policy.Def) string {
	if !d.Homebound || r.live < 2 {
		return ""
	}
	homes := r.homes[fingerprint(id, &d)]
	if len(homes) == r.live {
		return ""
	}
	return strings.Join(homes[:min(len(homes), maxHomes)], "+")
}

// place keeps a homebound job from the nodes whose version lacks it.
func (r rivals) place(_ *policy.Step, _ int, f *policy.Family) error {
	f.St.Versions = r.versions(f.ID, f.Def())
	return nil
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
	versions[mine] = version{Digest: s.digest, IDs: make([]string, len(s.jobs))}
	for i, d := range s.jobs {
		versions[mine].IDs[i] = d.ID
		if d.Def.Homebound {
			versions[mine].Homebound = append(versions[mine].Homebound, fingerprint(d.ID, &d.Def))
		}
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
// versions[mine], or none if mine is negative. It clears the ids of the versions
// that nobody holds, so that the document stays small.
func (v *view) rivals(source string, versions []version, mine int, self int64) rivals {
	r := rivals{newer: map[string]bool{}, declared: map[string]bool{}, complete: true, homes: map[uint64][]string{}}
	live := map[int]bool{mine: true}
	for _, n := range v.nodes {
		if digest, holds := n.Sources[source]; holds && n.Died == 0 && n.ID != self {
			i := findVersion(versions, digest)
			live[i] = true
			if i < 0 || versions[i].IDs == nil {
				r.complete = false // its holder is about to register it, and will then drop what must go
			}
		}
	}
	for i := range versions {
		if !live[i] {
			versions[i] = version{Digest: versions[i].Digest}
		}
		if len(versions[i].IDs) > 0 {
			r.live++
		}
		for _, job := range versions[i].Homebound {
			r.homes[job] = append(r.homes[job], versions[i].Digest[:shortDigest])
		}
		for _, id := range versions[i].IDs {
			r.declared[id] = true
			if i > mine {
				r.newer[id] = true
			}
		}
	}
	return r
}
