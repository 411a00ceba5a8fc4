package belfry_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry"
)

func TestBadInputNamesTheFieldAndChangesNothing(t *testing.T) {
	long := func(n int) string { return `"` + strings.Repeat("x", n) + `"` }
	cases := []struct{ patch, field, cause string }{
		{`"task": null`, "task", "is required"},
		{`"task": ` + long(129), "task", "the limit is 128"},
		{`"args": 42`, "args", "cannot unmarshal number"},
		{`"args": ` + long(1<<20), "args", "the limit is 1048576"},
		{`"task": "other", "args": ` + strings.Repeat(`{"a":[`, 33) + strings.Repeat("]}", 33), "args", "over 64 levels"},
		{`"schedule": null`, "schedule", "is required"},
		{`"schedule": "TZ=UTC"`, "schedule", ""},
		{`"schedule": "0 24 * * *"`, "schedule", "24"},
		{`"schedule": "0 0 0 1 1 ? 1999", "initial_delay": null`, "schedule", ""},
		{`"schedule": "@every 5"`, "schedule", "unit"},
		{`"schedule": "@every 0s"`, "schedule", "at least 1ms"},
		{`"schedule": "@delay -1s"`, "schedule", "negative"},
		{`"schedule": "@at tomorrow"`, "schedule", "is not a time"},
		{`"schedule": "@at 2030-02-30 09:00"`, "schedule", "is not a time"},
		{`"schedule": "@at 0001-01-01T00:00:00Z"`, "schedule", "1970-2261"},
		{`"schedule": "@now please"`, "schedule", "takes nothing"},
		{`"schedule": "@trigger"`, "schedule", "needs a name"},
		{`"schedule": "5m"`, "schedule", `write "@every 5m" to repeat, or "@in 5m"`},
		{`"schedule": "2030-03-01T09:00:00Z"`, "schedule", `write "@at 2030-03-01T09:00:00Z"`},
		{`"schedule": "every 5m"`, "schedule", "@every 5m"},
		{`"schedule": "@evry 1h"`, "schedule", "@every 5m"},
		{`"schedule": "“0 9 * * *”"`, "schedule", "quotation marks"},
		{`"schedule": "@once"`, "schedule", "@once"},
		{`"schedule": ` + long(3000), "schedule", "the limit is 2048"},
		{`"zone": "Mars/Olympus"`, "zone", "Mars/Olympus"},
		{`"zone": "Asia/Tokyo", "schedule": "TZ=UTC @daily"`, "zone", "contradicts"},
		{`"start": "2080-01-01", "end": "2079-01-01"`, "end", "before start"},
		{`"description": "a\u0000"`, "description", "U+0000"},
		{`"attempts": -1`, "attempts", "outside"},
		{`"attempts": 2, "at_most_once": true`, "attempts", "at_most_once"},
		{`"misfire": "never"`, "misfire", "once, skip, all"},
		{`"overlap": "parallel"`, "overlap", "skip, queue, replace, allow"},
		{`"overwrite": "true"`, "overwrite", "always, never"},
		{`"run_on": "a,b"`, "run_on", "as a list"},
		{`"run_on": [` + strings.Repeat(`"a",`, 600) + `"a"]`, "run_on", "the limit is 1000"},
		{`"run_on": [""]`, "run_on", "empty"},
		{`"shards": 100000000`, "shards", "outside 1-1000"},
		{`"shards": 2, "broadcast": true`, "shards", "broadcast"},
		{`"shards": 2, "overlap": "allow"`, "overlap", "shards"},
		{`"shards": 2, "misfire": "all"`, "misfire", "shards"},
		{`"shards": 2, "shard_args": ["a", "b", "c"]`, "shard_args", "raise shards"},
		{`"schedule": "@now", "calendar": "office"`, "calendar", "one-off"},
	}
	on(t, simulated, func(w *world) {
		n := w.node(belfry.Config{})
		n.put(job("j", "@daily", "ok"))
		before := n.get("j")
		for _, c := range cases {
			bad, fresh := job("j", "@daily", "ok", c.patch), job("fresh", "@daily", "ok")
			_, previewErr := n.Preview(w.ctx, bad, 1)
			for _, err := range []error{n.Put(w.ctx, fresh, bad), n.Add(w.ctx, fresh, bad), n.edit("j", func(j *belfry.Job) { *j = bad }), previewErr} {
				w.refused(err, c.field, c.cause)
				w.contains(fmt.Sprint(err), `job "j": `+c.field+": ")
			}
			if !strings.Contains(c.patch, "1999") { // a date that has passed must not stop a program from starting
				w.refused(n.Declare(fresh, bad), c.field, c.cause)
			}
		}
		for id, cause := range map[string]string{"": "is required", "a\x00": "U+0000", "\xff": "UTF-8", strings.Repeat("x", 256): "the limit is 255"} {
			w.refused(n.Put(w.ctx, job(id, belfry.Now, "ok")), "id", cause)
		}
		w.refused(n.Put(w.ctx, job("k", belfry.Now, "ok"), job("k", belfry.Now, "ok")), "id", "twice")
		w.refused(n.Put(w.ctx, job("k", "@daily", "ok", `"end": "1999-01-01"`)), "end", "would never run")
		w.refused(n.Put(w.ctx, job("k", belfry.Off, "ok")), "schedule", "declared job")
		w.refused(n.Put(w.ctx, belfry.Job{ID: "k", Task: "t", Schedule: belfry.Now, Timeout: -1}), "timeout", "negative")
		w.refused(n.Put(w.ctx, belfry.Job{ID: "k", Task: "t", Schedule: belfry.Now, Args: []byte("{")}), "args", "not JSON")
		w.equal("jobs", n.ids(belfry.JobFilter{}), "j")
		w.equal("revision", n.get("j").Revision(), before.Revision())

		n.put(job("timer", "@in 1h", "ok", `"end": "2000-01-02"`))
		w.refused(n.edit("timer", func(j *belfry.Job) { j.InitialDelay = 2 * day }), "end", "would never run")
	})
}

