package sqlstore

import (
	"context"
	"maps"
	"slices"

	"github.com/belfry/belfry/internal/store"
)

// dense is how many rows of some lanes make it quicker to find a page of them by
// walking the ids than by sorting them all. Planners guess this badly.
const dense = 10_000

func (s *session) Rows(ctx context.Context, f store.RowFilter) ([]store.Row, error) {
	w, err := s.filter(ctx, f)
	if err != nil {
		return nil, err
	}
	index, order := "", " ORDER BY id"
	switch {
	case f.ByWake:
		index, order = s.d.ByLane, " ORDER BY wake, id"
	case f.WakeBy != 0 || (f.Lane != "" || f.LaneFrom != "") && f.AnyMark == 0:
		var n int
		if f.Limit > 0 && !f.Owned && f.Contains == "" {
			n, err = s.count(ctx, w, dense)
		}
		index = s.d.InOrder
		if n < dense {
			index = s.d.ByLane
			if s.d.Arrays {
				order += " || ''" // PostgreSQL has no hints, but cannot walk the ids for this
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return s.selectRows(ctx, nil, index+w.String()+order+limit(f.Limit), w.args...)
}

// Count implements store.Store.
func (s *Store) Count(ctx context.Context, f store.RowFilter) (int, error) {
	w, err := s.filter(ctx, f)
	if err != nil {
		return 0, err
	}
	return s.count(ctx, w, f.Limit)
}

// count needs a condition on the lane.
func (s *session) count(ctx context.Context, w where, most int) (int, error) {
	n, err := s.number(ctx, "SELECT COUNT(*) FROM (SELECT 1 AS one FROM belfry_jobs"+s.d.ByLane+w.String()+limit(most)+") t", w.args...)
	return int(n), err
}

func (s *session) filter(ctx context.Context, f store.RowFilter) (w where, _ error) {
	if f.WakeBy != 0 && f.Lane == "" {
		// Naming the lanes lets the index skip every row that wakes later.
		p, err := s.Poll(ctx)
		if err != nil {
			return w, err
		}
		match, args := s.d.in("lane", slices.AppendSeq([]string{""}, maps.Keys(p.Lanes)))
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
		match, args := s.d.in("owner", f.NotOwners)
		w.add(true, "NOT ("+match+")", args...)
	}
	return w, nil
}
