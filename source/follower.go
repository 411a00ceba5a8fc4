package source

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/calendar"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/secret"
	"github.com/belfry/belfry/tasks"
)

const (
	// firstScanWait bounds how long a table that does not answer holds up the start.
	firstScanWait = 5 * time.Second
	storeRetry    = 2 * time.Second
)

// Follower keeps a scheduler in line with a jobs file: its jobs, its calendars and its tables.
type Follower struct {
	// DB is for the tables that name no db.
	DB *sql.DB
	// Open connects to a table's db. The follower closes the pool. Without it, such a table is an error.
	Open func(f *File, db string) (*sql.DB, error)
	// OnLoad is given each good version, just before its jobs are declared.
	OnLoad func(*File)
}

// Start puts f into effect; call it before Scheduler.Run. Until ctx ends or stop
// is called, it then reloads the file within a second of any change to it or to a
// file that it names. A version with a fault is logged, and changes nothing.
func (fo Follower) Start(ctx context.Context, s *belfry.Scheduler, f *File) (stop func(), _ error) {
	ctx, cancel := context.WithCancel(ctx)
	w := &watch{Follower: fo, s: s, stopTables: func() {}}
	if err := w.load(ctx, f); err != nil {
		cancel()
		return nil, err
	}
	var wg sync.WaitGroup
	wg.Go(func() {
		w.follow(ctx, f.Path, f.stamps)
		w.stopTables()
	})
	return func() { cancel(); wg.Wait() }, nil
}

// watch is a Follower at work.
type watch struct {
	Follower
	s          *belfry.Scheduler
	sources    []string
	stopTables func()
}

// errStore marks a failure that trying again may cure.
var errStore = errors.New("the store failed")

func (w *watch) follow(ctx context.Context, path string, seen stamps) {
	log := engine.Of(w.s).Logger()
	for settled := seen.awaitChange(ctx); settled != nil; settled = seen.awaitChange(ctx) {
		f, err := readFile(path)
		if seen = settled; !settled.renewed().equal(settled) {
			continue // it was written to meanwhile
		}
		if seen = f.stamps; err == nil {
			err = w.load(ctx, f)
		}
		if err != nil && ctx.Err() == nil {
			log.Error("the jobs file was not reloaded; the running jobs are unchanged", "error", err)
		}
		for errors.Is(err, errStore) && sleep(ctx, storeRetry) && seen.renewed().equal(seen) {
			err = w.load(ctx, f)
		}
		if err == nil {
			log.Info("reloaded the jobs file", "path", path, "jobs", len(f.Jobs))
		}
	}
}

// load does all that can fail before it touches the jobs.
func (w *watch) load(ctx context.Context, f *File) error {
	for _, job := range f.Jobs {
		if err := w.s.Check(job); err != nil { // s may know tasks that ReadFile did not
			return fmt.Errorf("%s: %w", f.Path, err)
		}
	}
	tables, closePools, err := w.connect(f)
	if err == nil {
		err = w.putCalendars(belfry.WithActor(ctx, f.sourceName()), f.Calendars)
	}
	if err != nil {
		closePools()
		return err
	}
	if w.stopTables(); w.OnLoad != nil {
		w.OnLoad(f)
	}
	w.declare(ctx, belfry.Source{Name: f.sourceName(), Jobs: f.Jobs, Homebound: needsTrust})
	stopScans := w.startTables(ctx, tables)
	for _, name := range w.sources {
		if !slices.Contains(f.Sources(), name) {
			w.declare(ctx, belfry.Source{Name: name})
		}
	}
	w.sources, w.stopTables = f.Sources(), func() { stopScans(); closePools() }
	return nil
}

// needsTrust reports whether a node may refuse a job that it has not read itself.
func needsTrust(job belfry.Job) bool {
	return job.Task == tasks.Exec || secret.Mentioned(string(job.Args))
}

// declare can fail only for want of the store, and the scheduler keeps trying.
func (w *watch) declare(ctx context.Context, src belfry.Source) {
	if err := w.s.DeclareSource(ctx, src); err != nil && ctx.Err() == nil {
		engine.Of(w.s).Logger().Warn("the jobs are not stored yet", "source", src.Name, "error", err)
	}
}

func (w *watch) connect(f *File) (tables []Table, closePools func(), err error) {
	var pools []*sql.DB
	for _, t := range f.Tables {
		switch {
		case t.Off:
		case t.Database != "" && w.Open != nil:
			if t.DB, err = w.Open(f, t.Database); err == nil {
				pools = append(pools, t.DB)
			}
		case t.Database == "" && w.DB != nil:
			t.DB = w.DB
		default:
			err = errors.New("it has no database; set Follower.DB or Follower.Open")
		}
		if err != nil {
			err = fmt.Errorf("%s: %s: %w", f.Path, t.sourceName(), err)
			break
		}
		tables = append(tables, t.Table)
	}
	return tables, func() {
		for _, db := range pools {
			_ = db.Close()
		}
	}, err
}

func (w *watch) putCalendars(ctx context.Context, calendars []calendar.Calendar) error {
	if len(calendars) == 0 {
		return nil
	}
	stored, err := w.s.Calendars(ctx)
	for _, c := range calendars {
		if err == nil && !slices.ContainsFunc(stored, func(have calendar.Calendar) bool { return reflect.DeepEqual(have, c) }) {
			err = w.s.PutCalendar(ctx, c)
		}
	}
	if _, refused := errors.AsType[*belfry.FieldError](err); err != nil && !refused {
		return fmt.Errorf("%w: %w", errStore, err)
	}
	return err
}

// startTables returns once each table has been scanned, so that no job starts from a row as it was before.
func (w *watch) startTables(ctx context.Context, tables []Table) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	first, stopWaiting := context.WithTimeout(ctx, firstScanWait)
	defer stopWaiting()
	var wg sync.WaitGroup
	scanned := make(chan struct{}, len(tables))
	for _, t := range tables {
		wg.Go(func() {
			sc := &scanner{Table: t, s: w.s}
			sc.try(ctx)
			scanned <- struct{}{}
			sc.follow(ctx)
		})
	}
	for range tables {
		select {
		case <-scanned:
		case <-first.Done():
		}
	}
	return func() { cancel(); wg.Wait() }
}
