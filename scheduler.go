package belfry

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/memstore"
	"github.com/belfry/belfry/internal/store"
)

// Store is a database that holds jobs and their history. The sqlite, postgres
// and mysql packages open one. It is opaque, but for two methods:
//
//	DB() *sql.DB  // the pool that HandleTx tasks run on, for the application's own queries
//	Close() error // after Run has returned; a pool that was given to New stays open
type Store = store.Handle

// handle is how the project's other packages reach the engine.
type handle = engine.Handle

// Scheduler edits jobs and, while Run is under way, runs them. It is safe for
// concurrent use.
type Scheduler struct {
	handle
	Verbs
	cfg Config
	// overridden has the ids in Config.Schedules and Config.Exclude that a source has declared.
	overridden sync.Map
}

// New returns a scheduler. It runs nothing until Run is called.
func New(cfg Config) (*Scheduler, error) {
	ec, err := cfg.fill()
	if err != nil {
		return nil, fmt.Errorf("belfry.Config: %w", err)
	}
	var st store.Store
	if cfg.Store == nil {
		st = memstore.New(cfg.History.Runs)
	} else {
		st = store.Unwrap(cfg.Store)
	}
	s := &Scheduler{cfg: cfg}
	if cfg.OnRun != nil {
		ec.OnRun = func(r *store.Run) { cfg.OnRun(runInfo(r)) }
	}
	if cfg.OnError != nil {
		ec.OnError = func(r *store.Run, err error) { cfg.OnError(runInfo(r), err) }
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if s.e, err = engine.New(ctx, st, ec); err != nil {
		return nil, fmt.Errorf("belfry: %w", err)
	}
	s.handle, s.w = s.e.Handle(), s.e.Writer()
	// Declaring nothing is a declaration too: it stops the jobs that the last build had.
	return s, s.e.Declare(cfg.App, nil, false)
}

// Run makes this process a node, and runs jobs until ctx ends. It rides out
// database outages of any length.
//
// When ctx ends it claims no more, waits up to Config.Drain for runs to finish,
// cancels the rest and hands them back to the cluster. It returns nil unless
// a run ignored that, or could not be recorded.
func (s *Scheduler) Run(ctx context.Context) error {
	s.warnOfIdleOverrides()
	return s.e.Run(ctx)
}

// Ready returns nil while the scheduler is running and its store works, and
// otherwise the reason.
func (s *Scheduler) Ready() error { return s.e.Ready() }

// Zone returns the time zone of jobs that name none.
func (s *Scheduler) Zone() string { return s.e.Zone() }

// In returns the write verbs bound to the caller's transaction, on the store's
// database: their effects commit or roll back with it, and reach the nodes
// within half a second of the commit.
//
// The transaction may be a *sql.Tx, a pgx.Tx or the *gorm.DB of a GORM
// transaction. A verb that is refused leaves it usable; after a database error,
// roll it back.
func (s *Scheduler) In(tx any) Verbs { return Verbs{e: s.e, w: s.e.In(tx)} }
