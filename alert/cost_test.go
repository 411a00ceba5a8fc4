package alert

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/memstore"
	"github.com/belfry/belfry/internal/store"
)

// meter counts a store's reads, the rows that they return, and its writes.
type meter struct {
	store.Store
	reads, rows, writes atomic.Int64
}

func (m *meter) Docs(ctx context.Context, kind string, names ...string) ([]store.Doc, error) {
	m.reads.Add(1)
	return m.Store.Docs(ctx, kind, names...)
}

func (m *meter) Stamp(ctx context.Context) (int64, error) {
	m.reads.Add(1)
	return m.Store.Stamp(ctx)
}

func (m *meter) Poll(ctx context.Context, ignore ...string) (store.Poll, error) {
	m.reads.Add(1)
	return m.Store.Poll(ctx, ignore...)
}

func (m *meter) Count(ctx context.Context, f store.RowFilter) (int, error) {
	m.reads.Add(1)
	return m.Store.Count(ctx, f)
}

func (m *meter) Rows(ctx context.Context, f store.RowFilter) ([]store.Row, error) {
	rows, err := m.Store.Rows(ctx, f)
	m.reads.Add(1)
	m.rows.Add(int64(len(rows)))
	return rows, err
}

func (m *meter) Runs(ctx context.Context, f store.RunFilter) ([]store.Run, error) {
	m.reads.Add(1)
	return m.Store.Runs(ctx, f)
}

func (m *meter) Write(ctx context.Context, fn func(store.Tx) error) error {
	m.writes.Add(1)
	return m.Store.Write(ctx, fn)
}

// The scheduler is not running, so all that is counted is the alerter's.
func TestCost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, rc := &meter{Store: memstore.New(0)}, new(receiver)
		s := newScheduler(t, belfry.Config{Store: store.Wrap(m, nil)})
		watchOver(t, s, rc.config("a", "b", "c"))
		time.Sleep(time.Second)
		m.reads.Store(0)
		m.writes.Store(0)
		time.Sleep(5 * time.Minute)
		if reads, writes := m.reads.Load(), m.writes.Load(); reads > 200 || writes > 0 {
			t.Errorf("300 idle seconds took %d reads and %d writes", reads, writes)
		}

		jobs := make([]belfry.Job, 5000)
		for i := range jobs {
			jobs[i] = once(fmt.Sprint(i), "")
		}
		must(t, s.Put(t.Context(), jobs...))
		m.rows.Store(0)
		time.Sleep(3 * time.Minute)
		rc.want(t, "a", "no live node", "5000 jobs waiting")
		if rows := m.rows.Load(); rows > 0 {
			t.Errorf("%d of the late jobs were read", rows)
		}
	})
}
