package sqlstore

import (
	"context"
	"maps"
	"slices"

	"github.com/belfry/belfry/internal/store"
)

func (s *session) Rows(ctx context.Context, f store.RowFilter) ([]store.Row, error) {
	rest, args, err := s.filter(ctx, f)
	if err != nil {
		return nil, err
	}
	order := " ORDER BY id"
	if f.ByWake {
		order = " ORDER BY wake, id"
	} else if f.WakeBy != 0 && s.d.Arrays {
		order += " || ''" // PostgreSQL has no hints, and would walk every row in the order of the ids
	}
	return s.selectRows(ctx, nil, rest+order+limit(f.Limit), args...)
}

// Count implements store.Store.
func (s *Store) Count(ctx context.Context, f store.RowFilter) (n int, _ error) {
	rest, args, err := s.filter(ctx, f)
	if err == nil {
		err = s.query(ctx, func(sc Scanner) error { return sc.Scan(&n) }, "SELECT COUNT(*) FROM (SELECT 1 AS one FROM belfry_jobs"+rest+limit(f.Limit)+") t", args...)
	}
	return n, err
}

// filter returns the part of a query that follows the table's name.
func (s *session) filter(ctx context.Context, f store.RowFilter) (string, []any, error) {
	var (
		w     where
		index string
	)
	if f.WakeBy != 0 {
		index = s.d.ByLane
	}
	if f.WakeBy != 0 && f.Lane == "" {
		// Naming the lanes lets the index skip every row that wakes later.
		p, err := s.Poll(ctx)
		if err != nil {
			return "", nil, err
		}
		match, args := in(s.d, "lane", slices.AppendSeq([]string{""}, maps.Keys(p.Lanes)))
		w.add(true, match, args...)
	}
	w.add(f.ID != "", "id = ?", f.ID)
	w.add(f.After != "", "id > ?", f.After)
	w.add(f.Below != "", "id < ?", f.Below)
	w.add(f.Contains != "", s.d.Contains, f.Contains)
	w.add(f.Lane != "", "lane = ?", f.Lane)
	w.add(f.LaneFrom != "", "lane >= ? AND lane < ?", f.LaneFrom, f.LaneBelow)
	w.add(f.AnyMark != 0, "mark > 0 AND (mark & ?) <> 0", f.AnyMark)
	w.add(f.NoMark != 0, "(mark & ?) = 0", f.NoMark)
	w.add(f.WakeBy != 0, "wake <= ?", f.WakeBy)
	w.add(f.Owned, "owner <> 0")
	w.add(f.Unowned, "owner = 0")
	if len(f.NotOwners) > 0 {
		match, args := in(s.d, "owner", f.NotOwners)
		w.add(true, "NOT ("+match+")", args...)
	}
	return index + w.String(), w.args, nil
}
