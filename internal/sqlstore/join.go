package sqlstore

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/store"
)

// Join implements store.Store.
func (s *Store) Join(tx any) (store.Tx, error) {
	c, ok := s.adopt(tx)
	if !ok {
		return nil, fmt.Errorf("cannot write through a %T; In needs a transaction that has begun: a *sql.Tx, a pgx.Tx, or the *gorm.DB inside Transaction", tx)
	}
	joined := &session{d: s.d, conn: s.d.wrap(c, Writing)}
	if s.traits.OneWriter {
		return joined, nil
	}
	return guest{joined, s}, nil
}

// adopt finds the transaction in what a caller gave to In.
func (s *Store) adopt(tx any) (Conn, bool) {
	v := reflect.ValueOf(tx)
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, false
	}
	if q, ok := tx.(interface {
		querier
		Commit() error
	}); ok {
		return plain{q}, true
	}
	if s.d.Adopt != nil {
		if c, ok := s.d.Adopt(tx); ok {
			return c, true
		}
	}
	// GORM keeps its transaction in db.Statement.ConnPool.
	for _, name := range []string{"Statement", "ConnPool"} {
		if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
			return nil, false
		}
		if v = v.FieldByName(name); !v.IsValid() {
			return nil, false
		}
	}
	return s.adopt(v.Interface())
}

// guest is a caller's transaction, which may read from an old snapshot.
type guest struct {
	*session
	host *Store
}

// Lock leaves out ids that exist neither in the transaction's snapshot nor now.
func (g guest) Lock(ctx context.Context, ids []string) ([]store.Row, error) {
	if !g.d.GapLocks {
		return g.session.Lock(ctx, ids)
	}
	known, err := g.versions(ctx, ids, "")
	if err == nil && len(known) < len(ids) {
		err = g.outside(ctx, func(ctx context.Context, s *session) error {
			newer, err := s.versions(ctx, ids, "")
			maps.Copy(known, newer)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return g.session.Lock(ctx, slices.Sorted(maps.Keys(known)))
}

// Started reads outside the transaction, to see every run that has ended.
func (g guest) Started(ctx context.Context, probes []store.Probe) (started []bool, err error) {
	err = g.outside(ctx, func(ctx context.Context, s *session) (err error) {
		started, err = s.Started(ctx, probes)
		return err
	})
	return started, err
}

// outside reads on the kept connection, as callers may hold all the others. A
// caller who gives up must not take it down, for the lease depends on it.
func (g guest) outside(ctx context.Context, fn func(context.Context, *session) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	return g.host.withKept(ctx, func(c Conn) error { return fn(ctx, &session{d: g.d, conn: c}) })
}
