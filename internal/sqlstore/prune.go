package sqlstore

import (
	"context"
	"strconv"

	"github.com/belfry/belfry/internal/store"
)

const pruneStep = 2000

// Prune implements store.Store.
func (s *Store) Prune(ctx context.Context, r store.Retention) (more bool, _ error) {
	s.mu.Lock()
	pruned := s.pruned
	s.mu.Unlock()
	for class, bound := range r.Runs {
		which := "class = " + strconv.Itoa(class)
		if class > 0 {
			which += " AND class > 0" // as the partial index has it
		}
		n, err := s.prune(ctx, "belfry_runs", which, bound, &pruned[class], class > 0)
		if err != nil {
			return false, err
		}
		more = more || n >= pruneStep/2
	}
	s.mu.Lock()
	s.pruned = pruned
	s.mu.Unlock()
	n, err := s.prune(ctx, "belfry_events", "id > 0", r.Events, new(int64), false)
	return more || n >= pruneStep/2, err
}

// prune deletes the oldest of some rows that are out of bounds, and moves done
// past them, so that the next step need not wade through what is kept or dead.
// Unless the rows are sparse, the distance between ids stands for their count.
func (s *Store) prune(ctx context.Context, table, which string, b store.Bound, done *int64, sparse bool) (n int64, err error) {
	var surplus int64 // the highest id that is over the count
	switch {
	case b.Count > 0 && sparse:
		surplus, err = s.number(ctx, "SELECT id FROM "+table+" WHERE "+which+" AND id > ? ORDER BY id DESC LIMIT 1 OFFSET "+strconv.FormatInt(b.Count, 10), *done)
	case b.Count > 0:
		surplus, err = s.number(ctx, "SELECT MAX(id) FROM "+table)
		surplus -= b.Count
	}
	if err != nil {
		return 0, err
	}
	upTo, err := s.number(ctx, "SELECT MAX(id) FROM (SELECT id, ended FROM "+table+" WHERE "+which+" AND id > ? ORDER BY id"+limit(pruneStep)+") t WHERE ended < ? OR id <= ?", *done, b.Before, surplus)
	if err != nil || upTo == 0 {
		return 0, err
	}
	err = s.write(ctx, s.d.Begin, func(tx *session) (err error) {
		n, err = tx.exec(ctx, "DELETE FROM "+table+" WHERE "+which+" AND id > ? AND id <= ? AND (ended < ? OR id <= ?)", *done, upTo, b.Before, surplus)
		return err
	})
	if err == nil {
		*done = upTo
	}
	return n, err
}
