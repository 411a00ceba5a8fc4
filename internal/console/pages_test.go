package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/calendar"
)

func TestEmptyPages(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		for _, to := range everyPage {
			if got := w.get(to).is(http.StatusOK).Header().Get("Content-Security-Policy"); !strings.HasPrefix(got, "default-src 'none'") || strings.Contains(got, "unsafe") {
				t.Errorf("%s has the policy %q", to, got)
			}
		}
		w.get("./").says("No jobs yet")
		for _, to := range []string{"nothing", "jobs/a", "run?job=a&key=b", "edit?id=a", "job?id=%00"} {
			w.get(to).is(http.StatusNotFound)
		}
		for _, to := range []string{"jobs?only=odd", "jobs?q=%ff", "runs?after=x", "runs?state=odd"} {
			w.get(to).is(http.StatusBadRequest)
		}
	})
}

func TestWhyDidThisNotRun(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		ctx := t.Context()
		check(t, w.s.PutCalendar(ctx, calendar.Calendar{Name: "office"}))
		w.put(
			belfry.Job{ID: "fine", Task: "ok", Schedule: "@hourly"},
			belfry.Job{ID: "homeless", Task: "ok", Schedule: "@hourly", RunOn: []string{"beta"}},
			belfry.Job{ID: "failing", Task: "fail", Schedule: "@hourly"},
			belfry.Job{ID: "weekend", Task: "ok", Schedule: "0 9 * * *", Calendar: "office"},
			belfry.Job{ID: "manual", Task: "ok", Schedule: "@manual"},
			belfry.Job{ID: "hanging", Task: "wait", Schedule: "@delay 1m"},
			belfry.Job{ID: "overrun", Task: "wait", Schedule: "@hourly"},
			belfry.Job{ID: "queued", Task: "wait", Schedule: "@hourly", Overlap: belfry.OverlapQueue},
			belfry.Job{ID: "retrying", Task: "fail", Schedule: "@now", Attempts: 1000},
			belfry.Job{ID: "sent", Task: "ok", Schedule: "@now"},
			belfry.Job{ID: "unsent", Task: "fail", Schedule: "@in 2h", Attempts: 2, Args: json.RawMessage(`{"to":42}`)},
			belfry.Job{ID: "stale", Task: "ok", Schedule: "@at 2000-01-01 07:00", Expire: time.Minute},
			belfry.Job{ID: "dropped", Task: "ok", Schedule: "@in 1h"},
		)
		w.post("act?verb=cancel&id=dropped", "confirmed", "yes")
		time.Sleep(2*time.Hour + 10*time.Minute)
		for id, want := range map[string]string{
			"fine":     "On schedule The next run is due in 50m.",
			"homeless": `no live node has task "ok" and matches run_on beta It has been waiting since 2000-01-01 09:00:00.`,
			"overrun":  "Due times from 2000-01-01 10:00:00 on are skipped until it ends",
			"queued":   "Another run follows when it ends",
			"failing":  "The last 2 due times failed no luck for failing",
			"weekend":  "The run due at 2000-01-01 09:00:00 did not start calendar office: Saturday",
			"manual":   "It has no next time",
			"hanging":  "Attempt 1 has been under way on alpha for 2h10m.",
			"retrying": "It waits to be tried again",
			"sent":     "The run due at 2000-01-01 08:00:00 succeeded",
			"unsent":   "The run due at 2000-01-01 10:00:00 failed no luck for unsent",
			"stale":    "did not start it was 1h late, and expires after 1m",
			"dropped":  "It was removed By admin, at 2000-01-01 08:00:00.",
		} {
			w.get(link("job", "id", id)).is(http.StatusOK).says(want)
		}
		times := w.get("job?id=homeless").find(`<time>2000-01-01 (\d\d):00:00`)
		if want := []string{"09", "11", "12", "13", "14"}; !slices.Equal(times, want) {
			t.Errorf("at 10:10 a job held up since 09:00 lists the hours %q, want %q", times, want)
		}
		w.get("job?id=never").is(http.StatusNotFound).says("There is no job with this id")
		w.get("jobs?q=sent").says("The history has runs of sent")
		w.get("./").says("failing failing no luck for failing", "problem homeless", "slow hanging", "failed unsent no luck", "expired stale").omits("All is well")

		w.header.Set("Accept-Language", "zh-TW,en;q=0.5")
		w.get("job?id=homeless").says(`没有既有任务 "ok" 又符合 run_on beta 的在线节点`)
		w.get("job?id=weekend").says("日历 office：周六")
		w.get("job?id=stale").says("延误了 1h，超过过期时限 1m")
		w.post("prefer", "lang", "en")

		run := w.get("job?id=unsent").says(`"to": 42`).click("Details").says("Attempt 2", "Node alpha", "INFO unsent", "Attempts")
		run.click("Run again").follow().says("Asked for a run: unsent", "It waits to be tried again")
	})
}

