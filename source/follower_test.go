package source_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/testenv"
	"github.com/belfry/belfry/source"
)

func follow(t *testing.T, path string, fo source.Follower) *node {
	n := startNode(t, nil)
	f, err := source.ReadFile(path)
	must(t, err)
	stop, err := fo.Start(t.Context(), n.Scheduler, f)
	must(t, err)
	t.Cleanup(stop)
	return n
}

func jobAt(hour string) string {
	return "jobs:\n  - id: a\n    task: t\n    schedule: 0 " + hour + " * * *\n"
}

func TestReload(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path := writeFile(t, dir, "jobs.yaml", jobAt("1")+"  - {id: b, task: t, schedule: '@daily'}")
	n := follow(t, path, source.Follower{})
	n.want("a", "0 1 *", `"source":"file:jobs"`)

	writeFile(t, dir, "jobs.yaml", jobAt("2"))
	n.await("a", "0 2 *")
	n.want("b", "not found")

	for _, broken := range []struct {
		spoil func()
		log   string
	}{
		{func() { writeFile(t, dir, "jobs.yaml", jobAt("25")) }, "jobs.yaml:4: "},
		{func() { writeFile(t, dir, "jobs.yaml", "") }, "the file is empty"},
		{func() { must(t, os.Remove(path)) }, "open "},
	} {
		broken.spoil()
		testenv.Eventually(t, broken.log, func() bool { return n.logged(broken.log) > 0 })
		n.want("a", "0 2 *")
	}

	// An editor's rename, and then a swap of links as Kubernetes does it.
	must(t, os.Rename(writeFile(t, dir, "new", jobAt("3")), path))
	n.await("a", "0 3 *")
	for _, hour := range []string{"4", "5"} {
		must(t, os.Symlink(writeFile(t, dir, hour, jobAt(hour)), filepath.Join(dir, "link")))
		must(t, os.Rename(filepath.Join(dir, "link"), path))
		n.await("a", "0 "+hour+" *")
	}
	if count := n.logged("was not reloaded"); count != 3 {
		t.Errorf("three faults were logged %d times", count)
	}
}

func TestReloadWaitsForASlowWriter(t *testing.T) {
	if t.Parallel(); runtime.GOOS != "linux" {
		t.Skip("only Linux tells whether a file is open for writing")
	}
	path := writeFile(t, t.TempDir(), "jobs.yaml", jobAt("1"))
	n := follow(t, path, source.Follower{})
	file, err := os.Create(path)
	must(t, err)
	_, err = file.WriteString("jobs:\n") // valid, and would remove the job
	must(t, err)
	time.Sleep(1500 * time.Millisecond)
	n.want("a", "0 1 *")
	_, err = file.WriteString(jobAt("2")[len("jobs:\n"):])
	must(t, err)
	must(t, file.Close())
	n.await("a", "0 2 *")
}

func TestFileCalendarsAndTables(t *testing.T) {
	t.Parallel()
	dir, db := t.TempDir(), openSQLite(t)
	exec(t, db, createTable, insert+"('row', '', '0 0 3 * * ?', 'A', '', '1', '')")
	holiday := func(date string) {
		writeFile(t, dir, "2099.json", `{"year": 2099, "days": [{"name": "节", "date": "`+date+`", "isOffDay": true}]}`)
	}
	const jobs = "calendars:\n  cn: {holiday_cn: 2099.json}\njobs:\n  - {id: a, task: t, schedule: 0 9 * * *, start: 2099-01-01, calendar: cn}\n"
	holiday("2099-01-01") // a Thursday
	n := follow(t, writeFile(t, dir, "jobs.yaml", jobs+"tables:\n  - {scan: 20ms, classes: {A: {task: b}}}"), source.Follower{DB: db})
	firstDay := func() int {
		times, err := n.NextTimes(t.Context(), "a", 1)
		must(t, err)
		return times[0].Day()
	}
	if n.want("row", `"task":"b"`); firstDay() != 2 {
		t.Errorf("the first run is on day %d", firstDay())
	}
	exec(t, db, "UPDATE "+table+" SET status = '0'")
	n.await("row", `"paused":true`)

	holiday("2099-01-02")
	testenv.Eventually(t, "the new holiday", func() bool { return firstDay() == 1 })
	writeFile(t, dir, "jobs.yaml", jobs+"  - {id: other, task: t, schedule: '@daily'}")
	n.await("row", "not found")
}
