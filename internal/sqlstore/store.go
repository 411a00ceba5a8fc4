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

// Options says how to reach a database.
type Options struct {
	// DB is the application's pool. Tasks' transactions run on it.
	DB *sql.DB
	// Own, if set, is a pool of the store's own on a database with one writer.
	Own *sql.DB
	// Close lists the pools to close with the store.
	Close []*sql.DB
}

// Store implements store.Store.
type Store struct {
	session // reads from the pool
	opts    Options
	pool    *sql.DB
	traits  store.Traits

	// The kept connection is the one writer of a database that has one, and
	// otherwise renews leases, so that those never queue.
	gate   gate
	kept   *prepared
	closed bool

	hints   hints
	pruning pruning

	mu      sync.Mutex
	orphans []int64 // tags of tasks' transactions that lost their connections
}

// minPool is a kept connection, one for the scheduler's own transactions, and one for a task's.
const minPool = 3

// Open migrates a database and returns its store. On failure it closes opts.Close.
func Open(ctx context.Context, d *Dialect, opts Options) (_ *store.Handle, err error) {
	s := &Store{opts: opts, pool: opts.DB, gate: make(gate, 1), traits: store.Traits{WorkLimit: 16}}
	defer func() {
		if err != nil {
			_ = s.Close()
		}
	}()
	switch size := opts.DB.Stats().MaxOpenConnections; {
	case opts.Own != nil:
		s.pool, s.traits = opts.Own, store.Traits{Clock: time.Now, OneWriter: true, WorkLimit: 1}
	case size > 0 && size < minPool:
		return nil, fmt.Errorf("the pool allows %d connections and Belfry needs %d: one for its lease, one to claim and record runs, and one for the rest; raise SetMaxOpenConns, or a pgxpool's MaxConns", size, minPool)
	case size > 0:
		s.traits.WorkLimit = max(1, (size-2)*3/4)
	}
	s.d, s.conn = d, d.wrap(plain{s.pool}, Reading)
	if !s.traits.OneWriter {
		s.conn = bounded{s.conn}
	}
	if err := s.migrate(ctx); err != nil {
		return nil, err
	}
	if err := s.withKept(ctx, func(Conn) error { return nil }); err != nil {
		return nil, err
	}
	return store.Wrap(s, opts.DB), nil
}

// Traits implements store.Store.
func (s *Store) Traits() store.Traits { return s.traits }

// Close implements store.Store.
func (s *Store) Close() (err error) {
	s.hints.sending.Wait()
	s.gate <- struct{}{}
	defer s.gate.leave()
	s.closed = true
	if s.kept != nil {
		s.kept.forget()
		err, s.kept = s.kept.conn.Close(), nil
	}
	for _, db := range s.opts.Close {
		err = errors.Join(err, db.Close())
	}
	return err
}

// withKept calls fn with the kept connection. If a server fails it, it is replaced and fn called once more.
func (s *Store) withKept(ctx context.Context, fn func(Conn) error) (err error) {
	if err := s.gate.enter(ctx); err != nil {
		return err
	}
	defer s.gate.leave()
	if s.closed {
		return errClosed
	}
	for try := 0; try < 2 && ctx.Err() == nil; try++ {
		if s.kept == nil {
			conn, err := s.pool.Conn(ctx)
			if err != nil {
				return err
			}
			if err := execAll(ctx, plain{conn}, s.d.Connect); err != nil {
				discard(conn)
				return err
			}
			s.kept = &prepared{conn: conn, statements: map[string]*sql.Stmt{}}
		}
		if s.traits.OneWriter {
			return fn(s.kept)
		}
		if err = fn(s.d.wrap(plain{s.kept.conn}, Reading)); err == nil {
			return nil
		}
		discard(s.kept.conn)
		s.kept = nil
	}
	return errors.Join(err, ctx.Err())
}
