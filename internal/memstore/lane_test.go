package memstore

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/belfry/belfry/internal/store"
)

func TestLaneAgreesWithAPlainList(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var l lane
	entries, in := make([]entry, 40), map[*entry]bool{}
	for i := range entries {
		entries[i].at = -1
	}
	for step := range 100_000 {
		switch e := &entries[rng.IntN(len(entries))]; rng.IntN(5) {
		case 0:
			l.remove(e)
			delete(in, e)
		case 1:
			want, got := l.head().Wake, l.pop(store.Never)
			if got == nil && len(in) > 0 || got != nil && (!in[got] || got.Wake != want) {
				t.Fatalf("step %d: popped %+v, want one that wakes at %d", step, got, want)
			}
			delete(in, got)
		default:
			e.Wake, in[e] = int64(step/5%7+rng.IntN(2)), true
			l.put(e)
		}
		wakes := []int64{store.Never}
		for e := range in {
			wakes = append(wakes, e.Wake)
		}
		if got, want := l.head().Wake, slices.Min(wakes); got != want {
			t.Fatalf("step %d: the head wakes at %d, want %d", step, got, want)
		}
	}
}
