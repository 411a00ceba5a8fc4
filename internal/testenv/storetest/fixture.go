package storetest

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/calendar"
)

const (
	dumpFile     = "testdata/format1.sql"
	contentsFile = "testdata/format1.json"
)

// Fixture is a dump of a store's first format, which every release must open.
// BELFRY_TEST_REWRITE_FIXTURE=1 makes it anew; that is only right while the format is unreleased.
type Fixture struct {
	Schema string
	// Empty makes an empty database, and returns a pool on it and a way to open it.
	Empty func() (*sql.DB, func() (*belfry.Store, error))
	// Backslashes is set if they are escapes in SQL strings.
	Backslashes bool
}

// contents is all that users can read from a store.
type contents struct {
	Jobs      []belfry.JobInfo
	Runs      []belfry.RunInfo
	Changes   []belfry.Change
	Calendars []calendar.Calendar
}

func (n *Node) contents() contents {
	t, ctx := n.t, n.t.Context()
	calendars, err := n.Calendars(ctx)
	Must(t, err)
	c := contents{All(t, n.Jobs(ctx, belfry.JobFilter{})), All(t, n.Runs(ctx, belfry.RunFilter{})), All(t, n.Changes(ctx, belfry.ChangeFilter{})), calendars}
	for i := range c.Jobs {
		c.Jobs[i].Problem = "" // it is worked out, not stored
	}
	return c
}

func (c contents) text(t testing.TB) string {
	text, err := json.MarshalIndent(c, "", " ")
	Must(t, err)
	return string(text) + "\n"
}

// Check opens the dump, reads all of it, and has a node take up its unfinished work.
func (f Fixture) Check(t *testing.T) {
	if os.Getenv("BELFRY_TEST_REWRITE_FIXTURE") != "" {
		f.rewrite(t)
	}
	ctx, n := t.Context(), f.restore(t)
	var want contents
	text, err := os.ReadFile(contentsFile)
	Must(t, errors.Join(err, json.Unmarshal(text, &want)))
	lines := strings.Split(n.contents().text(t), "\n")
	for i, line := range strings.Split(want.text(t), "\n") {
		if lines[i] != line {
			t.Fatalf("%s:%d has %s, but the dump now reads %s", contentsFile, i+1, line, lines[i])
		}
	}
	for _, job := range everyKind() {
		if got, err := n.Get(ctx, job.ID); err != nil || got.Revision() != job.Revision() {
			t.Errorf("got %+v (%v), want %+v", got.Job, err, job)
		}
	}
	if tasks, err := n.Tasks(ctx); !slices.ContainsFunc(tasks, func(i belfry.TaskInfo) bool { return i.Name == "held" && i.Paused }) {
		t.Errorf("the paused task is missing from %+v (%v)", tasks, err)
	}

	resumed := make(chan string, 10)
	flaky.Handle(n.Scheduler, func(_ context.Context, r *belfry.Run[string]) error {
		resumed <- fmt.Sprintf("%s/%d %s, attempt %d", r.JobID, r.Shard, r.Args, r.Attempt)
		return nil
	})
	Must(t, errors.Join(n.Declare(declared()), n.RunNow(ctx, "failed"), n.RunNow(ctx, "retrying"), n.ResumeTask(ctx, Echo.Name())))
	n.Start()
	n.Echoes("overdue", "late")
	var got []string
	for range 4 {
		select {
		case run := <-resumed:
			got = append(got, run)
		case <-time.After(time.Minute):
			t.Fatalf("only %q ran", got)
		}
	}
	slices.Sort(got)
	if want := []string{"crashed/0 hang, attempt 2", "failed/0 fail, attempt 1", "half done/1 hang in shard 1, attempt 2", "retrying/0 retry, attempt 2"}; !slices.Equal(got, want) {
		t.Errorf("the node took up %q, want %q", got, want)
	}
	if job, err := n.Get(ctx, "declared"); !slices.Equal(job.Edited, []string{"paused"}) {
		t.Errorf("the declared job has lost its edit: %+v (%v)", job, err)
	}
}

func (f Fixture) restore(t *testing.T) *Node {
	dump, err := os.ReadFile(dumpFile)
	Must(t, err)
	db, open := f.Empty()
	Script(t, db, string(dump))
	return NewNode(t, Opened(open())(t))
}

var (
	flaky  = belfry.NewTask[string]("flaky")
	future = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)
)

func declared() belfry.Job { return Echo.Job("declared", belfry.Manual, "from code") }

