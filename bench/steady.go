package main

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry"
)

// steady puts and runs timers as fast as they go, with history at its default
// bound. It reports each tenth of the time, and compares the last three tenths
// with the first three for throughput, and with the three before for size.
func steady(t *trial) {
	const parts, inFlight = 10, 10 * batchSize
	part, db := time.Duration(float64(t.Steady)*t.Scale)/parts, t.database()
	s := t.scheduler(belfry.Config{Workers: workers, History: belfry.History{Runs: t.size(1_000_000)}})
	task := belfry.NewTask[timer]("timer")
	var done atomic.Int64
	handle(s, task, func(time.Time) { done.Add(1) })
	stop := t.run(s)
	defer t.profile()()

	var (
		rates, sizes [parts]float64
		put          int
		jobs         = make([]belfry.Job, batchSize)
	)
	for p := range parts {
		before, began := done.Load(), time.Now()
		for time.Since(began) < part {
			await("room for more timers", func() bool { return put-int(done.Load()) < inFlight })
			for i := range jobs {
				put++
				jobs[i] = task.Job(jobID(put), belfry.Now, timer{N: put})
			}
			check(s.Put(t.ctx, jobs...))
		}
		rates[p], sizes[p] = float64(done.Load()-before)/time.Since(began).Seconds(), t.megabytes(db)
		t.report(fmt.Sprint("throughput, part ", p+1), rates[p], "/s")
		t.report(fmt.Sprint("size, part ", p+1), sizes[p], "MB")
	}
	if t.Store == lite {
		t.report("size of the log", float64(must(os.Stat(t.DB+"-wal")).Size())/1e6, "MB")
	}
	await("every timer to start", func() bool { return int(done.Load()) >= put })
	stop()
	expectCount("starts", int(done.Load()), put)
	expectCount("timers left", db.count("belfry_jobs"), 0)
	t.report("duration", (parts * part).Minutes(), "min")
	t.report("sag", 100*(1-(rates[7]+rates[8]+rates[9])/(rates[0]+rates[1]+rates[2])), "%")
	t.report("growth", 100*(sizes[9]/sizes[6]-1), "%")
	t.report("history rows", float64(db.count(succeeded)), "")
}

// megabytes is the size of the database, without its log.
func (t *trial) megabytes(db database) float64 {
	switch t.Store {
	case pg:
		return float64(db.number("SELECT pg_database_size(current_database())")) / 1e6
	case mariadb:
		return float64(db.number("SELECT SUM(file_size) FROM information_schema.innodb_sys_tablespaces WHERE name LIKE CONCAT(DATABASE(), '/%')")) / 1e6
	}
	return float64(db.number("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")) / 1e6
}