func TestLateJob(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		for i := range 150 {
			w.put(belfry.Job{ID: fmt.Sprint("busy-", i), Task: "wait", Schedule: "@now"})
		}
		w.put(belfry.Job{ID: "a", Task: "wait", Schedule: "@in 1s"})
		time.Sleep(time.Minute)
		w.get("job?id=a").says("It is late It was due 59s ago.")
		w.get("./").says("late a It was due 59s ago", "More: late")
	})
}

func TestShardsThatWait(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		w.put(belfry.Job{ID: "retried", Task: "fail", Schedule: "@every 1h", Shards: 2, Attempts: 100})
		w.get("job?id=retried").says("A shard waits to be tried again").omits("have not started")
		w.post("act?verb=cancel&id=retried", "confirmed", "yes")

		w.put(belfry.Job{ID: "few", Task: "wait", Schedule: "@every 1h", Shards: 2})
		w.get("job?id=few").says("It is running").omits("have not started")
		w.put(belfry.Job{ID: "many", Task: "wait", Schedule: "@every 1h", Shards: 101})
		w.get("job?id=many").says("Some of its shards have not started Each waits for a worker on the node that it was dealt to.")

		w.put(belfry.Job{ID: "starved", Task: "wait", Schedule: "@every 1h", Shards: 2})
		w.get("./").says("All is well")
		time.Sleep(time.Minute)
		w.get("./").says("late starved Its shards have waited 1m").omits("late few", "late many")
	})
}

func TestBusyNodesAreNamed(t *testing.T) {
	d := jobData{nodes: []belfry.NodeInfo{
		{Name: "full", State: "active", Tasks: []string{"sms"}, Running: 2, Workers: 2},
		{Name: "free", State: "active", Tasks: []string{"sms"}, Running: 1, Workers: 2},
		{Name: "other", State: "active", Tasks: []string{"mail"}, Running: 2, Workers: 2},
	}}
	d.Task = "sms"
	if got := (&page{language: languages[0]}).busyNodes(&d); got != "\nAll workers are busy on full." {
		t.Errorf("got %q", got)
	}
}

func TestPagingAndBulkVerbs(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		var want, got []string
		for i := range 2*pageSize + 1 {
			want = append(want, fmt.Sprintf("sms-%03d", i))
			w.put(belfry.Job{ID: want[i], Task: "ok", Schedule: "@in 1h"}, belfry.Job{ID: fmt.Sprint("other-", i), Task: "ok", Schedule: "@now"})
		}
		a := w.get("jobs?q=SMS")
		for _, a := range []answer{a, a.click("Next page"), a.click("Next page").click("Next page").omits("Next page")} {
			got = append(got, a.find(`name="pick" value="([^"]*)"`)...)
		}
		if !slices.Equal(got, want) {
			t.Errorf("the pages hold %q", got)
		}
		if rows := w.get("runs").click("Next page").click("Next page").find(`<tr data-key="([^"]*)"`); len(rows) != 1 {
			t.Errorf("the last page of runs holds %q", rows)
		}

		w.post("act?verb=pause&back=jobs%3Fonly%3Dpaused", "pick", "sms-001", "pick", "sms-002", "pick", "gone").follow().
			says("Paused: 2 of 3 jobs", `job "gone": not found`, "sms-001", "sms-002").omits("sms-003")
		w.post("act?verb=pause").follow().says("Select at least one job first.")
		w.get("./").omits("Select at least one job first.")

		w.put(belfry.Job{ID: "busy", Task: "wait", Schedule: "@now"})
		w.post("act?verb=cancel", "pick", "sms-001", "pick", "busy").is(http.StatusOK).says("This cannot be undone. sms-001 busy")
		w.job("sms-001")
		w.post("act?verb=cancel&back=jobs", "pick", "sms-001", "pick", "busy", "confirmed", "yes").follow().
			says("Cancelled: 2 of 2 jobs 1 had already started").omits("sms-001")
	})
}

