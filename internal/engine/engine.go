package engine

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// Config is the root package's Config with every default filled in.
type Config struct {
	App, Node string
	Zone      string // empty for the store's
	Labels    map[string]string
	Workers   int
	Drain     time.Duration
	Keep      [store.Classes]Keep
	Logger    *slog.Logger
	OnRun     func(*store.Run)
	OnError   func(*store.Run, error)
	Trace     func(context.Context) string
}

// Keep bounds one class of history.
type Keep struct {
	Age   time.Duration
	Count int
}

// Engine is one node, or one client, of a store.
type Engine struct {
	cfg         Config
	store       store.Store
	traits      store.Traits
	plans       policy.Plans
	clock       clock
	lastVersion atomic.Int64 // that a transaction gave its rows
	self        int64        // tells this engine's hints from others'
	health      health
	commits     commits
	sources     sources

	view atomic.Pointer[view] // replaced under mu

	// Each signal wakes one of the goroutines that Run starts.
	wake    signal // loop: a row may be due, a worker free or a result waiting
	pile    signal // the loop that only records: results have piled up
	poke    signal // watch: poll the store now
	chores  signal // upkeep: this node's tasks, declarations or view have changed
	newView signal // takeOver: a node may have died

	mu       sync.Mutex // guards the rest
	node     Node       // ID is zero unless Run is under way
	active   bool       // Run has been called and has not returned
	started  bool       // and has applied its declarations
	stale    bool       // the stored Node differs from node
	lease    lease
	tasks    map[string]*task
	triggers map[string]Trigger
	lanes    lanes
	running  []*Attempt
	inTx     int // running attempts that hold a transaction
	workers  workers
	ended    []*Attempt // waiting to be recorded
	// unrecorded counts the attempts that have ended, until their results are in the store.
	unrecorded int
}

// Handle lets the project's other packages reach the engine of a Scheduler,
// which embeds one, without users seeing it.
type Handle struct{ e *Engine }

func (h Handle) engine() *Engine { return h.e }

// Handle returns e's Handle.
func (e *Engine) Handle() Handle { return Handle{e} }

// Of returns the engine of anything that embeds a Handle.
func Of(h interface{ engine() *Engine }) *Engine { return h.engine() }

// New returns an engine that has read the store's clock and zone.
func New(ctx context.Context, st store.Store, cfg Config) (*Engine, error) {
	e := &Engine{
		cfg: cfg, store: st, traits: st.Traits(), self: newID(),
		wake: newSignal(), pile: newSignal(), poke: newSignal(), chores: newSignal(), newView: newSignal(),
		tasks: map[string]*task{}, triggers: map[string]Trigger{},
	}
	e.clock.local, e.clock.origin = e.traits.Clock, time.Now()
	e.health.log = cfg.Logger
	e.sources.syncing = semaphore.NewWeighted(1)
	e.lastVersion.Store(newID())
	e.view.Store(&view{})
	if cfg.Zone != "" {
		if _, err := e.plans.Zone(cfg.Zone); err != nil {
			return nil, err
		}
	}
	if err := e.setClock(ctx); err != nil {
		return nil, fmt.Errorf("reading the store: %w", err)
	}
	if err := e.settleZone(ctx); err != nil {
		return nil, fmt.Errorf("reading the store's time zone: %w", err)
	}
	return e, nil
}

// Logger returns the logger that the engine was given.
func (e *Engine) Logger() *slog.Logger { return e.cfg.Logger }

// newID returns a positive number that leaves room to count up from.
func newID() int64 { return 1 + rand.Int64N(1<<62) }

// begin readies s for a transaction that has just begun.
func (e *Engine) begin(s *policy.Step) {
	s.Truncate(store.Extent{})
	s.Now, s.Version, s.Calendars = e.Now(), e.lastVersion.Add(1), e.view.Load().days
	if s.Now > e.clock.peak.Load() {
		e.clock.peak.Store(s.Now)
	}
}

// patience bounds a call to a database server, so that a stalled connection is given up.
func (e *Engine) patience(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	if e.traits.OneWriter {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, d)
}
