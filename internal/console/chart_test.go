package console

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/store"
)

func TestFiguresFollowHistory(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		w.put(belfry.Job{ID: "a", Task: "ok", Schedule: "30 * * * * *"}, belfry.Job{ID: "b", Task: "fail", Schedule: "@in 90s", Attempts: 1})
		time.Sleep(45 * time.Second)
		w.get("./").says("All is well", "Runs 1 in the last 1h", "Success rate 100%", "a Every minute")
		for range 9 {
			time.Sleep(time.Minute)
			w.get("./")
		}
		w.get("./").says("Runs 11 in the last 1h", "Success rate 90.9% 1 failed")
		for range 20 {
			time.Sleep(7 * time.Minute)
			w.get("./")
		}
		w.get("./").says("Runs 60 in the last 1h", "Success rate 100%")
		w.get("./?range=24h").says("Runs 151 in the last 24h")
		w.get("./?range=7d").says("Runs 151 in the last 7d")
	})
}

func TestTallySumsOnlyWhatMayHaveChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			cache tally
			asked []time.Duration
		)
		sum := func(_ context.Context, since, _ int64) ([]store.Bucket, error) {
			asked = append(asked, time.Since(time.Unix(0, since)))
			return nil, nil
		}
		for _, wait := range []time.Duration{0, time.Second, 9 * time.Second, tallyRenewal} {
			time.Sleep(wait)
			_, err := cache.read(t.Context(), sum, time.Now().Truncate(time.Minute).Add(-time.Hour), time.Now(), time.Minute)
			check(t, err)
		}
		if want := []time.Duration{time.Hour, 70 * time.Second, time.Hour + 10*time.Second}; !slices.Equal(asked, want) {
			t.Errorf("it summed the last %v, want %v", asked, want)
		}
	})
}
