package sqlstore

import (
	"cmp"
	"context"
	"slices"

	"github.com/belfry/belfry/internal/store"
)

// maxPage bounds how many rows dueByID looks at in one query.
const maxPage = 4096

// unowned is the part of a query that walks a lane from a cursor.
func (s *session) unowned(scan store.Scan) (string, []any) {
	from, args := s.d.From(scan.From.Wake, scan.From.ID)
	return s.d.ByLane + " WHERE lane = ? AND " + from + " AND wake <= ? AND owner = 0 ORDER BY wake, id",
		append(append([]any{scan.Lane}, args...), scan.Until)
}

func (s *session) Due(ctx context.Context, scan store.Scan, rows []row) ([]row, error) {
	if s.d.GapLocks && scan.Shared {
		return s.dueByID(ctx, scan, rows)
	}
	rest, args := s.unowned(scan)
	return s.selectRows(ctx, rows, rest+" LIMIT ?"+s.d.SkipLocked, append(args, scan.Limit)...)
}

// dueByID finds rows first and then locks them. InnoDB would keep a lock on each
// index entry that a locking scan passes, and hold up the nodes that run those rows.
func (s *session) dueByID(ctx context.Context, scan store.Scan, rows []row) ([]row, error) {
	before := len(rows)
	enough := func() bool { return 2*(len(rows)-before) >= scan.Limit }
	// Other nodes want the same rows. Page past theirs, but not for the last few of a batch.
	// Pages grow, or a node that lost one race would go on losing the next.
	for page := scan.Limit; !enough(); page = min(2*page, maxPage) {
		places, err := s.places(ctx, scan, page)
		if err != nil {
			return rows, err
		}
		for chunk := range s.d.chunks(places, nil) {
			match, args := s.d.in("id", pluck(chunk, func(c *store.Cursor) string { return c.ID }))
			rest := s.d.ByID + " WHERE " + match + " AND lane = ? AND wake <= ? AND owner = 0" + s.d.SkipLocked
			if rows, err = s.selectRows(ctx, rows, rest, append(args, scan.Lane, scan.Until)...); err != nil {
				return rows, err
			} else if len(rows)-before >= scan.Limit {
				break
			}
		}
		if len(places) < page {
			break
		}
		scan.From = places[page-1]
		scan.From.ID += "\x01" // the least id after it
	}
	slices.SortFunc(rows[before:], func(a, b row) int { return cmp.Or(cmp.Compare(a.Wake, b.Wake), cmp.Compare(a.ID, b.ID)) })
	// A row that was edited meanwhile may have been found twice.
	found := len(slices.CompactFunc(rows[before:], func(a, b row) bool { return a.ID == b.ID }))
	return rows[:before+min(found, scan.Limit)], nil
}

// places lists where a scan's first n rows are, without locking them.
func (s *session) places(ctx context.Context, scan store.Scan, n int) (places []store.Cursor, err error) {
	var c store.Cursor
	rest, args := s.unowned(scan)
	err = s.query(ctx, func(sc Scanner) error {
		err := sc.Scan(&c.Wake, &c.ID)
		places = append(places, c)
		return err
	}, "SELECT wake, id FROM belfry_jobs"+rest+limit(n), args...)
	return places, err
}

func (s *session) Heads(ctx context.Context, scans []store.Scan) ([]store.Cursor, error) {
	heads := make([]store.Cursor, len(scans))
	for i, scan := range scans {
		scan.Until = store.Never - 1
		first, err := s.places(ctx, scan, 1)
		if err != nil {
			return nil, err
		}
		heads[i] = append(first, store.Cursor{Wake: store.Never})[0]
	}
	return heads, nil
}