// everyKind has each kind of schedule and each field. None of it comes due.
func everyKind() []belfry.Job {
	job := func(id string, schedule belfry.Schedule, set func(*belfry.Job)) belfry.Job {
		j := Echo.Job(id, schedule, `it's "北京" \`)
		j.Zone = "UTC"
		set(&j)
		return j
	}
	return []belfry.Job{
		job("cron", "quartz:0 15 10 ? * 6L", func(j *belfry.Job) {
			j.Start, j.End, j.Calendar, j.Description = future, future.AddDate(1, 0, 0), "office", "月末结算"
		}),
		job("every", belfry.Every(time.Hour), func(j *belfry.Job) {
			j.Start, j.Misfire, j.Overlap, j.Timeout, j.Attempts = future, belfry.MisfireAll, belfry.OverlapQueue, time.Minute, 3
		}),
		job("delay", belfry.Delay(time.Minute), func(j *belfry.Job) { j.InitialDelay, j.Paused = time.Hour, true }),
		job("短信 42", belfry.At(future), func(j *belfry.Job) { j.Expire, j.AtMostOnce = time.Hour, true }),
		job("manual", belfry.Manual, func(j *belfry.Job) { j.Zone, j.RunOn = "Asia/Shanghai", []string{"a", "disk=ssd"} }),
		job("trigger", belfry.Trigger("tides"), func(j *belfry.Job) { j.Paused = true }),
		job("shards", belfry.Manual, func(j *belfry.Job) { j.Shards, j.ShardArgs = 2, []string{"Beijing", "Shanghai"} }),
		job("broadcast", belfry.Manual, func(j *belfry.Job) { j.Broadcast = true }),
	}
}

// rewrite dumps a store in the middle of its work.
func (f Fixture) rewrite(t *testing.T) {
	db, open := f.Empty()
	ctx, n := belfry.WithActor(t.Context(), "admin"), NewNode(t, Opened(open())(t))
	flaky.Handle(n.Scheduler, func(ctx context.Context, r *belfry.Run[string]) error {
		switch {
		case r.Args == "fail":
			return belfry.Permanent(errors.New("no such number"))
		case r.Args == "retry":
			return belfry.RetryAfter(time.Until(future), errors.New("busy"))
		case r.Shard == r.Shards-1:
			<-ctx.Done()
		}
		return ctx.Err()
	})
	half, expired := flaky.Job("half done", belfry.Now, "hang in shard 1"), Echo.Job("expired", belfry.At(time.Unix(1e9, 0)), "stale")
	half.Shards, expired.Expire = 2, time.Minute
	Must(t, errors.Join(
		n.Declare(declared()),
		n.PutCalendar(ctx, calendar.Calendar{Name: "office", Off: []calendar.Day{{Date: "2200-01-01"}}, Work: []calendar.Day{{Date: "2200-01-04"}}}),
		n.Put(ctx, everyKind()...), n.Pause(ctx, "declared"), n.PauseTask(ctx, "held"), n.RunNow(ctx, "shards"),
		n.Put(ctx, half, expired, flaky.Job("crashed", belfry.Now, "hang"), flaky.Job("failed", belfry.Now, "fail"), flaky.Job("retrying", belfry.Now, "retry"))))
	stop := n.Start()
	n.Await(3, belfry.RunFilter{Trouble: true})
	n.Await(3, belfry.RunFilter{State: belfry.RunSucceeded})
	n.Await(2, belfry.RunFilter{State: belfry.RunRunning})
	Must(t, errors.Join(n.PauseTask(ctx, Echo.Name()), n.Put(ctx, Echo.Job("overdue", belfry.Now, "late"))))

	// Nodes are left out, as they describe the machine, and so are generated ids.
	dump := f.Schema + f.inserts(t, db, "belfry_jobs", "") + f.inserts(t, db, "belfry_runs", "id") + f.inserts(t, db, "belfry_events", "id") +
		f.inserts(t, db, `belfry_docs WHERE kind <> 'lease' AND value NOT LIKE '%"addresses"%'`, "")
	stop()
	Must(t, errors.Join(os.MkdirAll("testdata", 0o755), os.WriteFile(dumpFile, []byte(dump), 0o644)))
	Must(t, os.WriteFile(contentsFile, []byte(f.restore(t).contents().text(t)), 0o644))
}

// inserts returns the statements that refill a table, without one of its columns.
func (f Fixture) inserts(t *testing.T, db *sql.DB, from, without string) string {
	rows, err := db.Query("SELECT * FROM " + from + " ORDER BY 1")
	Must(t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	Must(t, err)
	cells := make([]any, len(columns))
	for i := range cells {
		cells[i] = new(string)
	}
	var dump strings.Builder
	for rows.Next() {
		Must(t, rows.Scan(cells...))
		var names, values []string
		for i, name := range columns {
			if name != without {
				names, values = append(names, name), append(values, f.literal(*cells[i].(*string)))
			}
		}
		fmt.Fprintf(&dump, "INSERT INTO %s (%s) VALUES (%s);\n", strings.Fields(from)[0], strings.Join(names, ", "), strings.Join(values, ", "))
	}
	Must(t, rows.Err())
	return dump.String()
}

func (f Fixture) literal(text string) string {
	if _, err := strconv.ParseInt(text, 10, 64); err == nil {
		return text
	}
	if f.Backslashes {
		text = strings.ReplaceAll(text, `\`, `\\`)
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}
