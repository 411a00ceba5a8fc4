package sqlstore

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/belfry/belfry/internal/store"
)

const (
	pruneStep = 5000
	// vacuumAfter is how many runs leave enough dead rows to be worth a vacuum.
	vacuumAfter = 200_000
)

// pruning is how far Prune has come.
type pruning struct {
	mu       sync.Mutex
	done     [store.Classes]int64 // ids up to which each class has been pruned
	vacuumed int64                // the newest run at the last vacuum
	rested   time.Time            // no vacuum before this
}

// Prune implements store.Store.
func (s *Store) Prune(ctx context.Context, r store.Retention) (more bool, _ error) {
	p := &s.pruning
	p.mu.Lock()
	defer p.mu.Unlock()
	newest, err := s.number(ctx, "SELECT MAX(id) FROM belfry_runs")
	for class := 0; class < len(r.Runs) && newest > 0 && err == nil; class++ {
		var full bool
		full, err = s.pruneClass(ctx, store.Class(class), r.Runs[class], newest)
		more = more || full
	}
	if err == nil {
		err = s.vacuum(ctx, newest)
	}
	if err == nil {
		newest, err = s.number(ctx, "SELECT MAX(id) FROM belfry_events")
	}
	if err != nil || newest == 0 {
		return more, err
	}
	full, err := s.prune(ctx, "belfry_events", "", "", r.Events.Before, surplus(newest, r.Events), new(int64))
	return more || full, err
}

// surplus returns the highest id that is over b's count, taking ids to have no gaps.
func surplus(newest int64, b store.Bound) int64 {
	if b.Count == 0 {
		return 0
	}
	return newest - b.Count
}

func (s *Store) pruneClass(ctx context.Context, class store.Class, b store.Bound, newest int64) (more bool, err error) {
	done, which := &s.pruning.done[class], " AND class = "+strconv.Itoa(int(class))
	if class == store.Ordinary {
		return s.prune(ctx, "belfry_runs", "", which, b.Before, surplus(newest, b), done)
	}
	// The other classes are sparse: they have an index, and must be counted.
	which += " AND class > 0"
	var over int64
	if b.Count > 0 && newest-*done > b.Count {
		over, err = s.number(ctx, "SELECT id FROM belfry_runs WHERE id > ?"+which+" ORDER BY id DESC LIMIT 1 OFFSET "+strconv.FormatInt(b.Count, 10), *done)
	}
	if err != nil {
		return false, err
	}
	return s.prune(ctx, "belfry_runs", which, which, b.Before, over, done)
}

// prune looks at the oldest rows that match seen, and deletes those that match
// which and are older than before or have ids up to over. It moves done past
// them, so that the next step need not wade through what is kept or dead.
func (s *Store) prune(ctx context.Context, table, seen, which string, before, over int64, done *int64) (more bool, err error) {
	const spent = "(ended < ? OR id <= ?)"
	upTo, err := s.number(ctx, "SELECT MAX(id) FROM (SELECT id, ended FROM "+table+" WHERE id > ?"+seen+" ORDER BY id"+limit(pruneStep)+") t WHERE "+spent, *done, before, over)
	if err != nil || upTo == 0 {
		return false, err
	}
	err = s.write(ctx, s.d.Begin, func(tx *session) error {
		_, err := tx.exec(ctx, "DELETE FROM "+table+" WHERE id > ? AND id <= ? AND "+spent+which, *done, upTo, before, over)
		return err
	})
	if err != nil {
		return false, err
	}
	more, *done = upTo-*done >= pruneStep/2, upTo
	return more, nil
}

// vacuum reclaims dead rows under a load that leaves millions of them between
// two visits of the server's own vacuum. It takes at most a fifth of the time.
func (s *Store) vacuum(ctx context.Context, newest int64) error {
	p, began := &s.pruning, time.Now()
	if p.vacuumed == 0 {
		p.vacuumed = newest
	}
	if s.d.Vacuum == "" || newest-p.vacuumed < vacuumAfter || began.Before(p.rested) {
		return nil
	}
	_, err := s.exec(ctx, s.d.Vacuum)
	p.vacuumed, p.rested = newest, time.Now().Add(4*time.Since(began))
	return err
}
