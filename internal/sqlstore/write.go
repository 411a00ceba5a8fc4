package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/belfry/belfry/internal/store"
)

// Write implements store.Store.
func (s *Store) Write(ctx context.Context, fn func(store.Tx) error) error {
	return s.write(ctx, s.d.Begin, func(tx *session) error { return fn(tx) })
}

// write is Write with the statements that begin the transaction.
func (s *Store) write(ctx context.Context, begin []string, fn func(*session) error) error {
	if s.traits.OneWriter {
		return s.classify(s.writeAlone(ctx, begin, fn))
	}
	// After a restart of the server, the pool is full of dead connections.
	const maxTries = 30
	for try := 1; ; try++ {
		conn, err := s.pool.Conn(ctx)
		if err != nil {
			return err
		}
		if begun, err := s.writeOn(ctx, conn, begin, fn); begun || try == maxTries {
			return err
		}
	}
}

// writeAlone is write on a database with one writer.
func (s *Store) writeAlone(ctx context.Context, begin []string, fn func(*session) error) error {
	return s.withKept(ctx, func(c Conn) error {
		if err := s.await(ctx, func() error { return execAll(ctx, c, begin) }); err != nil {
			return err
		}
		_, err := s.transact(ctx, c, fn)
		return err
	})
}

// writeOn is write on one connection to a server, which it gives back. It reports
// whether the transaction began.
func (s *Store) writeOn(ctx context.Context, conn *sql.Conn, begin []string, fn func(*session) error) (begun bool, err error) {
	clean := false
	use := func(c Conn) {
		if err = execAll(ctx, c, begin); err == nil {
			begun = true
			clean, err = s.transact(ctx, c, fn)
		}
	}
	if s.d.Native == nil {
		use(plain{conn})
	} else if rawErr := conn.Raw(func(dc any) error { use(s.d.Native(dc)); return nil }); rawErr != nil {
		err = rawErr
	}
	// A session that refuses writes may be on a server that is no longer the primary.
	if err = s.classify(err); !clean || err != nil && !errors.Is(err, store.ErrConflict) {
		discard(conn)
	}
	_ = conn.Close()
	return begun, err
}

// await repeats an attempt to take a database's one write lock. SQLite's own
// waiting sleeps so long that a busy process can starve the others.
func (s *Store) await(ctx context.Context, lock func() error) error {
	for try := 0; ; try++ {
		err := lock()
		if err == nil || !s.d.Conflict(err) || try == 2000 {
			return err
		}
		time.Sleep(200 * time.Microsecond)
		if ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
	}
}

// transact runs fn in the transaction that c has begun, ends it, and reports whether c is fit for reuse.
func (s *Store) transact(ctx context.Context, c Conn, fn func(*session) error) (clean bool, err error) {
	if err = fn(&session{d: s.d, conn: s.d.wrap(c, Writing), own: true}); err == nil {
		if err = ctx.Err(); err == nil {
			if _, err = c.Exec(ctx, "COMMIT"); err == nil {
				return execAll(ctx, c, s.d.End) == nil, nil
			}
			if !s.d.Conflict(err) {
				err = fmt.Errorf("%w: %w", store.ErrInDoubt, err)
			}
		}
	}
	return execAll(ctx, c, append([]string{"ROLLBACK"}, s.d.End...)) == nil, err
}

// classify marks a conflict as one, and adds the dialect's advice to any other error.
func (s *Store) classify(err error) error {
	if err != nil && s.d.Conflict(err) {
		return fmt.Errorf("%w: %w", store.ErrConflict, err)
	}
	if err != nil && s.d.Advice != nil {
		return fmt.Errorf("%w%s", err, s.d.Advice(err))
	}
	return err
}
