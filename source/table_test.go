package source_test

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/testenv"
	"github.com/belfry/belfry/source"
	"github.com/belfry/belfry/sqlite"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// node is a running scheduler and its log.
type node struct {
	*belfry.Scheduler
	t   *testing.T
	mu  sync.Mutex
	log bytes.Buffer
}

func (n *node) Write(p []byte) (int, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.log.Write(p)
}

func (n *node) logged(text string) int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return strings.Count(n.log.String(), text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// background runs fn until the test ends.
func background(t *testing.T, fn func(context.Context) error) {
	done := make(chan error)
	go func() { done <- fn(t.Context()) }()
	t.Cleanup(func() { must(t, <-done) })
}

func startNode(t *testing.T, store *belfry.Store) *node {
	n := &node{t: t}
	var err error
	n.Scheduler, err = belfry.New(belfry.Config{Store: store, Zone: "Asia/Shanghai", Logger: slog.New(slog.NewTextHandler(n, nil))})
	must(t, err)
	background(t, n.Run)
	testenv.Eventually(t, "the node", func() bool { return n.Ready() == nil })
	return n
}

// shows reports whether a job's JSON holds each of the texts.
func (n *node) shows(id string, texts ...string) (string, bool) {
	job, err := n.Get(n.t.Context(), id)
	data, _ := json.Marshal(job)
	if err != nil {
		data = []byte(err.Error())
	}
	for _, text := range texts {
		if absent, negated := strings.CutPrefix(text, "!"); strings.Contains(string(data), absent) == negated {
			return string(data), false
		}
	}
	return string(data), true
}

// want checks a job's JSON for texts, or with a leading ! for their absence.
func (n *node) want(id string, texts ...string) {
	n.t.Helper()
	if got, ok := n.shows(id, texts...); !ok {
		n.t.Errorf("job %s: got %s, want %q", id, got, texts)
	}
}

func (n *node) await(id string, texts ...string) {
	n.t.Helper()
	testenv.Eventually(n.t, fmt.Sprint(id, texts), func() bool { _, ok := n.shows(id, texts...); return ok })
}

func openSQLite(t *testing.T) *sql.DB {
	db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "app.db")+"?_pragma=busy_timeout(60000)&_pragma=synchronous(OFF)")
	must(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func eachDB(t *testing.T, test func(t *testing.T, db *sql.DB, kind string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, openSQLite(t), "sqlite") })
	t.Run("postgres", func(t *testing.T) { test(t, testenv.SQL(t, testenv.Postgres(t)), "postgres") })
	t.Run("mysql", func(t *testing.T) { test(t, testenv.SQL(t, testenv.MySQL(t)), "mysql") })
}

func exec(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	for _, s := range statements {
		_, err := db.Exec(s)
		must(t, err)
	}
}

const (
	table       = "manage_ip_schedule_task"
	createTable = "CREATE TABLE " + table + ` (task_code char(20), task_name varchar(100), task_conf varchar(100),
		task_class varchar(100), task_server_ip varchar(100), status char(1), remark varchar(9))`
	insert = "INSERT INTO " + table + " VALUES "
)

