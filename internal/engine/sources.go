package engine

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/belfry/belfry/internal/policy"
)

// sources is what this process declares.
type sources struct {
	syncing *semaphore.Weighted // held while declarations are applied
	pending atomic.Bool         // something was declared that has not been applied

	mu     sync.Mutex
	byName map[string]*source
}

type source struct {
	jobs map[string]policy.Declaration
	set  *set // jobs, frozen; nil after they change

	// Guarded by syncing.
	applied string // the circumstances in which it was last applied
	at      time.Time
}

const emptyDigest = "empty"

// set is one version of a source.
type set struct {
	source, digest string
	jobs           []policy.Declaration // by id
}

// Declare adds to what a source declares or, with replace, starts it afresh.
// It takes effect with the next verb, read or chore.
func (e *Engine) Declare(name string, jobs []policy.Declaration, replace bool) error {
	ss := &e.sources
	ss.mu.Lock()
	defer ss.mu.Unlock()
	src := ss.byName[name]
	if src == nil {
		src = &source{jobs: map[string]policy.Declaration{}}
	}
	added := make(map[string]policy.Declaration, len(jobs))
	for _, d := range jobs {
		if _, twice := added[d.ID]; twice || !replace && src.jobs[d.ID].ID != "" {
			return policy.About(d.ID, policy.Invalid("id", "is declared twice"))
		}
		added[d.ID] = d
	}
	n := len(added)
	if !replace {
		n += len(src.jobs)
	}
	if n > MaxJobs {
		return policy.Invalid("jobs", "a source of %d is over the limit of %d", n, MaxJobs)
	}
	switch {
	case !replace:
		maps.Copy(src.jobs, added)
	case src.set != nil && maps.Equal(src.jobs, added):
		return nil
	default:
		src.jobs = added
	}
	if ss.byName == nil {
		ss.byName = map[string]*source{}
	}
	ss.byName[name], src.set = src, nil
	ss.pending.Store(len(jobs) > 0 || replace || ss.pending.Load())
	e.touchNode()
	e.chores.raise()
	return nil
}

// Apply applies what has been declared, if this process is a node. Otherwise
// that waits for Run, when all of the source is known.
func (e *Engine) Apply(ctx context.Context) error {
	e.mu.Lock()
	joined := e.node.ID != 0
	e.mu.Unlock()
	if !joined {
		return nil
	}
	return e.Writer().prepare(ctx)
}

// sets returns the current version of every source.
func (ss *sources) sets() map[*source]*set {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	sets := make(map[*source]*set, len(ss.byName))
	for name, src := range ss.byName {
		if src.set == nil {
			jobs := slices.SortedFunc(maps.Values(src.jobs), func(a, b policy.Declaration) int { return strings.Compare(a.ID, b.ID) })
			hash := sha256.New()
			_ = json.NewEncoder(hash).Encode(jobs) // plain data into a hash cannot fail
			src.set = &set{source: name, digest: hex.EncodeToString(hash.Sum(nil)[:12]), jobs: jobs}
			if len(jobs) == 0 {
				src.set.digest = emptyDigest
			}
		}
		sets[src] = src.set
	}
	return sets
}

func (ss *sources) digests() map[string]string {
	digests := map[string]string{}
	for _, s := range ss.sets() {
		digests[s.source] = s.digest
	}
	return digests
}

// syncSources tells the cluster what this node is, and applies each source
// whose contents or live holders have changed.
func (e *Engine) syncSources(ctx context.Context) error {
	ss := &e.sources
	if err := ss.syncing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer ss.syncing.Release(1)
	ctx, cancel := e.patience(ctx, 2*time.Minute)
	defer cancel()
	sets := ss.sets()
	if err := e.announce(ctx); err != nil {
		return err
	}
	e.mu.Lock()
	self, stopping := e.node.ID, e.node.Stopping
	e.mu.Unlock()
	holders := e.view.Load().holders()
	// The smallest go first: a source that gives a job up has done so when the next one takes it.
	for _, src := range slices.SortedFunc(maps.Keys(sets), func(a, b *source) int { return len(sets[a].jobs) - len(sets[b].jobs) }) {
		set := sets[src]
		if self == 0 && len(set.jobs) == 0 || stopping {
			continue
		}
		now := nodeName(self) + " " + set.digest + " " + holders
		if now == src.applied && time.Since(src.at) < e.reapplyEvery() {
			continue
		}
		done, err := e.reconcile(ctx, set, self, src.applied == "")
		if err != nil {
			return err
		}
		src.applied, src.at = now, time.Now()
		if !done {
			src.at = time.Time{}
		}
	}
	ss.mu.Lock()
	defer ss.mu.Unlock()
	pending := false
	for _, src := range ss.byName {
		pending = pending || src.set == nil || src.set != sets[src]
	}
	ss.pending.Store(pending)
	return nil
}

// reapplyEvery bounds how long the store may differ from what live nodes declare.
// A process that is not a node applies its declarations too, and no node hears of it.
func (e *Engine) reapplyEvery() time.Duration {
	if e.traits.Private {
		return policy.KeepRetired
	}
	return 10 * time.Minute
}

// holders lists every version of every source that a live node holds.
func (v *view) holders() string {
	var held []string
	for _, n := range v.nodes {
		for name, digest := range n.Sources {
			if n.Died == 0 {
				held = append(held, name+"="+digest)
			}
		}
	}
	slices.Sort(held)
	return strings.Join(slices.Compact(held), " ")
}
