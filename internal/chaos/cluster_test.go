//go:build unix

package chaos

import (
	"context"
	"database/sql"
	"flag"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/testenv"
)

var full = flag.Bool("full", false, "run the outage, old snapshot, long history and random kills at full size")

// sized picks a size for CI, or the full one.
func sized[T any](small, large T) T {
	if *full {
		return large
	}
	return small
}

// pastLease is long enough for a silent node to be taken for dead.
const pastLease = 14 * time.Second

// A database is a kind of store.
type database struct {
	name   string
	shared func(testing.TB) string
	start  func(testenv.Options) (*testenv.Server, error) // nil if there is no server
}

var (
	onSQLite    = database{"sqlite", func(t testing.TB) string { return filepath.Join(t.TempDir(), "jobs.db") }, nil}
	onPostgres  = database{"postgres", testenv.Postgres, testenv.StartPostgres}
	onMySQL     = database{"mysql", testenv.MySQL, testenv.StartMySQL}
	onPgBouncer = database{"pgbouncer", func(t testing.TB) string { return testenv.PgBouncer(t, testenv.Postgres(t)) }, nil}

	servers = []database{onPostgres, onMySQL}
	stores  = []database{onPostgres, onMySQL, onSQLite}
)

func eachDatabase(t *testing.T, list []database, test func(*testing.T, database)) {
	t.Parallel()
	for _, d := range list {
		t.Run(d.name, func(t *testing.T) {
			t.Parallel()
			test(t, d)
		})
	}
}

// each runs a test on an empty cluster of each database.
func each(t *testing.T, list []database, test func(*testing.T, *cluster)) {
	eachDatabase(t, list, func(t *testing.T, d database) { test(t, newCluster(t, d.shared(t))) })
}

// cluster is a database, the processes that were started on it, and a client.
type cluster struct {
	t      *testing.T
	url    string
	db     *sql.DB         // a way in that no fault blocks
	server *testenv.Server // nil unless it is the cluster's own
	client func() *belfry.Scheduler

	mu    sync.Mutex
	lives []*process
}

// newCluster makes the business tables. No key in them would stop a duplicate.
func newCluster(t *testing.T, url string) *cluster {
	c := &cluster{t: t, url: url}
	if c.local() {
		db, err := sql.Open("sqlite", url+"?_txlock=immediate&_pragma=busy_timeout(60000)")
		c.must(err)
		t.Cleanup(func() { db.Close() })
		c.db = db
	} else if url[0] == 'p' {
		c.db = testenv.SQL(t, url+"&default_query_exec_mode=exec") // as PgBouncer needs
	} else {
		c.db = testenv.SQL(t, url)
	}
	c.exec("CREATE TABLE effects (job TEXT, run_key TEXT, node TEXT, due BIGINT, shard INT, amount INT, booked BIGINT)",
		"CREATE TABLE account (balance INT)", "INSERT INTO account VALUES (0)")
	c.client = sync.OnceValue(func() *belfry.Scheduler { return c.connect(url) })
	t.Cleanup(c.end)
	return c
}

// ownCluster is a cluster whose server, if it has one, may be killed.
func ownCluster(t *testing.T, d database, opts testenv.Options) *cluster {
	if d.start == nil {
		return newCluster(t, d.shared(t))
	}
	server := testenv.Own(t, d.start, opts)
	url, err := server.NewDatabase()
	testenv.Require(t, err)
	c := newCluster(t, url)
	c.server = server
	return c
}

func (c *cluster) local() bool { return filepath.IsAbs(c.url) }

func (c *cluster) connect(url string) *belfry.Scheduler {
	store, err := open(context.Background(), url)
	c.must(err)
	c.t.Cleanup(func() { store.Close() })
	s, err := belfry.New(belfry.Config{Store: store, App: "client", Logger: slog.New(slog.DiscardHandler)})
	c.must(err)
	return s
}

