package main

import (
	"database/sql"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/examples/internal/demotest"
)

const everySecond, newYear = "* * * * * *", "0 0 0 1 1 *"

func TestMain(m *testing.M) { demotest.Main(m, main) }

func start(t *testing.T) (_ *demotest.Process, path string) {
	t.Parallel()
	path = filepath.Join(t.TempDir(), "livecron.db")
	return demotest.Start(t, nil, "-db", path), path
}

func expect(t *testing.T, p *demotest.Process, id string, cron belfry.Schedule, active bool) {
	t.Helper()
	if job := p.Job(id); job.Schedule != cron || job.Paused == active {
		t.Errorf("%s has %q, paused %v; want %q, paused %v", id, job.Schedule, job.Paused, cron, !active)
	}
}

func TestEachOperationInterruptsTheRun(t *testing.T) {
	p, _ := start(t)
	p.Call(http.StatusOK, "POST /schedule/UPDATE/Report", "cron="+everySecond)
	for i, op := range []string{"restart", "reload", "cancel", "delete", "update"} {
		p.AwaitRuns("report", belfry.RunRunning, 1)
		p.Call(http.StatusOK, "POST /schedule/"+op+"/report", "cron="+newYear)
		p.AwaitRuns("report", belfry.RunInterrupted, i+1)
		if op == "cancel" || op == "delete" {
			expect(t, p, "report", everySecond, false)
			p.Call(http.StatusOK, "POST /schedule/restart/report", "")
		}
	}
	if list := p.Call(http.StatusOK, "POST /schedule/list/all", ""); !strings.Contains(list, `"name":"report","cron":"`+newYear+`","active":true`) {
		t.Errorf("the list is %s", list)
	}
}

func TestErrorsAndPanicsRollBack(t *testing.T) {
	p, path := start(t)
	for id, cause := range map[string]string{"overdraw": "CHECK constraint", "buggy": "panic: a bug"} {
		p.Call(http.StatusOK, "POST /schedule/update/"+id, "cron="+everySecond)
		if run := p.AwaitRuns(id, belfry.RunFailed, 2)[0]; !strings.Contains(run.Error, cause) {
			t.Errorf("%s failed with %q, want %q", id, run.Error, cause)
		}
	}
	p.Call(http.StatusOK, "POST /schedule/update/pay", "cron="+everySecond)
	p.AwaitRuns("pay", belfry.RunSucceeded, 1)
	p.Call(http.StatusOK, "POST /schedule/cancel/pay", "")
	paid := 10 * len(p.AwaitRuns("pay", belfry.RunSucceeded, 1))

	db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(60000)")
	demotest.Must(t, err)
	defer db.Close()
	var spending, total int
	demotest.Must(t, db.QueryRow(`SELECT sum(balance) FILTER (WHERE name = 'spending'), sum(balance) FROM accounts`).Scan(&spending, &total))
	if spending != paid || total != 1_000_000 {
		t.Errorf("spending has %d of %d, want %d of 1000000", spending, total, paid)
	}
}

func TestABadCronNameOrTokenChangesNothing(t *testing.T) {
	p, _ := start(t)
	p.Call(http.StatusOK, "POST /schedule/update/pay", "cron="+everySecond)

	p.Call(http.StatusBadRequest, "POST /schedule/update/pay", "cron=0 0 25 * * *")
	p.Call(http.StatusNotFound, "POST /schedule/cancel/pya", "")
	p.Call(http.StatusUnauthorized, "POST /schedule/cancel/pay", "", "Authorization: ")
	p.Call(http.StatusUnauthorized, "POST /schedule/cancel/pay", "", "Authorization: Bearer wrong")

	expect(t, p, "pay", everySecond, true)
	p.AwaitRuns("pay", belfry.RunSucceeded, len(p.AwaitRuns("pay", belfry.RunSucceeded, 0))+1)
}

func TestAJobIsAddedOnce(t *testing.T) {
	p, _ := start(t)
	const job = `{"task": "transfer", "args": {"amount": 5}, "schedule": "* * * * * *"}`
	p.Call(http.StatusCreated, "PUT /api/v1/jobs/tip", job, "If-None-Match: *")
	p.Call(http.StatusPreconditionFailed, "PUT /api/v1/jobs/tip", job, "If-None-Match: *")
	p.AwaitRuns("tip", belfry.RunSucceeded, 1)
}

func TestEditsOutliveARestart(t *testing.T) {
	p, path := start(t)
	p.Call(http.StatusOK, "POST /schedule/update/report", "cron="+everySecond)
	p.Call(http.StatusOK, "POST /schedule/cancel/pay", "")
	p.AwaitRuns("report", belfry.RunRunning, 1)
	p.Stop()

	p = demotest.Start(t, nil, "-db", path)
	expect(t, p, "report", everySecond, true)
	expect(t, p, "pay", "*/5 * * * * *", false)
	if run := p.AwaitRuns("report", belfry.RunInterrupted, 1)[0]; !strings.Contains(run.Error, "shut down") {
		t.Errorf("the run in flight at shutdown ended with %q", run.Error)
	}
}
