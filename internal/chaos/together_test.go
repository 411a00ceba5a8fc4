//go:build unix

package chaos

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/testenv"
)

// everySecond expects a job that has run to be accounted for from its first due time on.
func (c *cluster) everySecond(l *ledger, id string, successes, shards int) {
	first := c.succeeds(id, successes)[0].Due
	l.grids = append(l.grids, grid{id, first, time.Second, shards})
}

func TestThreeNodesStartTogetherOnAnEmptyDatabase(t *testing.T) {
	each(t, stores, func(t *testing.T, c *cluster) {
		var l ledger
		jobs := []belfry.Job{book.Job("tick", belfry.Cron("* * * * * *"), order{})}
		c.startAll(settings{Name: "a", Declare: jobs}, settings{Name: "b", Declare: jobs}, settings{Name: "c", Declare: jobs})
		c.everySecond(&l, "tick", 3, 1)
		c.verify(&l)
		if n := c.number("SELECT COUNT(*) FROM belfry_schema WHERE version = 1"); n != 1 {
			t.Errorf("the first migration is recorded %d times", n)
		}
		if n := c.number("SELECT COUNT(*) FROM belfry_events WHERE job = 'tick'"); n != 1 {
			t.Errorf("the job was declared %d times", n)
		}
	})
}

// Nodes tell the time by the database, so it is the server's clock that is set off
// from theirs. Processes that share a SQLite file share a clock.
func TestMillisecondJobUnderSkewedClocks(t *testing.T) {
	eachDatabase(t, stores, func(t *testing.T, d database) {
		var l ledger
		c := ownCluster(t, d, testenv.Options{Skew: -2 * time.Second})
		c.startAll(settings{Name: "a"}, settings{Name: "b"}, settings{Name: "c"})
		job := l.recurring("tick", c.now().Add(time.Second), time.Millisecond, 0)
		job.End = job.Start.Add(3 * time.Second)
		c.putRecurring(&l, job)
		l.horizon = job.End.Add(-time.Millisecond)
		time.Sleep(4 * time.Second)
		if ev := c.verify(&l); len(ev.effects) == 0 {
			t.Error("it never ran")
		}
	})
}

func TestNodesAndSessionsInThreeTimeZones(t *testing.T) {
	each(t, stores, func(t *testing.T, c *cluster) {
		kathmandu, err := time.LoadLocation("Asia/Kathmandu")
		c.must(err)
		// The job is due in this hour and the next of its own zone, and in no other node's.
		from := time.Now()
		hour := from.In(kathmandu).Hour()
		job := book.Job("tick", belfry.Cron(fmt.Sprintf("* * %d,%d * * *", hour, (hour+1)%24)), order{})
		job.Zone, job.Shards = kathmandu.String(), 3

		var sets []settings
		for zone, offset := range map[string]string{"America/Los_Angeles": "-08:00", "Europe/Berlin": "+01:00", "Pacific/Auckland": "+13:00"} {
			set := settings{Name: zone, zone: zone, URL: c.url}
			if strings.HasPrefix(c.url, "postgres:") {
				set.URL += "&timezone=" + zone
			} else if !c.local() {
				set.URL += "?time_zone=" + url.QueryEscape("'"+offset+"'")
			}
			sets = append(sets, set)
		}
		c.startAll(sets...)
		c.put(job)

		var l ledger
		c.everySecond(&l, "tick", 9, 3)
		ev := c.verify(&l)
		if nodes := count(ev.effects, func(e effect) string { return e.node }); len(nodes) != 3 {
			t.Errorf("it ran on %v, want all three nodes", nodes)
		}
		for _, r := range ev.history {
			if r.Due.Before(from) || r.Ended.Before(r.Due) || r.Ended.After(time.Now()) {
				t.Errorf("a run due at %v ended at %v, in a test that began at %v", r.Due, r.Ended, from)
			}
		}
	})
}
