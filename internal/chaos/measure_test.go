//go:build unix

package chaos

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/testenv"
)

var measure = flag.Bool("measure", false, "print how long takeovers and edits take")

// TestMeasure prints figures at default settings, on durable servers. It judges none of them.
func TestMeasure(t *testing.T) {
	if !*measure {
		t.Skip("give -measure, on a quiet machine")
	}
	for _, d := range append(slices.Clone(stores), onPgBouncer) {
		t.Run(d.name, func(t *testing.T) {
			c := ownCluster(t, d, testenv.Options{Durable: true})
			survivor := c.start("survivor")
			report(t, "an edit reaches another node", 60, func(id string) time.Duration { return c.timeEdit(survivor, id) })
			report(t, "kill -9 to rerun on another node", 5, func(id string) time.Duration { return c.timeTakeover(survivor, id) })
		})
	}
}

func report(t *testing.T, what string, samples int, sample func(id string) time.Duration) {
	times := make([]time.Duration, samples)
	for i := range times {
		times[i] = sample(fmt.Sprint(what, i)).Round(100 * time.Microsecond)
	}
	slices.Sort(times)
	t.Logf("%s: least %v, median %v, most %v, of %d", what, times[0], times[samples/2], times[samples-1], samples)
}

func (c *cluster) beginning(p *process, id string) time.Time {
	var found []event
	testenv.Eventually(c.t, id+" begins", func() bool {
		found = p.events(func(e event) bool { return e.Job == id && e.Msg == began })
		return len(found) > 0
	})
	return found[0].Time
}

// timeEdit goes from the call that brings a job forward to its start in another process.
func (c *cluster) timeEdit(p *process, id string) time.Duration {
	c.put(call.Job(id, belfry.After(time.Hour), order{}))
	time.Sleep(rand.N(400 * time.Millisecond)) // anywhere between two polls
	from := time.Now()
	c.must(c.client().Update(c.t.Context(), id, func(j *belfry.Job) error { j.Schedule = belfry.Now; return nil }))
	return c.beginning(p, id).Sub(from)
}

func (c *cluster) timeTakeover(survivor *process, id string) time.Duration {
	c.must(c.client().DrainNode(c.t.Context(), survivor.Name))
	victim := c.start("victim")
	time.Sleep(time.Second) // for the survivor to hear that it is drained
	c.put(call.Job(id, belfry.Now, order{Hang: true}))
	c.beginning(victim, id)
	c.must(c.client().EnableNode(c.t.Context(), survivor.Name))
	time.Sleep(rand.N(2 * time.Second)) // anywhere between two renewals
	from := time.Now()
	victim.kill()
	return c.beginning(survivor, id).Sub(from)
}
