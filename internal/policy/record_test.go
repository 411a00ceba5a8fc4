package policy

import (
	"strconv"
	"testing"
)

// Jobs that are put one after another have neighbouring births, and often neighbouring ids.
func TestNeighboursDoNotShareAKey(t *testing.T) {
	seen := map[string]bool{}
	for born := range int64(300) {
		for id := range 300 {
			key := Key(strconv.Itoa(id), 1<<50+born, 1e18, 0, false)
			if seen[key] {
				t.Fatalf("job %d, born %d, has another's key %s", id, born, key)
			}
			seen[key] = true
		}
	}
}
