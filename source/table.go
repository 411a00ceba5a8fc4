package source

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/engine"
)

const (
	defaultTable = "manage_ip_schedule_task"
	defaultScan  = 5 * time.Second
	minScan      = 10 * time.Millisecond
	scanTimeout  = 30 * time.Second
)

// tableName matches a name with an optional schema, each plain or quoted.
var tableName = regexp.MustCompile("^(([\\pL_][\\pL\\pN_$]*|\"[^\"]+\"|`[^`]+`)(\\.|$)){1,3}$")

// Table declares a job for each row of a table or query. It only reads.
//
// Rows come in one of two layouts, told apart by their columns. One names its
// columns as a job's fields are named in JSON: id, task, schedule, args and so on.
// The other is the table that Quartz programs commonly keep:
//
//	task_code       the job's id
//	task_name       its description
//	task_conf       a Quartz cron
//	task_class      its task; a class that ends in DefaultScanJob makes no job
//	task_server_ip  where it runs: empty is any one node, 127.0.0.1 is every node
//	status          1 is on, 0 is paused
//
// A bad row harms no other. Its job keeps its last good definition and shows the
// cause as its problem.
type Table struct {
	DB *sql.DB
	// Table is the table or view to read; the default is manage_ip_schedule_task.
	Table string
	// Query is a SELECT to run instead.
	Query string
	// Name tells this source from others in the store, and must be the same on all
	// nodes. The default is the table's name, or "query".
	Name string
	// Scan is the wait between two readings; zero means 5 seconds.
	Scan time.Duration
	// Classes gives, by a row's class or task, the job to start from: its Task, its
	// Args and any field that the row leaves empty. Without an entry, the class is
	// the task's name.
	Classes map[string]belfry.Job
	// Zone and Overwrite apply to the jobs that do not set their own.
	Zone      string
	Overwrite belfry.Overwrite
	// Off leaves the table unread, and stops the jobs that it declared.
	Off bool
}

// Load reads the table once and declares its jobs. If it cannot be read, nothing changes.
func (t Table) Load(ctx context.Context, s *belfry.Scheduler) error {
	if err := t.check(); err != nil {
		return err
	}
	return (&scanner{Table: t, s: s}).scan(ctx)
}

// Watch reads the table at once and then after every Scan, until ctx ends. Its
// only errors are for t's own fields: when the table cannot be read it logs that
// once, leaves the jobs as they are and keeps trying.
func (t Table) Watch(ctx context.Context, s *belfry.Scheduler) error {
	if err := t.check(); err != nil {
		return err
	}
	sc := &scanner{Table: t, s: s}
	sc.try(ctx)
	sc.follow(ctx)
	return nil
}

func (t Table) check() error {
	if t.DB == nil && !t.Off {
		return errors.New("source.Table: DB is required")
	}
	return t.checkSettings()
}

func (t Table) checkSettings() error {
	switch {
	case t.Table != "" && t.Query != "":
		return &belfry.FieldError{Field: "query", Err: errors.New("give a table or a query, not both")}
	case t.Table != "" && !tableName.MatchString(t.Table):
		return &belfry.FieldError{Field: "table", Err: fmt.Errorf("%.60q is not a table's name; give a SELECT as the query", t.Table)}
	case t.Scan != 0 && t.Scan < minScan:
		return &belfry.FieldError{Field: "scan", Err: fmt.Errorf("%v is under the least, %v", t.Scan, minScan)}
	}
	return nil
}

func (t Table) sourceName() string {
	if t.Query != "" {
		return "table:" + cmp.Or(t.Name, "query")
	}
	return "table:" + cmp.Or(t.Name, t.Table, defaultTable)
}

// scanner is a Table and what it last saw.
type scanner struct {
	Table
	s *belfry.Scheduler

	declared *grid
	problems map[string]string
	failing  bool
}

func (sc *scanner) follow(ctx context.Context) {
	for sleep(ctx, cmp.Or(sc.Scan, defaultScan)) {
		sc.try(ctx)
	}
}

// try scans, and logs only the start and the end of a spell of failures.
func (sc *scanner) try(ctx context.Context) {
	err, log := sc.scan(ctx), engine.Of(sc.s).Logger()
	switch {
	case ctx.Err() != nil:
	case err != nil && !sc.failing:
		log.Error("cannot scan the table; its jobs stay as they are", "error", err)
	case err == nil && sc.failing:
		log.Info("the table can be scanned again", "source", sc.sourceName())
	}
	sc.failing = err != nil
}

func (sc *scanner) scan(ctx context.Context) error {
	if err := sc.declare(ctx); err != nil {
		return fmt.Errorf("%s: %w", sc.sourceName(), err)
	}
	return nil
}

func (sc *scanner) declare(ctx context.Context) error {
	if sc.Off {
		return sc.s.DeclareSource(ctx, belfry.Source{Name: sc.sourceName()})
	}
	g, err := readGrid(ctx, sc.DB, cmp.Or(sc.Query, "SELECT * FROM "+cmp.Or(sc.Table.Table, defaultTable)))
	if err != nil || g.equal(sc.declared) {
		return err
	}
	src, err := sc.source(g, sc.s.Check)
	if err != nil {
		return err
	}
	sc.logProblems(src.Problems)
	sc.declared = nil
	if err = sc.s.DeclareSource(ctx, src); err == nil {
		sc.declared = g
	}
	return err
}

// logProblems writes one line for all the rows that have newly gone bad.
func (sc *scanner) logProblems(problems map[string]string) {
	count, first := 0, ""
	for id, problem := range problems {
		if sc.problems[id] != problem {
			count, first = count+1, min(cmp.Or(first, id), id)
		}
	}
	if sc.problems = problems; count > 0 {
		engine.Of(sc.s).Logger().Warn("the table has bad rows", "source", sc.sourceName(), "jobs", count, "first", first, "problem", problems[first])
	}
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