func TestAPastedScheduleIsStoredAsIfTyped(t *testing.T) {
	on(t, inMemory, func(w *world) {
		n := w.node(belfry.Config{})
		for pasted, typed := range map[belfry.Schedule]belfry.Schedule{
			"\u00a0０\t９\u3000＊ * MON–FRI\n": "0 9 * * MON-FRI",
			"\u200b＠every\u00a0５m":          "@every 5m",
			"＠at 2030-03-01  09：00":         "@at 2030-03-01T09:00:00+08:00",
			"@trigger 结算（夜）":                "@trigger 结算（夜）",
		} {
			n.put(job("j", pasted, "ok", `"zone": " GMT＋08:00"`))
			w.equal("schedule and zone", []any{n.get("j").Schedule, n.get("j").Zone}, []any{typed, "GMT+08:00"})
		}
	})
}

func TestOnlyRealNestingOfArgumentsCounts(t *testing.T) {
	on(t, inMemory, func(w *world) {
		n := w.client(belfry.Config{})
		for _, args := range []string{
			strings.Repeat("[", 64) + "1,2" + strings.Repeat("]", 63) + ",[]]",
			"[" + strings.Repeat("{},", 100) + "{}]",
			`["\\", "\"` + strings.Repeat("[", 100) + `"]`,
		} {
			n.put(belfry.Job{ID: "j", Task: "any", Schedule: belfry.Now, Args: []byte(args)})
		}
	})
}

type message struct {
	Phone string  `json:"phone"`
	Price float64 `json:"price"`
}

func (m *message) Validate() error {
	if m.Phone == "" {
		return errors.New("phone is required")
	}
	return nil
}

func TestArgumentsAreCheckedAgainstTheirTask(t *testing.T) {
	on(t, inMemory, func(w *world) {
		n, sms := w.client(belfry.Config{}), belfry.NewTask[message]("sms")
		sms.Handle(n.Scheduler, nil)
		raw := func(args string) belfry.Job {
			return belfry.Job{ID: "j", Task: "sms", Schedule: belfry.Now, Args: []byte(args)}
		}
		for _, c := range []struct {
			job   belfry.Job
			cause string
		}{
			{sms.Job("j", belfry.Now, message{}), "phone is required"},
			{belfry.NewTask[*message]("pointer").Job("j", belfry.Now, &message{}), "phone is required"},
			{sms.Job("j", belfry.Now, message{Phone: "1", Price: math.NaN()}), "NaN"},
			{belfry.NewTask[json.RawMessage]("raw").Job("j", belfry.Now, []byte("\"\xff\"")), "UTF-8"},
			{raw(""), "phone is required"},
			{raw(`{"fone": "1"}`), `did you mean "phone"?`},
		} {
			w.refused(n.Put(w.ctx, c.job), "args", c.cause)
		}
	})
}

func TestEveryFieldComesBackAsItWasPut(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.node(belfry.Config{})
		w.ok(n.PutCalendar(w.ctx, office))
		var full belfry.Job
		w.ok(json.Unmarshal([]byte(fullJob), &full))
		big := "ok \x00😀" + strings.Repeat("x", 1<<20-20)
		n.put(full, job("big", belfry.Now, big))
		text, err := json.Marshal(n.get(full.ID).Job)
		w.ok(err)
		w.equal("job", string(text), fullJob)
		n.run()
		w.equal("a megabyte of arguments arrives whole", w.next().Args == big, true)
	})
}

func TestABadConfigIsRefused(t *testing.T) {
	for want, cfg := range map[string]belfry.Config{
		"Workers": {Workers: -1},
		"Drain":   {Drain: -time.Second},
		"Node":    {Node: "a,b"},
		"Labels":  {Labels: map[string]string{"a=b": "c"}},
		"zone":    {Zone: "Mars/Olympus"},
	} {
		if _, err := belfry.New(cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}
