//go:build unix

package chaos

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/belfry/belfry"
)

// A process replaces a batch of timers without pause, each time with the next value, until it is killed.
func TestCrashDuringAReplace(t *testing.T) {
	each(t, stores, func(t *testing.T, c *cluster) {
		rng := rand.New(rand.NewPCG(*stormSeed, 0))
		c.must(c.client().PauseTask(t.Context(), book.Name()))
		last := make([]int, sized(4, 50)) // the value that each life last had acknowledged
		for life := range last {
			p := c.startAll(settings{Name: "a" + strconv.Itoa(life), Replaces: true})[0]
			c.hear(p, acknowledged)
			time.Sleep(time.Duration(rng.IntN(100)) * time.Millisecond)
			p.kill()
			said := p.said(acknowledged)
			last[life] = said[len(said)-1].Value
		}
		c.start("last")
		c.must(c.client().ResumeTask(t.Context(), book.Name()))
		for life, value := range last {
			for i := range replacedAtOnce {
				c.succeeds(fmt.Sprintf("a%d-%d", life, i), 1)
			}
			rows := fmt.Sprintf(" FROM effects WHERE job LIKE 'a%d-%%'", life)
			n, least, most := c.number("SELECT COUNT(*)"+rows), c.number("SELECT MIN(amount)"+rows), c.number("SELECT MAX(amount)"+rows)
			// The Put that was under way may have committed, but only as a whole.
			if n != replacedAtOnce || least != most || least != value && least != value+1 {
				t.Errorf("value %d was the last acknowledged, and %d timers ran %d times with values %d to %d", value, replacedAtOnce, n, least, most)
			}
		}
		if lost := c.runs(belfry.RunFilter{Trouble: true}); len(lost) > 0 {
			t.Errorf("history has %+v", lost)
		}
	})
}
