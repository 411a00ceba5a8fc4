package sqlstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/belfry/belfry/internal/store"
)

type row = store.Row

func rowID(r *row) string { return r.ID }

var jobs = table[row]{"belfry_jobs", []column[row]{
	{name: "id", text: rowID},
	{name: "spec", text: func(r *row) string { return r.Spec }},
	{name: "args", text: func(r *row) string { return r.Args }},
	{name: "lane", text: func(r *row) string { return r.Lane }},
	{name: "state", text: func(r *row) string { return r.State }},
	{name: "wake", integer: func(r *row) int64 { return r.Wake }},
	{name: "owner", integer: func(r *row) int64 { return r.Owner }},
	{name: "started", integer: func(r *row) int64 { return r.Started }},
	{name: "version", integer: func(r *row) int64 { return r.Version }},
	{name: "mark", integer: func(r *row) int64 { return r.Mark }},
	{name: "born", integer: func(r *row) int64 { return r.Born }},
	{name: "due", integer: func(r *row) int64 { return r.Due }},
}}

func (s *session) ref() string { return cmp.Or(s.d.Ref, "0") }

// selectRows appends to rows what the rest of a query, after the table's name, selects.
func (s *session) selectRows(ctx context.Context, rows []row, rest string, args ...any) ([]row, error) {
	var r row
	dest := []any{&r.ID, &r.Spec, &r.Args, &r.Lane, &r.State, &r.Wake, &r.Owner, &r.Started, &r.Version, &r.Mark, &r.Born, &r.Due, &r.Ref}
	err := s.query(ctx, func(sc Scanner) error {
		err := sc.Scan(dest...)
		rows = append(rows, r)
		return err
	}, "SELECT id, spec, args, lane, state, wake, owner, started, version, mark, born, due, "+s.ref()+" FROM belfry_jobs"+rest, args...)
	return rows, err
}

func (s *session) Create(ctx context.Context, rows []row) (existing []row, _ error) {
	const many = 50
	if s.own && s.d.Duplicate != nil && len(rows) >= many {
		return s.createMany(ctx, rows)
	}
	for len(rows) > 0 {
		n, err := jobs.insert(ctx, s, rows, s.d.Keep)
		if err != nil || n == int64(len(rows)) {
			return existing, err
		}
		found, err := s.Lock(ctx, pluck(rows, rowID))
		if err != nil {
			return nil, err
		}
		for _, r := range found {
			if r.Version != rows[0].Version {
				existing = append(existing, r)
			}
		}
		// A row that was in the way may have been deleted since.
		rows = without(rows, found)
	}
	return existing, nil
}

// createMany looks before it inserts, which is quicker than inserting with care.
func (s *session) createMany(ctx context.Context, rows []row) ([]row, error) {
	existing, err := s.Lock(ctx, pluck(rows, rowID))
	if err != nil {
		return nil, err
	}
	if _, err = jobs.insert(ctx, s, without(rows, existing), ""); err != nil && s.d.Duplicate(err) {
		err = fmt.Errorf("%w: %w", store.ErrConflict, err)
	}
	return existing, err
}

func without(rows, drop []row) []row {
	if len(drop) == 0 {
		return rows
	}
	ids := make(map[string]bool, len(drop))
	for i := range drop {
		ids[drop[i].ID] = true
	}
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return ids[r.ID] })
}

func (s *session) Lock(ctx context.Context, ids []string) (rows []row, err error) {
	for chunk := range s.d.chunks(ids, nil) {
		match, args := s.d.in("id", chunk)
		if rows, err = s.selectRows(ctx, rows, s.d.ByID+" WHERE "+match+" ORDER BY id"+s.d.ForUpdate, args...); err != nil {
			break
		}
	}
	return rows, err
}

func (s *session) LockRange(ctx context.Context, after, below string) ([]row, error) {
	return s.selectRows(ctx, nil, s.d.ByID+" WHERE id > ? AND id < ? ORDER BY id"+s.d.ForUpdate, after, below)
}

func (s *session) Hold(ctx context.Context, rows []row) ([]store.Held, error) {
	// Nearly always a row is as it was claimed, so its version is all there is to read.
	locked, err := s.versions(ctx, pluck(rows, rowID), s.d.SkipLocked)
	if err != nil {
		return nil, err
	}
	held := make([]store.Held, len(rows))
	var changed, missing []string
	for i := range rows {
		r := &rows[i]
		switch now, ok := locked[r.ID]; {
		case !ok:
			missing = append(missing, r.ID)
		case now.version != r.Version:
			changed = append(changed, r.ID)
		default:
			held[i], r.Ref = store.Locked, now.ref
		}
	}
	if changed == nil && missing == nil {
		return held, nil
	}
	busy, err := s.versions(ctx, missing, "")
	if err != nil {
		return nil, err
	}
	fresh, err := s.Lock(ctx, changed)
	byID := make(map[string]*row, len(fresh))
	for i := range fresh {
		byID[fresh[i].ID] = &fresh[i]
	}
	for i := range rows {
		if _, ok := busy[rows[i].ID]; ok {
			held[i] = store.Busy
		} else if r := byID[rows[i].ID]; r != nil {
			held[i], rows[i] = store.Locked, *r
		}
	}
	return held, err
}

type stamp struct{ version, ref int64 }

// versions reads how each of ids that exists stands. Lock ends the query.
func (s *session) versions(ctx context.Context, ids []string, lock string) (map[string]stamp, error) {
	found := make(map[string]stamp, len(ids))
	var (
		id string
		st stamp
	)
	dest := []any{&id, &st.version, &st.ref}
	for chunk := range s.d.chunks(ids, nil) {
		match, args := s.d.in("id", chunk)
		err := s.query(ctx, func(sc Scanner) error {
			err := sc.Scan(dest...)
			found[id] = st
			return err
		}, "SELECT id, version, "+s.ref()+" FROM belfry_jobs"+s.d.ByID+" WHERE "+match+lock, args...)
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}
