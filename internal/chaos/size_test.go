//go:build unix

package chaos

import (
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/testenv"
)

// The snapshot holds back PostgreSQL's vacuum, InnoDB's purge and SQLite's checkpoints.
func TestOldSnapshotUnderLoad(t *testing.T) {
	each(t, stores, func(t *testing.T, c *cluster) {
		a := c.start("a")
		snapshot, err := c.db.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
		c.must(err)
		defer func() { _ = snapshot.Rollback() }()
		seen := func() (n int) {
			c.must(snapshot.QueryRow("SELECT (SELECT COUNT(*) FROM belfry_runs) + (SELECT COUNT(*) FROM belfry_jobs)").Scan(&n))
			return n
		}
		seen()

		waves, size := sized(4, 50), sized(250, 10_000)
		for wave := range waves {
			start, jobs := time.Now(), make([]belfry.Job, size)
			for i := range jobs {
				jobs[i] = call.Job(fmt.Sprintf("t%d-%d", wave, i), belfry.Now, order{})
			}
			c.put(jobs...)
			testenv.Eventually(t, "the wave runs", func() bool {
				time.Sleep(100 * time.Millisecond)
				return c.number("SELECT COUNT(*) FROM belfry_runs") >= (wave+1)*size
			})
			if wave == 0 || wave == waves-1 {
				t.Logf("wave %d of %d timers: %v", wave+1, size, time.Since(start).Round(time.Millisecond))
			}
		}
		if n := c.number("SELECT COUNT(DISTINCT job) FROM belfry_runs WHERE state = 'succeeded'"); n != waves*size || seen() != 0 {
			t.Errorf("%d of %d timers succeeded, and the snapshot sees %d rows", n, waves*size, seen())
		}
		if lines := a.complaints(); len(lines) > 0 {
			t.Errorf("the node complained: %+v", lines)
		}
	})
}

func TestLongHistory(t *testing.T) {
	each(t, stores, func(t *testing.T, c *cluster) {
		rows, old := sized(8_000, 10_000_000), c.now().AddDate(0, 0, -10).UnixNano()
		const insert = "INSERT INTO belfry_runs (job, task, node, state, born, due, started, ended, attempt, shard, class, detail) "
		for i := range 100 {
			c.exec(fmt.Sprintf(insert+"VALUES ('old-%d', 'call', 'z', 'succeeded', 1, %[2]d, %[2]d, %[2]d, 1, 0, 0, '')", i, old))
		}
		for n := 100; n < rows; n += min(n, 500_000) {
			c.exec(fmt.Sprintf(insert+"SELECT job, task, node, state, born, due, started, ended, attempt, shard, class, detail FROM belfry_runs ORDER BY id LIMIT %d", min(n, 500_000, rows-n)))
		}
		timed := func(what string, step func()) {
			start := time.Now()
			step()
			t.Logf("%s, on %d rows: %v", what, rows, time.Since(start).Round(time.Millisecond))
		}
		for name, f := range map[string]belfry.RunFilter{"all runs": {}, "one job's runs": {Job: "old-7"}, "trouble": {Trouble: true}} {
			timed("first page of "+name, func() {
				found := false
				for _, err := range c.client().Runs(t.Context(), f) {
					found = err == nil
					break
				}
				if found == f.Trouble {
					t.Errorf("%s: found a run: %v", name, found)
				}
			})
		}
		timed("a day's chart", func() {
			_, err := engine.Of(c.client()).Tally(t.Context(), c.now().AddDate(0, 0, -1).UnixNano(), int64(time.Hour))
			c.must(err)
		})

		a := c.start("a")
		c.put(call.Job("tick", belfry.Every(200*time.Millisecond), order{}))
		timed("five runs, 200 ms apart", func() { c.succeeds("tick", 5) })
		timed("pruning", func() {
			oldest := func() int { return c.number("SELECT COALESCE(MIN(id), 0) FROM belfry_runs WHERE job = 'old-7'") }
			for at := oldest(); at != 0; at = oldest() {
				testenv.Eventually(t, "pruning goes on", func() bool { time.Sleep(200 * time.Millisecond); return oldest() != at })
			}
		})
		c.succeeds("tick", 6)
		if lines := a.complaints(); len(lines) > 0 {
			t.Errorf("the node complained: %+v", lines)
		}
	})
}
