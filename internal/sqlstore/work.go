package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/belfry/belfry/internal/store"
)

const (
	tidyWithin = 5 * time.Second
	// silence is how long a server gets for the store's own statements around a task.
	silence = time.Minute
	// Other processes can only poll for the one write lock. After long work it is
	// left free for a breather, or they might never get to renew their leases.
	longWork = 250 * time.Millisecond
	breather = 10 * time.Millisecond
)

// Work implements store.Store.
func (s *Store) Work(ctx context.Context, w store.Work) error {
	conn, err := s.opts.DB.Conn(ctx)
	if err != nil {
		return fmt.Errorf("%w: %w", store.ErrNotBegun, err)
	}
	defer conn.Close()
	if s.traits.OneWriter {
		return s.workAlone(ctx, conn, w)
	}

	guarded, err := s.work(ctx, conn, w)
	tidy, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyWithin)
	defer cancel()
	var lost error
	if guarded {
		lost = execAll(tidy, plain{conn}, s.d.End)
	}
	switch {
	case lost != nil:
	case s.d.Untag != "":
		_, lost = conn.ExecContext(tidy, s.d.Untag, w.Tag)
	case err != nil:
		lost = conn.PingContext(tidy)
	}
	if lost == nil {
		return err
	}
	discard(conn)
	if err == nil || errors.Is(err, store.ErrNotBegun) {
		return err
	}
	// The server may not know that the connection is gone, and keep its locks.
	s.mu.Lock()
	defer s.mu.Unlock()
	s.orphans = append(s.orphans, w.Tag)
	return fmt.Errorf("%w: %w", store.ErrBroken, err)
}

// workAlone is Work on a database with one writer.
func (s *Store) workAlone(ctx context.Context, conn *sql.Conn, w store.Work) error {
	if err := s.gate.enter(ctx); err != nil {
		return fmt.Errorf("%w: %w", store.ErrNotBegun, err)
	}
	// The transaction rolls back when ctx ends, even if the task hangs on.
	leave := sync.OnceFunc(s.gate.leave)
	defer context.AfterFunc(ctx, leave)()
	defer func(began time.Time) {
		if time.Since(began) < longWork {
			leave()
		} else {
			time.AfterFunc(breather, leave)
		}
	}(time.Now())
	_, err := s.work(ctx, conn, w)
	return err
}

// work reports whether it got as far as Dialect.Guard.
func (s *Store) work(ctx context.Context, conn *sql.Conn, w store.Work) (guarded bool, err error) {
	var opts sql.TxOptions
	if !s.traits.OneWriter {
		opts.Isolation = sql.LevelReadCommitted
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watchdog := time.AfterFunc(silence, cancel)
	defer watchdog.Stop()
	var tx *sql.Tx
	begin := func() (err error) {
		if tx, err = conn.BeginTx(ctx, &opts); err != nil {
			return err
		}
		if _, err = (&session{d: s.d, conn: s.d.wrap(plain{tx}, Writing)}).exec(ctx, s.d.Tag, w.Tag); err != nil {
			_ = tx.Rollback()
		}
		return err
	}
	if err := s.await(ctx, begin); err != nil {
		return false, fmt.Errorf("%w: %w", store.ErrNotBegun, err)
	}
	defer func() { _ = tx.Rollback() }()
	watchdog.Stop()
	err = s.intact(ctx, tx, w.Task)
	if watchdog.Reset(silence); err != nil {
		return false, err
	}
	if s.d.Guard != "" {
		if _, err := tx.ExecContext(ctx, s.d.Guard); err != nil {
			return false, unfinished(err)
		}
	}
	if err = w.Done(ctx, &session{d: s.d, conn: s.d.wrap(plain{tx}, Writing)}); err == nil {
		err = tx.Commit()
	}
	if err != nil && s.d.Conflict(err) {
		return true, fmt.Errorf("%w: %w", store.ErrBroken, err) // no fault of the task's
	}
	return true, unfinished(err)
}

// intact runs a task, and fails if its transaction has ended meanwhile: a savepoint does not outlive that.
func (s *Store) intact(ctx context.Context, tx *sql.Tx, task func(*sql.Tx) error) error {
	if !s.d.Unwinds {
		return task(tx)
	}
	mark := func(statement string) error {
		ctx, cancel := context.WithTimeout(ctx, silence)
		defer cancel()
		_, err := tx.ExecContext(ctx, statement)
		return err
	}
	if err := mark("SAVEPOINT belfry_task"); err != nil {
		return fmt.Errorf("%w: %w", store.ErrNotBegun, err)
	}
	if err := task(tx); err != nil {
		return err
	}
	if err := mark("RELEASE SAVEPOINT belfry_task"); err != nil {
		return fmt.Errorf("%w: %w", sql.ErrTxDone, err)
	}
	return nil
}

func unfinished(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("committing the task's transaction: %w", err)
}

// Evict implements store.Store.
func (s *Store) Evict(ctx context.Context, tags []int64) error {
	if s.d.Evict == nil || len(tags) == 0 {
		return nil
	}
	return s.withKept(ctx, func(c Conn) error { return s.d.Evict(ctx, c, tags) })
}

// evictOrphans is best effort, and called once the server is known to be reachable.
func (s *Store) evictOrphans(ctx context.Context) {
	s.mu.Lock()
	tags := s.orphans
	s.orphans = nil
	s.mu.Unlock()
	_ = s.Evict(ctx, tags)
}
