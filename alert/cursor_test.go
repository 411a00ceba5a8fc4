package alert

import (
	"encoding/json"
	"iter"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/engine"
)

func TestCursorMeetsEachEntryOnceInAnyCommitOrder(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		var (
			ids     []int64
			commits []time.Time
			id      int64
			c       cursor
			now     = time.Unix(1e9, 0)
			met     = map[int64]int{}
		)
		list := func(before int64) iter.Seq2[engine.Entry, error] {
			return func(yield func(engine.Entry, error) bool) {
				for i, id := range slices.Backward(ids) {
					if (before == 0 || id < before) && !commits[i].After(now) && !yield(engine.Entry{ID: id}, nil) {
						return
					}
				}
			}
		}
		for look := range 160 {
			for n := r.IntN(8); look < 30 && n > 0; n-- {
				id += 1 + r.Int64N(300)
				delay := []time.Duration{0, 0, time.Second, 15 * time.Second, 4 * time.Minute}[r.IntN(5)]
				ids, commits = append(ids, id), append(commits, now.Add(delay))
			}
			must(t, c.advance(list, now, func(e *engine.Entry) { met[e.ID]++ }))
			if seed < 2 { // as the store keeps it, which is slow
				data, err := json.Marshal(c)
				must(t, err)
				c = cursor{}
				must(t, json.Unmarshal(data, &c))
			}
			now = now.Add(lookEvery)
		}
		for _, id := range ids {
			if met[id] != 1 {
				t.Fatalf("seed %d: entry %d was met %d times", seed, id, met[id])
			}
		}
		if len(c.Stretches) > 0 {
			t.Fatalf("seed %d: %d stretches are left", seed, len(c.Stretches))
		}
	}
}
