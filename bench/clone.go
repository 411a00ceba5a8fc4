package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry"
)

// clone makes a table's only row into n rows, by SQL. The copies differ from it
// in the key column, and take a new id if that is another column.
func (db database) clone(table, key string, n int) {
	const step = 100_000
	expectCount("rows to clone in "+table, db.count(table), 1)
	db.exec("CREATE TABLE original AS SELECT * FROM " + table)
	db.exec("CREATE TABLE numbers (n INTEGER PRIMARY KEY)")
	db.exec("INSERT INTO numbers VALUES " + joined(min(n, step), func(i int) string { return fmt.Sprintf("(%d)", i) }))
	rows := must(db.Query("SELECT * FROM original"))
	same := strings.Join(slices.DeleteFunc(must(rows.Columns()), func(c string) bool { return c == "id" || c == key }), ", ")
	check(rows.Err())
	check(rows.Close())
	for done := 1; done < n; done += step {
		result := must(db.Exec(fmt.Sprintf("INSERT INTO %s (%s, %s) SELECT CONCAT('copy-', %d + n), %[3]s FROM numbers, original WHERE n < %[5]d ORDER BY n",
			table, key, same, 100_000_000+done, n-done)))
		expectCount("rows added to "+table, int(must(result.RowsAffected())), min(step, n-done))
	}
	db.exec("DROP TABLE original")
	db.exec("DROP TABLE numbers")
}

// fill leaves n timers of a task, or none for the baseline, in a database at rest.
func (t *trial) fill(task string, due time.Time, n int) {
	s := t.scheduler(belfry.Config{}) // which makes the tables
	if t.Contender == baseline {
		return
	}
	check(s.Put(t.ctx, belfry.NewTask[timer](task).Job("original", belfry.At(due), timer{})))
	db := t.database()
	db.clone("belfry_jobs", "id", n)
	// The database would catch up on these by itself, in the middle of the measurement.
	switch t.Store {
	case pg:
		db.exec("VACUUM ANALYZE")
		db.exec("CHECKPOINT")
	case lite:
		db.exec("PRAGMA wal_checkpoint(TRUNCATE)")
	case mariadb:
		db.exec("FLUSH TABLES belfry_jobs FOR EXPORT")
	}
	check(db.Close())
}