// end kills the nodes. None may have panicked, raced or given up.
func (c *cluster) end() {
	for _, p := range c.processes() {
		if p.kill(); p.stderr.Len() > 0 {
			c.t.Errorf("node %s: %s", p.Name, &p.stderr)
		}
		if complaints := p.complaints(); c.t.Failed() {
			for _, e := range complaints[:min(len(complaints), 10)] {
				c.t.Logf("%s %s: %s: %s%s: %s", e.Time.Format(time.TimeOnly), p.Name, e.Msg, e.Job, e.While, e.Error)
			}
		}
	}
}

func (c *cluster) processes() []*process {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.lives)
}

func (c *cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *cluster) exec(statements ...string) {
	c.t.Helper()
	for _, statement := range statements {
		_, err := c.db.Exec(statement)
		c.must(err)
	}
}

func (c *cluster) number(query string) (n int) {
	c.t.Helper()
	c.must(c.db.QueryRow(query).Scan(&n))
	return n
}

// now is the time that jobs are scheduled by.
func (c *cluster) now() time.Time { return time.Unix(0, engine.Of(c.client()).Now()) }

func (c *cluster) put(jobs ...belfry.Job) {
	c.t.Helper()
	c.must(c.client().Put(c.t.Context(), jobs...))
}

func (c *cluster) launch(set settings) (*process, error) {
	if set.URL == "" {
		set.URL = c.url
	}
	p, err := launch(set)
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.lives = append(c.lives, p)
	}
	return p, err
}

// startAll lets nodes loose at one moment, and waits until all have joined.
func (c *cluster) startAll(sets ...settings) (nodes []*process) {
	c.t.Helper()
	for _, set := range sets {
		p, err := c.launch(set)
		c.must(err)
		nodes = append(nodes, p)
	}
	for _, p := range nodes {
		p.release()
	}
	for _, p := range nodes {
		c.hear(p, started)
	}
	return nodes
}

func (c *cluster) start(name string) *process { return c.startAll(settings{Name: name})[0] }

// startBehindProxy starts a node whose connections can be broken.
func (c *cluster) startBehindProxy(name string) (*process, *testenv.Proxy) {
	proxy := testenv.NewProxy(c.t, c.url)
	return c.startAll(settings{Name: name, URL: proxy.URL()})[0], proxy
}

// hear waits for a node to say something, and returns the first time that it did.
func (c *cluster) hear(p *process, text string) event {
	c.t.Helper()
	testenv.Eventually(c.t, "node "+p.Name+" says "+text, func() bool { return p.ended() || len(p.said(text)) > 0 })
	said := p.said(text)
	if len(said) == 0 {
		c.t.Fatalf("node %s ended without saying %q", p.Name, text)
	}
	return said[0]
}

// freeze stops p, but not in the middle of a write to SQLite, which would hold up every other.
func (c *cluster) freeze(p *process) {
	if c.local() {
		tx, err := c.db.Begin()
		c.must(err)
		defer func() { c.must(tx.Rollback()) }()
		defer time.Sleep(100 * time.Millisecond) // a signal takes a moment to reach every thread
	}
	p.freeze()
}

// runs lists the runs that have ended, oldest first.
func (c *cluster) runs(f belfry.RunFilter) (list []belfry.RunInfo) {
	c.t.Helper()
	for r, err := range c.client().Runs(c.t.Context(), f) {
		if c.must(err); r.State != belfry.RunRunning {
			list = append(list, r)
		}
	}
	slices.Reverse(list)
	return list
}

// succeeds waits until a job has succeeded n times, and returns its history.
func (c *cluster) succeeds(job string, n int) []belfry.RunInfo {
	c.t.Helper()
	testenv.Eventually(c.t, "job "+job+" succeeds", func() bool {
		time.Sleep(50 * time.Millisecond)
		return len(c.runs(belfry.RunFilter{Job: job, State: belfry.RunSucceeded})) >= n
	})
	return c.runs(belfry.RunFilter{Job: job})
}

// wantStates checks how a history begins. Each entry is a state and a node, such as "lost a".
func wantStates(t *testing.T, runs []belfry.RunInfo, want ...string) {
	t.Helper()
	var got []string
	for _, r := range runs[:min(len(runs), len(want))] {
		got = append(got, string(r.State)+" "+r.Node)
	}
	if !slices.Equal(got, want) {
		t.Errorf("history begins %q, want %q\n%+v", got, want, runs)
	}
}