func TestOldRunIsFound(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		w.put(belfry.Job{ID: "a", Task: "fail", Schedule: "@every 1m", Attempts: 2, Shards: 100})
		first := w.get("runs").find(`href="(run\?[^"]*)"`)[0]
		time.Sleep(7*time.Minute + 30*time.Second)
		w.get(first).says("Run due at 2000-01-01 08:00:00 failed", "attempt 2")
		w.get("job?id=a").says("0 failed alpha", "99 failed alpha").omits("waiting")
	})
}

func TestRunsEndedBy(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		w.get("runs?until=2000-01-01T09:00").says("No run matches")
		w.put(belfry.Job{ID: "a", Task: "ok", Schedule: "* * * * *"}, belfry.Job{ID: "b", Task: "ok", Schedule: "@every 45s"})
		time.Sleep(70*time.Minute + time.Second)
		for until, want := range map[string]string{"08:01": "08:01", "08:02": "08:02", "08:37:59": "08:37", "09:10": "09:10", "23:00": "09:10"} {
			if got := w.get("runs?job=a&until=2000-01-01T" + until).find(`class="row"[^>]*>([^<]*)`); len(got) == 0 || got[0] != "2000-01-01 "+want+":00" {
				t.Errorf("the runs that ended by %s are %q", until, got)
			}
		}
		w.get("runs?job=a&until=2000-01-01T08:52").click("Next page").says("08:02:00", "08:01:00").omits("08:03:00")
		w.get("runs?until=2000-01-01T07:59").says("No run matches")
		w.get("runs?until=noon").is(http.StatusBadRequest)
	})
}

func TestShardsAndSource(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		check(t, w.s.Declare(belfry.Job{ID: "a", Task: "ok", Schedule: "0 9 * * *", Shards: 2, ShardArgs: []string{"north", "south"}}))
		w.get("job?id=a").says("Source shop", "0 north waiting 1 south waiting").omits("Cancel job", "Differs")
		time.Sleep(2 * time.Hour)
		w.get("edit?id=a").save("schedule", "0 10 * * *").follow().
			says("0 north succeeded alpha", "Differs from its source Reset to source Schedule 0 9 * * * 0 10 * * *").
			click("Reset to source").says("The edits and any pause are dropped")
		w.post("act?verb=reset&id=a", "confirmed", "yes")
		if got := w.job("a").Schedule; got != "0 9 * * *" {
			t.Errorf("after a reset the schedule is %q", got)
		}
		w.get("audit?job=a").says("admin reset a Schedule 0 10 * * * 0 9 * * *")
	})
}

func TestNodesAndTasks(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		w.get("nodes").says("alpha this node", "0 of 100 workers busy").click("Drain").follow().says("draining").
			click("Disable").follow().says("disabled").click("Enable").follow().says("active")
		tasks := w.get("tasks").click("Pause").follow()
		w.put(belfry.Job{ID: "a", Task: "fail", Schedule: "@now", Attempts: 1})
		w.get("tasks").says("fail paused 1")
		w.get("job?id=a").says(`task "fail" is paused`)
		tasks.click("Resume").follow().says("fail active 0")
	})
}

