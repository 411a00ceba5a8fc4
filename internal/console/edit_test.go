package console

import (
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/spell"
)

// fill returns the editor's form as a browser would send it, with the given fields changed.
func (a answer) fill(changes ...string) []string {
	pairs := changes // the first value of a name counts
	for _, name := range a.find(`<(?:input|textarea|select)[^>]* name="(\w+)"`) {
		for _, value := range a.find(`<input (?:type="hidden"|id="\w+-input") name="` + name + `"[^>]* value="([^"]*)"`) {
			pairs = append(pairs, name, strings.ReplaceAll(value, "\n", ""))
		}
		for _, pattern := range []string{`"[^>]*>\n([^<]*)</textarea>`, `"[^>]* value="(true)" checked`, `".*<option value="(\w+)" selected`} {
			for _, value := range a.find(` name="` + name + pattern) {
				pairs = append(pairs, name, strings.ReplaceAll(value, "\n", "\r\n"))
			}
		}
	}
	return pairs
}

func (a answer) save(changes ...string) answer {
	return a.w.post(a.find(`id="editor"[^>]* action="([^"]*)"`)[0], a.fill(changes...)...)
}

func (a answer) faults(field, want string) answer {
	a.w.t.Helper()
	if got := a.find(`id="` + field + `-error"[^>]*>([^<]*)`)[0]; !strings.Contains(got, want) || want == "" && got != "" {
		a.w.t.Errorf("the error at %s is %q, want %q", field, got, want)
	}
	return a
}

func TestEveryFieldOfAJobIsShown(t *testing.T) {
	shown := map[string]bool{"id": true}
	for _, f := range compared {
		shown[f.Name] = true
	}
	for _, name := range spell.Fields(reflect.TypeFor[belfry.Job]()) {
		if !shown[name] {
			t.Errorf("the console has no field %s", name)
		}
	}
}

func TestNewJob(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		form := w.get("edit")
		form.save("id", "a", "task", "ok", "schedule", "@daily", "timeout", "30", "attempts", "many").is(http.StatusUnprocessableEntity).
			faults("timeout", "30").faults("attempts", "whole number").faults("schedule", "")
		form.save("id", "a", "task", "ok", "schedule", "@daily", "args", "{").faults("args", "is not JSON")
		form.save("id", "a", "task", "ok").faults("schedule", "is required")

		form.save("id", " a ", "task", "ok", "schedule", "0 9 * * *", "zone", "Europe/Berlin", "args", "{\r\n\"n\": 12345678901234567890}", "paused", "true",
			"start", "2000-02-01 09:00", "timeout", "90s", "overlap", "queue", "run_on", "alpha\r\nzone=b", "shards", "2", "shard_args", "\r\nsouth").follow().says("Saved: a")
		got, err := json.Marshal(w.job("a").Job)
		check(t, err)
		const want = `{"id":"a","task":"ok","args":{"n":12345678901234567890},"schedule":"0 9 * * *","zone":"Europe/Berlin","start":"2000-02-01T09:00:00+01:00",` +
			`"paused":true,"timeout":"1m30s","overlap":"queue","run_on":["alpha","zone=b"],"shards":2,"shard_args":["","south"]}`
		if string(got) != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}

		w.get("job?id=a").click("Copy").save("id", "b").follow()
		copied := w.job("b").Job
		if copied.ID = "a"; copied.Revision() != w.job("a").Revision() {
			t.Errorf("the copy is %+v", copied)
		}
		form.save("id", "a", "task", "fail", "schedule", "@daily").faults("id", "exists").save().faults("id", "exists")
	})
}

// The translations match the scheduler's English, so this notices when that changes.
func TestCommonMistakesAreToldInChinese(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		w.header.Set("Accept-Language", "zh-CN")
		w.post("preview", "schedule", "0 24 * * *").faults("schedule", `cron 表达式 "0 24 * * *" 的第 2 个字段（时）：24 超出范围；请写 0-23，午夜是 0`)
		w.post("preview", "schedule", "0 0 9 ? * 2-6").faults("schedule", "在 Quartz 和 Spring 中含义不同（分别是 Monday to Friday 和 Tuesday to Saturday）；请改用星期的名称")

		prose := regexp.MustCompile(`[a-z]{2,},? [a-z]{2,}|\([a-z]`)
		for field, mistakes := range map[string][]string{
			"schedule": {"", "9", "0 9 * *", "unix:0 0 9 * * *", "quartz:0 9 * * *", "spring:0 9 * * *", "60 * * * *", "0 0 32 * *", "0 0 1 13 *", "0 0 * * x",
				"quartz:0 0 0 ? * 0", "0 0 0 1 1 ? 1900", "*/0 * * * *", "1,,2 * * * *", "0 ? * * *", "quartz:0 0 9 1 * MON", "0 0 30 2 *",
				"5m", "2030-03-01 09:00", "@often", "@every 5", "@at noon"},
			"timeout":  {"soon", "-5s"},
			"zone":     {"Mars"},
			"attempts": {"-1"},
			"end":      {"1999-01-01 09:00"},
			"id":       {strings.Repeat("1", 256)},
		} {
			for _, mistake := range mistakes {
				var j belfry.Job
				ed := &editor{now: form{"id": "a", "task": "ok", "schedule": "@daily"}, Errors: form{}}
				ed.now[field] = mistake
				if ed.apply(&j) == nil {
					ed.blame(w.s.Put(t.Context(), j))
				}
				if got := languages[1].Reason(ed.Errors[field]); got == "" || prose.MatchString(got) {
					t.Errorf("%s %q: %q", field, mistake, got)
				}
			}
		}
	})
}