func TestTableFollowsItsRows(t *testing.T) {
	eachDB(t, func(t *testing.T, db *sql.DB, _ string) {
		exec(t, db, createTable, insert+`
			('DEFAULT', '', '0/5 * * * * ?', 'com.example.DefaultScanJob', '127.0.0.1', '1', ''),
			('bad', '', '0 0 25 * * ?', 'a', '', '1', ''),
			(' 结算 ', '每日结算', ' 0 0 2 ? * 2-6 ', 'com.example.Settle ', '127.0.0.1 ', '1', NULL),
			('pinned', NULL, '0 0 3 * * ?', 'a', '10.0.0.1，10.0.0.2', '1', ''),
			('off', '', '0 0 3 * * ?', 'a', NULL, '0', ''),
			('unsure', '', '0 0 3 * * ?', 'a', '', NULL, ''),
			('twice', '', '0 0 3 * * ?', 'a', '', '1', ''), ('twice', '', '0 0 4 * * ?', 'a', '', '1', ''),
			(NULL, 'nameless', '0 0 3 * * ?', 'a', '', '1', '')`)
		n := startNode(t, nil)
		src := source.Table{DB: db, Classes: map[string]belfry.Job{"com.example.Settle": {Task: "settle", Args: []byte(`{"n":1}`), Attempts: 3}}}
		change := func(statement string) {
			t.Helper()
			exec(t, db, statement)
			must(t, src.Load(t.Context(), n.Scheduler))
		}
		must(t, src.Load(t.Context(), n.Scheduler))

		n.want("DEFAULT", "not found")
		n.want("结算", `"task":"settle","args":{"n":1},"schedule":"quartz:0 0 2 ? * 2-6"`, `"description":"每日结算"`, `"attempts":3`, `"broadcast":true`, "!run_on")
		n.want("pinned", `"task":"a"`, `"run_on":["10.0.0.1","10.0.0.2"]`, "!broadcast")
		n.want("off", `"paused":true`, "!run_on", "!broadcast")
		n.want("bad", "is bad: schedule:", "hour")
		n.want("unsure", "is bad: status:")
		n.want("twice", "2 rows have this id")
		n.want("table:"+table, "id: is required", "nameless")

		change("UPDATE " + table + " SET task_conf = 'soon' WHERE task_code = 'pinned'")
		n.want("pinned", `"schedule":"quartz:0 0 3 * * ?"`, "is bad: schedule:")
		change("UPDATE " + table + " SET status = '0' WHERE task_code = 'pinned'")
		n.want("pinned", `"paused":true`, `!"next"`, "is bad: schedule:")
		change("UPDATE " + table + " SET status = '1', task_conf = '0 0 5 * * ?' WHERE task_code IN ('pinned', 'bad', 'off')")
		for _, id := range []string{"pinned", "bad", "off"} {
			n.want(id, `"task":"a"`, "T05:00:00+08:00", "!paused", "!is bad")
		}
		change("DELETE FROM " + table + " WHERE task_code = 'off'")
		n.want("off", "not found")
		must(t, source.Table{Off: true}.Load(t.Context(), n.Scheduler))
		n.want("pinned", "not found")
	})
}

func TestTableStatusOfAnyType(t *testing.T) {
	eachDB(t, func(t *testing.T, db *sql.DB, kind string) {
		n := startNode(t, nil)
		types := map[string][2]string{"integer": {"1", "0"}, "boolean": {"TRUE", "FALSE"}, "numeric(3,2)": {"1", "0"}, "varchar(9)": {"' On '", "'N'"}}
		if kind != "sqlite" {
			types["bit(1)"] = [2]string{"b'1'", "b'0'"}
		}
		for name, values := range types {
			exec(t, db, "DROP TABLE IF EXISTS t", "CREATE TABLE t (TASK_CODE int, task_conf text, task_class text, status "+name+")",
				fmt.Sprintf("INSERT INTO t VALUES (1, '@daily', 'a', %s), (2, '@daily', 'a', %s)", values[0], values[1]))
			must(t, source.Table{DB: db, Query: "SELECT * FROM t -- " + name}.Load(t.Context(), n.Scheduler))
			n.want("1", `"next"`, "!paused", "!is bad")
			n.want("2", `"paused":true`, "!is bad")
		}
	})
}

