package main

import (
	"database/sql"
	"fmt"
	"strings"
	"time"
)

// bareBurst is the least that SQL can do for a burst on MariaDB, with no
// scheduler and no task. Each transaction deletes the batch claimed before,
// writes a history row for each of its jobs, and claims the next batch.
func bareBurst(t *trial, n int) {
	db := t.database()
	db.exec("CREATE TABLE jobs (id VARBINARY(255) PRIMARY KEY, due BIGINT NOT NULL, owner BIGINT NOT NULL, args BLOB NOT NULL, KEY due (due, id))")
	db.exec("CREATE TABLE runs (id BIGINT AUTO_INCREMENT PRIMARY KEY, job VARBINARY(255) NOT NULL, due BIGINT NOT NULL, ended BIGINT NOT NULL, KEY (job))")
	due := time.Now().UnixNano()
	for first := 0; first < n; first += batchSize {
		db.exec("INSERT INTO jobs VALUES " + joined(min(batchSize, n-first), func(i int) string {
			return fmt.Sprintf(`('%s', %d, 0, '{"n":%d}')`, jobID(first+i), due, first+i)
		}))
	}
	db.exec("ANALYZE TABLE jobs")

	exchange := func(finished []string) (claimed []string) {
		tx := must(db.BeginTx(t.ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted}))
		in := func(ids []string) string { return " WHERE id IN ('" + strings.Join(ids, "','") + "')" }
		after, now := "", time.Now().UnixNano()
		if len(finished) > 0 {
			must(tx.Exec("DELETE jobs FROM jobs FORCE INDEX (PRIMARY)" + in(finished) + " AND owner = 1"))
			must(tx.Exec("INSERT INTO runs (job, due, ended) VALUES " + joined(len(finished), func(i int) string {
				return fmt.Sprintf("('%s', %d, %d)", finished[i], due, now)
			})))
			after = finished[len(finished)-1]
		}
		rows := must(tx.Query(fmt.Sprintf("SELECT id, args FROM jobs FORCE INDEX (due) WHERE (due > %d OR due = %[1]d AND id > '%s') AND due <= %d AND owner = 0"+
			" ORDER BY due, id LIMIT %d FOR UPDATE SKIP LOCKED", due, after, now, batchSize)))
		for rows.Next() {
			var id, args string
			check(rows.Scan(&id, &args))
			claimed = append(claimed, id)
		}
		check(rows.Err())
		if len(claimed) > 0 {
			must(tx.Exec("UPDATE jobs FORCE INDEX (PRIMARY) SET owner = 1" + in(claimed)))
		}
		check(tx.Commit())
		return claimed
	}
	t.throughput(n, t.timed(func() {
		for claimed := exchange(nil); len(claimed) > 0; {
			claimed = exchange(claimed)
		}
	}))
	expectCount("recorded runs", db.count("runs"), n)
	expectCount("timers left", db.count("jobs"), 0)
}

// joined lists n items, with commas between them.
func joined(n int, item func(int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}
