package mysql_test

import (
	"fmt"
	"testing"

	"github.com/belfry/belfry/internal/store"
	"github.com/belfry/belfry/internal/testenv"
	"github.com/belfry/belfry/internal/testenv/storetest"
)

func TestAScanPassesAPeersBatchInFewQueries(t *testing.T) {
	const held = 1000
	ctx, proxy := t.Context(), testenv.NewProxy(t, testenv.MySQL(t))
	s := store.Unwrap(open(t, proxy.URL()))
	var batch store.Batch
	for i := range 2 * held { // the later a row, the lesser its id
		batch.Insert = append(batch.Insert, store.Row{ID: fmt.Sprintf("%04d", 2*held-i), Lane: "a", Wake: int64(i), Version: 1})
	}
	storetest.Must(t, s.Write(ctx, func(tx store.Tx) error { return tx.Apply(ctx, &batch) }))

	scan := store.Scan{Lane: "a", Until: 2 * held, Limit: held, Shared: true}
	storetest.Must(t, s.Write(ctx, func(peer store.Tx) error {
		if _, err := peer.Due(ctx, scan, nil); err != nil {
			return err
		}
		return s.Write(ctx, func(tx store.Tx) error {
			scan.Limit = 1
			before := proxy.Messages()
			rows, err := tx.Due(ctx, scan, nil)
			if queries := proxy.Messages() - before; len(rows) != 1 || rows[0].Wake != held || queries > 100 {
				t.Errorf("got %v after %d queries, want the earliest free row after a few", rows, queries)
			}
			return err
		})
	}))
}
