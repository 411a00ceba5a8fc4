package main

import (
	"database/sql"
	"slices"
	"strings"
	"testing"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/examples/internal/demotest"
	"github.com/belfry/belfry/internal/testenv"
)

const everySecond = "* * * * * ?"

func TestMain(m *testing.M) { demotest.Main(m, main) }

// cluster is the nodes a and b on MariaDB, and an operator with a SQL client.
type cluster struct {
	t    *testing.T
	url  string
	db   *sql.DB
	a, b *demotest.Process
}

func newCluster(t *testing.T) *cluster {
	t.Parallel()
	c := &cluster{t: t, url: testenv.MySQL(t)}
	c.db, c.a, c.b = testenv.SQL(t, c.url), c.start("a"), c.start("b")
	return c
}

func (c *cluster) start(node string, args ...string) *demotest.Process {
	return demotest.Start(c.t, nil, append(args, "-db", c.url, "-node", node, "-scan", "100ms")...)
}

func (c *cluster) exec(statement string, args ...any) {
	c.t.Helper()
	_, err := c.db.Exec(statement, args...)
	demotest.Must(c.t, err)
}

func (c *cluster) insert(id, code, server string) {
	c.t.Helper()
	c.exec(`INSERT INTO manage_ip_schedule_task VALUES (?, ?, '', ?, 'com.example.job.SettleJob', ?, '1', '')`, id, code, everySecond, server)
}

func (c *cluster) await(id, what string, cond func(belfry.JobInfo) bool) belfry.JobInfo {
	c.t.Helper()
	var job belfry.JobInfo
	testenv.Eventually(c.t, "job "+id+" "+what, func() bool { job = c.a.Job(id); return cond(job) })
	return job
}

func (c *cluster) awaitProblem(id, text string) belfry.JobInfo {
	c.t.Helper()
	return c.await(id, "to have a problem with "+text, func(j belfry.JobInfo) bool { return strings.Contains(j.Problem, text) })
}

// nodes waits for n successful runs of a job, and returns the nodes that they were on.
func (c *cluster) nodes(id string, n int) string {
	c.t.Helper()
	var nodes []string
	for _, run := range c.a.AwaitRuns(id, belfry.RunSucceeded, n) {
		nodes = append(nodes, run.Node)
	}
	slices.Sort(nodes)
	return strings.Join(slices.Compact(nodes), " ")
}

func TestRowsRunWhereTheySay(t *testing.T) {
	c := newCluster(t)
	c.insert("3", "on-b", "b")
	c.insert("4", "anywhere", "")
	c.exec(`UPDATE manage_ip_schedule_task SET task_conf = ?`, everySecond)
	for id, want := range map[string]string{"settle": "a", "on-b": "b"} {
		if got := c.nodes(id, 3); got != want {
			t.Errorf("%s ran on %s, want %s", id, got, want)
		}
	}
	c.await("sweep", "to be broadcast to both nodes", func(j belfry.JobInfo) bool { return j.Broadcast && c.nodes("sweep", 2) == "a b" })
	runs := c.b.AwaitRuns("anywhere", belfry.RunSucceeded, 3)
	if n := len(runs); len(slices.CompactFunc(runs, func(a, b belfry.RunInfo) bool { return a.Due.Equal(b.Due) })) != n {
		t.Error("a row without a server ran twice for one due time")
	}
	if c.a.Job("DEFAULT").ID != "" {
		t.Error("the scanner's own row became a job")
	}
}

func TestEditsSwitchesAndDeletesAreNoticed(t *testing.T) {
	c := newCluster(t)
	c.exec(`UPDATE manage_ip_schedule_task SET task_conf = '0 0 2 1 1 ? 2099' WHERE task_code = 'settle'`)
	c.await("settle", "to follow its new cron", func(j belfry.JobInfo) bool { return j.Next.Year() == 2099 })
	c.exec(`UPDATE manage_ip_schedule_task SET status = '0' WHERE task_code = 'settle'`)
	c.await("settle", "to be off", func(j belfry.JobInfo) bool { return j.State == "paused" })
	c.exec(`UPDATE manage_ip_schedule_task SET status = '1' WHERE task_code = 'settle'`)
	c.await("settle", "to be on", func(j belfry.JobInfo) bool { return j.State == "scheduled" })
	c.exec(`DELETE FROM manage_ip_schedule_task WHERE task_code = 'settle'`)
	c.await("settle", "to be gone", func(j belfry.JobInfo) bool { return j.ID == "" })

	c.a.Stop()
	c.b.Stop()
	c.a = c.start("a", "-off")
	c.await("sweep", "to go with the table", func(j belfry.JobInfo) bool { return j.ID == "" })
}

func TestABadRowStopsNoOther(t *testing.T) {
	c := newCluster(t)
	good := c.await("settle", "to exist", func(j belfry.JobInfo) bool { return j.ID != "" })
	c.exec(`UPDATE manage_ip_schedule_task SET task_conf = '0 0 25 * * ?' WHERE task_code = 'settle'`)
	c.insert("3", "twin", "")
	c.insert("4", "twin", "")
	c.insert("5", "later", "b")

	if bad := c.awaitProblem("settle", "hour"); bad.Schedule != good.Schedule || bad.Next.IsZero() {
		t.Errorf("the job has %q and is next at %v; want it to keep %q", bad.Schedule, bad.Next, good.Schedule)
	}
	c.awaitProblem("twin", "2 rows")
	c.a.AwaitRuns("later", belfry.RunSucceeded, 1)
}

func TestAJobSaysThatItsServerIsDown(t *testing.T) {
	c := newCluster(t)
	c.insert("3", "by-address", "192.0.2.7")
	c.awaitProblem("by-address", "192.0.2.7")

	c.b.Stop()
	c.insert("4", "on-b", "b")
	c.awaitProblem("on-b", "node")
	c.start("b")
	if got := c.nodes("on-b", 1); got != "b" {
		t.Errorf("it ran on %s", got)
	}
	c.await("on-b", "to have no problem", func(j belfry.JobInfo) bool { return j.Problem == "" })
}

func TestWithNothingConfigured(t *testing.T) {
	t.Parallel()
	p := demotest.Start(t, nil)
	p.Await("settled the accounts")
	p.Await("swept the local cache")
	p.Stop()
}