func TestDeadNodeIsAConcernUntilItReturns(t *testing.T) {
	now := time.Now()
	var d overviewData
	d.addNodes(languages[0], []belfry.NodeInfo{
		{Name: "back", State: "active", Started: now, Workers: 10},
		{Name: "back", State: "dead", Started: now.Add(-time.Hour), Workers: 10},
		{Name: "gone", State: "dead", Seen: now.Add(-time.Minute), Workers: 10},
	}, now)
	if want := []concern{{"dead", "gone", "This node was found dead 1m ago.", "nodes"}}; !slices.Equal(d.Concerns, want) || d.Nodes != 1 || d.Workers != 10 {
		t.Errorf("got %+v", d)
	}
}

func TestCalendars(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		upload := func(text string) answer {
			var body bytes.Buffer
			form := multipart.NewWriter(&body)
			check(t, form.WriteField("name", "cn"))
			file, err := form.CreateFormFile("files", "2000.json")
			check(t, err)
			fmt.Fprint(file, text)
			check(t, form.Close())
			return w.send(http.MethodPost, "calendars", form.FormDataContentType(), body.String()).follow()
		}
		upload("[").says("That did not work", "No calendars yet")
		a := upload(`{"year":2000,"days":[{"name":"春节","date":"2000-02-07","isOffDay":true},{"name":"春节","date":"2000-02-12","isOffDay":false}]}`)
		if got := a.says("Saved: cn").find(`<span class="(?:holiday|makeup)"[^>]*>(\d+)`); !slices.Equal(got, []string{"7", "12"}) {
			t.Errorf("the marked days are %q", got)
		}
		a.omits("are not loaded").click("2001").says("The holidays of 2001 are not loaded")
		w.post("act?verb=delete&id=cn&back=calendars", "confirmed", "yes").follow().says("Deleted: cn", "No calendars yet")
	})
}

// oddID would break a page, a link or a form that did not treat it as text.
const oddID = "../<b id=x>\"'&?#%2F+ {{.}}\n订单"

func TestTextStaysText(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		args := json.RawMessage(`"</textarea><b id=x>"`)
		check(t, w.s.Put(belfry.WithActor(t.Context(), oddID),
			belfry.Job{ID: oddID, Task: "fail", Schedule: "@every 1h", Description: oddID, Args: args},
			belfry.Job{ID: "b", Task: oddID, Schedule: "@daily"}))
		job := w.get(w.get("jobs").find(`href="(job\?[^"]*)"`)[0])
		pages := []answer{job, job.click("Details"), job.click("Edit"), job.click("Cancel job"), job.click("Pause").follow(),
			w.get("./"), w.get("runs"), w.get("audit"), w.get("tasks"), w.get("jobs?q=" + url.QueryEscape(oddID))}
		for _, a := range pages {
			if a.is(http.StatusOK).says(`<b id=x>"'&?#%2F+ {{.}} 订单`); strings.Contains(a.Body.String(), "<b id=x>") {
				t.Errorf("text became markup: %s", a.text())
			}
		}
	})
}

func TestTextCannotPassForOther(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		const id = "a\u202e\x1b\n\"b"
		w.put(belfry.Job{ID: id, Task: "fail", Schedule: "@every 1h", Description: "\u202e", Args: json.RawMessage("\"\u202e\"")})
		job := w.get(link("job", "id", id)).says(`no luck for a\u202e\x1b "b`).omits("\u202e", "\x1b")
		if log := job.click("Details").find(`(?s)<pre id="log"[^>]*>(.*?)<`); !slices.Equal(log, []string{"01-01 08:00:00.000 INFO a\\u202e\\x1b\n    \"b\n"}) {
			t.Errorf("the log is %q", log)
		}
		before := w.job(id)
		job.click("Copy").save("id", "copy").is(http.StatusSeeOther)
		if got := w.job("copy"); got.Description != before.Description || !bytes.Equal(got.Args, before.Args) {
			t.Errorf("the copy is %+v", got.Job)
		}
	})
}