func TestTableQuery(t *testing.T) {
	eachDB(t, func(t *testing.T, db *sql.DB, kind string) {
		local := map[string]string{"sqlite": "datetime", "postgres": "timestamp", "mysql": "datetime"}[kind]
		exec(t, db, "CREATE TABLE r (id int, cron text, args json, tries int, off boolean, hosts text, since "+local+")",
			`INSERT INTO r VALUES (7, '0 9 * * *', '{"to": "张三"}', 3, FALSE, 'a, zone=b', '2099-03-01 09:00:00'),
				(8, '0 9 * * *', NULL, NULL, TRUE, NULL, NULL), (9, '0 9 * * *', NULL, -1, NULL, NULL, NULL)`)
		n := startNode(t, nil)
		load := func(query string) error { return source.Table{DB: db, Query: query}.Load(t.Context(), n.Scheduler) }
		must(t, load("SELECT id, 'mail' AS task, cron AS schedule, args, tries AS attempts, off AS paused, hosts AS run_on, since AS start FROM r"))
		n.want("7", `"args":{"to":"张三"}`, `"attempts":3`, `"run_on":["a","zone=b"]`, `"start":"2099-03-01T09:00:00+08:00"`, "!paused")
		n.want("8", `"paused":true`, "!args")
		n.want("9", "is bad: attempts:")
		for query, want := range map[string]string{
			"SELECT id, 'a' AS task, cron AS shedule FROM r": `did you mean "schedule"`,
			"SELECT id, 'a' AS task FROM r":                  "no column schedule",
			"DELETE FROM r":                                  "table:query",
		} {
			if err := load(query); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v", query, err)
			}
		}
		var rows int
		if must(t, db.QueryRow("SELECT count(*) FROM r").Scan(&rows)); rows != 3 {
			t.Errorf("the source wrote: %d rows are left", rows)
		}
		n.want("7", `"attempts":3`)
		if kind == "postgres" {
			must(t, load("SELECT 'array' AS id, 'mail' AS task, '@daily' AS schedule, ARRAY['a', 'b'] AS run_on"))
			n.want("array", "to_json(column) AS run_on")
			must(t, load("SELECT 'array' AS id, 'mail' AS task, '@daily' AS schedule, to_json(ARRAY['a', 'b']) AS run_on"))
			n.want("array", `"run_on":["a","b"]`)
		}
	})
}

func TestUnreachableTableChangesNothing(t *testing.T) {
	url := testenv.Postgres(t)
	db, proxy := testenv.SQL(t, url), testenv.NewProxy(t, url)
	exec(t, db, createTable, insert+"('a', '', '0 0 3 * * ?', 'a', '', '1', '')")
	n := startNode(t, nil)
	src := source.Table{DB: testenv.SQL(t, proxy.URL()), Scan: 10 * time.Millisecond}
	background(t, func(ctx context.Context) error { return src.Watch(ctx, n.Scheduler) })
	n.await("a", "0 0 3")

	proxy.CutBefore(func([]byte) bool { return true })
	from := proxy.Messages()
	testenv.Eventually(t, "many failed scans", func() bool { return proxy.Messages() > from+20 })
	exec(t, db, "UPDATE "+table+" SET task_conf = '0 0 4 * * ?'")
	n.want("a", "0 0 3")
	proxy.CutBefore(nil)
	n.await("a", "0 0 4")
	if count := n.logged("cannot scan"); count != 1 {
		t.Errorf("the outage was logged %d times", count)
	}
}

func TestUnchangedTableCausesNoWrites(t *testing.T) {
	db := openSQLite(t)
	exec(t, db, createTable, `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)
		INSERT INTO `+table+` SELECT i, '', '0 0 3 1 1 ? 2099', 'a', '', '1', '' FROM n`)
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "belfry.db"))
	must(t, err)
	t.Cleanup(func() { store.Close() })
	n := startNode(t, store)
	must(t, source.Table{DB: db}.Load(t.Context(), n.Scheduler))
	n.want("10000", `"next"`)

	exec(t, store.DB(), "CREATE TABLE writes (n int)")
	for i, event := range []string{"INSERT ON belfry_jobs", "UPDATE ON belfry_jobs", "DELETE ON belfry_jobs", "UPDATE ON belfry_docs WHEN new.kind = 'source'"} {
		exec(t, store.DB(), fmt.Sprintf("CREATE TRIGGER w%d AFTER %s BEGIN INSERT INTO writes VALUES (%[1]d); END", i, event))
	}
	jobWrites := func(which string) (count int) {
		must(t, source.Table{DB: db}.Load(t.Context(), n.Scheduler))
		must(t, store.DB().QueryRow("SELECT count(*) FROM writes WHERE "+which).Scan(&count))
		return count
	}
	if count := jobWrites("true"); count != 0 {
		t.Errorf("%d writes for an unchanged table", count)
	}
	exec(t, db, "UPDATE "+table+" SET status = '0' WHERE task_code = '5'")
	if count := jobWrites("n < 3"); count != 1 {
		t.Errorf("%d writes of jobs for one changed row", count)
	}
}
