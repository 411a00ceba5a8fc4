package console

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/belfry/belfry/internal/store"
)

const day = 24 * time.Hour

// span is a stretch of recent history, cut into the bars of a chart.
type span struct {
	name   string
	bars   int
	width  time.Duration
	label  int // a time is written under every so many bars
	layout string
}

var spans = [...]span{
	{"1h", 60, time.Minute, 15, "15:04"},
	{"24h", 48, 30 * time.Minute, 12, "15:04"},
	{"7d", 56, 3 * time.Hour, 8, "01-02"},
}

const (
	// tallyLife is the least time for which sums are reused.
	tallyLife = 5 * time.Second
	// tallyLag is how long after its end a run is expected in history.
	tallyLag = time.Minute
	// tallyRenewal is how often all bars are summed again, for runs that were recorded later than that.
	tallyRenewal = 15 * time.Minute
)

// tallies caches the sums of each span, for all viewers.
type tallies [len(spans)]tally

type tally struct {
	mu                    sync.Mutex
	buckets               []store.Bucket
	summed, renewed, good time.Time
}

type tallyFunc func(ctx context.Context, since, width int64) ([]store.Bucket, error)

// read returns the sums from first on. It asks the store only for the bars that
// may have changed, and for no more than a twentieth of the time.
func (t *tally) read(ctx context.Context, sum tallyFunc, first, now time.Time, width time.Duration) ([]store.Bucket, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	began := time.Now()
	if began.Before(t.good) {
		return t.buckets, nil
	}
	since, renewed := first, now
	if now.Sub(t.renewed) < tallyRenewal {
		since, renewed = first.Add(t.summed.Add(-tallyLag).Sub(first).Truncate(width)), t.renewed
	}
	latest, err := sum(ctx, since.UnixNano(), int64(width))
	if err != nil {
		return nil, err
	}
	kept := slices.DeleteFunc(slices.Clone(t.buckets), func(b store.Bucket) bool {
		return b.Start < first.UnixNano() || b.Start >= since.UnixNano()
	})
	t.buckets, t.summed, t.renewed = append(kept, latest...), now, renewed
	t.good = time.Now().Add(max(tallyLife, min(20*time.Since(began), time.Minute)))
	return t.buckets, nil
}