func TestFormSentTwiceRunsOnce(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		form, sms := w.get("edit"), []string{"id", "sms", "task", "ok", "schedule", "@now"}
		form.save(sms...).follow()
		time.Sleep(time.Second)
		again := form.save(sms...).faults("id", "has already run")
		runs := func() int { return len(w.get("runs").find(`<tr data-key="([^"]*)"`)) }
		if runs() != 1 {
			t.Fatalf("%d runs", runs())
		}
		if again.save().follow(); runs() != 2 {
			t.Errorf("%d runs after the id was used anew", runs())
		}
	})
}

func TestEditKeepsWhatWasNotTouched(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		check(t, w.s.Declare(belfry.Job{
			ID: oddID, Task: "ok", Schedule: "@every 1h", Description: " two\nlines ", Args: json.RawMessage(`{"a":"<\u0026>"}`), Overwrite: belfry.OverwriteNever,
			Shards: 2, ShardArgs: []string{"a\nb", " "}, Misfire: belfry.MisfireSkip, AtMostOnce: true,
			Zone: "Europe/Berlin", End: time.Date(2000, 10, 29, 1, 30, 0, 0, time.UTC), // the second 02:30 of that night
		}))
		want := w.job(oddID).Job
		want.Timeout = time.Minute
		w.get(link("edit", "id", oddID)).save("timeout", "1m").follow()
		if got := w.job(oddID).Job; got.Revision() != want.Revision() {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	})
}

func TestConflictWarnsAndMerges(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		w.put(belfry.Job{ID: "a", Task: "ok", Schedule: "@daily"})
		form := w.get("edit?id=a")
		w.put(belfry.Job{ID: "a", Task: "ok", Schedule: "@hourly"})
		warned := form.save("description", "mine").is(http.StatusConflict).says("Someone else changed this job", "Schedule @daily @hourly")
		if j := w.job("a"); j.Description != "" || j.Schedule != "@hourly" {
			t.Fatalf("a conflict wrote %+v", j.Job)
		}
		warned.save().follow()
		if j := w.job("a"); j.Description != "mine" || j.Schedule != "@hourly" {
			t.Errorf("the second save wrote %+v", j.Job)
		}
	})
}

func TestAllowVetoes(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		w.handler = New(w.s, Options{Tokens: w.tokens, Allow: func(j belfry.Job) error {
			if j.Task == "exec" {
				return errors.New("no commands here")
			}
			return nil
		}})
		w.get("edit").save("id", "a", "task", "exec", "schedule", "@daily").says("no commands here").save("task", "ok").follow()
		w.get("edit?id=a").save("task", "exec").is(http.StatusUnprocessableEntity).says("no commands here")
		if got := w.job("a").Task; got != "ok" {
			t.Errorf("the task is %q", got)
		}
	})
}

func TestPreview(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		for schedule, want := range map[string]string{
			"0 9 * * MON-FRI":      "At 09:00, Monday to Friday Mon 2000-01-03 09:00:00 +01:00",
			"@every 90m":           "Every 1 hour 30 minutes Sat 2000-01-01 01:00:00",
			"@delay 1500ms":        "1.5 seconds after each run ends",
			"@at 2000-07-01 09:00": "Once, at 2000-07-01 09:00:00 +02:00",
			"@in 2d":               "Once, 2 days after it is saved Mon",
			"@now":                 "Once, as soon as it is saved",
			"@manual":              "Only when asked No times ahead.",
			"@trigger dusk":        "When the trigger dusk says",
		} {
			w.post("preview", "schedule", schedule, "zone", "Europe/Berlin").says(want).faults("schedule", "").faults("id", "").faults("task", "")
		}
		w.post("preview", "schedule", "0 24 * * *", "task", "ok").faults("schedule", "hour").omits("No node has this task")
		w.post("preview", "task", "okk").faults("task", "").says("No node has this task")
		w.post("preview", "schedule", "@daily", "zone", "Mars").faults("zone", "Mars")
		w.post("preview", "schedule", "@daily", "args", "{").faults("args", "is not JSON").says("2000-01-06 00:00:00 +08:00")

		w.put(belfry.Job{ID: "a", Task: "ok", Schedule: "@every 1h"})
		time.Sleep(10 * time.Minute)
		w.get("edit?id=a").says("Every hour Sat 2000-01-01 09:00:00") // an edit keeps its place on the grid
	})
}
