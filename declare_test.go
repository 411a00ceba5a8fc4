package belfry_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry"
)

// redeploy stops n, and starts a build that declares jobs.
func (n *node) redeploy(jobs ...belfry.Job) *node {
	n.w.Helper()
	n.w.ok(n.stop())
	return n.w.start(jobs...)
}

// wantJob waits for a job's schedule, state and edited fields, such as "@daily paused [paused]".
func (n *node) wantJob(id, want string) {
	n.w.Helper()
	n.w.await("job "+id, func() any {
		info, err := n.Get(n.w.ctx, id)
		if err != nil {
			return err
		}
		return fmt.Sprintf("%s %s %v", info.Schedule, info.State, info.Edited)
	}, want)
}

const (
	y2090 belfry.Schedule = "0 0 0 1 1 ? 2090"
	y2091 belfry.Schedule = "0 0 0 1 1 ? 2091"
	y2092 belfry.Schedule = "0 0 0 1 1 ? 2092"
)

func TestARedeployAppliesChangesAndKeepsEdits(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.start(job("changed", y2090, "ok"), job("edited", y2090, "ok"), job("dropped", y2090, "ok"))
		n.reschedule("changed", y2092)
		w.ok(n.Pause(w.ctx, "changed"))
		n.reschedule("edited", y2092)
		w.ok(n.Pause(w.ctx, "dropped"))

		n = n.redeploy(job("changed", y2091, "ok"), job("edited", y2090, "new"))
		n.wantJob("changed", string(y2091)+" paused [paused]")
		n.wantJob("edited", string(y2092)+" scheduled [schedule]")
		edited := n.get("edited")
		w.equal("args, source and what it says", []any{string(edited.Args), edited.Source, edited.Declared.Schedule}, []any{`"new"`, "app", y2090})
		n.wantState("dropped", "gone")
		w.ok(n.Reset(w.ctx, "edited"))
		n.wantJob("edited", string(y2090)+" scheduled []")
		w.equal("next", n.get("edited").Next.Year(), 2090)

		n = n.redeploy(job("dropped", y2090, "ok"))
		n.wantJob("dropped", string(y2090)+" paused [paused]")
		n.redeploy().wantState("dropped", "gone")
	})
}

func TestOverwriteAlwaysAndNever(t *testing.T) {
	on(t, everywhere, func(w *world) {
		const always, never = `"overwrite": "always"`, `"overwrite": "never"`
		n := w.start(job("always", y2090, "ok", always), job("never", y2090, "ok", never))
		n.reschedule("always", y2092)
		n.wantJob("always", string(y2092)+" scheduled [schedule]")
		n = n.redeploy(job("always", y2090, "ok", always), job("never", y2091, "ok", never))
		n.wantJob("always", string(y2090)+" scheduled []")
		n.wantJob("never", string(y2090)+" scheduled [schedule]")
		w.ok(n.Reset(w.ctx, "never"))
		n.wantJob("never", string(y2091)+" scheduled []")
	})
}

func TestPutAndCancelAreRefusedOnADeclaredJob(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.start(job("j", y2090, "ok"))
		err := n.Put(w.ctx, job("other", y2090, "ok"), job("j", y2091, "ok"))
		w.is(err, belfry.ErrDeclared)
		w.contains(err.Error(), "declared by app: change it in its source, or use Update or Pause")
		_, err = n.Cancel(w.ctx, "j")
		w.is(err, belfry.ErrDeclared)
		w.is(n.Add(w.ctx, job("j", y2091, "ok")), belfry.ErrExists)
		w.refused(n.Declare(job("j", y2091, "ok")), "id", "declared twice")
		w.equal("jobs", n.ids(belfry.JobFilter{}), "j")
		n.put(job("undeclared", y2090, "ok"))
		w.refused(n.Reset(w.ctx, "undeclared"), "id", "no source")
	})
}

func TestARollingDeployAndItsRollback(t *testing.T) {
	on(t, databases, func(w *world) {
		v1 := []belfry.Job{job("both", y2090, "ok"), job("old", y2090, "ok")}
		v2 := []belfry.Job{job("both", y2091, "ok"), job("new", y2090, "ok")}
		want := func(n *node, ids string, both belfry.Schedule) {
			w.Helper()
			w.await("jobs", func() any { return n.ids(belfry.JobFilter{}) }, ids)
			n.wantJob("both", string(both)+" scheduled []")
		}
		a := w.named("a", v1...)
		want(a, "both old", y2090)
		b := w.named("b", v2...)
		want(b, "both new old", y2091)

		w.ok(a.stop())
		want(b, "both new", y2091)
		a = w.named("a", v1...) // an old binary, restarted mid-deploy
		want(a, "both new old", y2091)

		w.ok(b.stop()) // which completes a rollback
		want(a, "both old", y2090)
		w.ok(a.stop())
		want(a, "both old", y2090) // with no holder alive, nothing is dropped
	})
}

func TestADeclaredOneOffRunsOnceWhateverIsDeployed(t *testing.T) {
	on(t, simulated, func(w *world) {
		build := func(at belfry.Schedule, fields ...string) []belfry.Job {
			return []belfry.Job{job("at", at, "ok", fields...), job("now", belfry.Now, "ok", fields...)}
		}
		const first, second = "@at 2000-01-01T00:00:01Z", "@at 2000-01-01T00:00:03Z"
		n := w.start(build(first)...)
		w.until(2 * time.Second)
		n = n.redeploy(build(first, `"zone": "Asia/Tokyo"`, `"end": "2001-01-01"`)...)
		n = n.redeploy(build(second)...)
		w.until(4 * time.Second)
		n = n.redeploy(build(first)...)
		w.until(5 * time.Second)
		w.wantStarts("at", "1s 3s")
		w.wantStarts("now", "0s")
		n.wantState("at", "idle")
	})
}

func TestASourceThatDropsARunningJobLetsItFinish(t *testing.T) {
	on(t, simulated, func(w *world) {
		n := w.start()
		w.ok(n.DeclareSource(w.ctx, belfry.Source{Name: "file", Jobs: []belfry.Job{job("j", "@every 1s", "sleep 2700ms")}}))
		w.until(2500 * time.Millisecond)
		w.ok(n.DeclareSource(w.ctx, belfry.Source{Name: "file"}))
		n.wantState("j", "gone")
		w.until(5 * time.Second)
		runs := n.wantHistory("j", "skipped×2 succeeded")
		w.equal("due times", join(runs, func(r belfry.RunInfo) any { return r.Due.Sub(w.epoch) }), "1s 0s")
	})
}

func TestABadRowOfASourceHarmsNoOtherAndKeepsItsLastGoodSelf(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.start()
		declare := func(problems map[string]string, jobs ...belfry.Job) error {
			return n.DeclareSource(w.ctx, belfry.Source{Name: "table", Jobs: jobs, Problems: problems})
		}
		w.ok(declare(nil, job("was good", y2090, "ok")))
		w.refused(declare(nil, job("bad", "every day", "ok")), "schedule", "bad")
		w.ok(declare(map[string]string{"was good": "row 1 is bad", "never good": "row 2 is bad"}, job("good", "@every 1h", "ok")))
		w.equal("job", w.next().JobID, "good")
		n.wantProblem("was good", "row 1 is bad")
		n.wantJob("was good", string(y2090)+" scheduled []")
		n.wantProblem("never good", "row 2 is bad")

		w.ok(declare(nil, job("was good", y2091, "ok"), job("never good", "@every 1h", "ok")))
		w.equal("job", w.next().JobID, "never good")
		w.equal("problems", n.ids(belfry.JobFilter{Only: "problem"}), "")
		w.refused(n.DeclareSource(w.ctx, belfry.Source{Name: "app"}), "name", "Config.App")
	})
}

// hold makes n hold a source whose jobs are all homebound.
func (n *node) hold(source string, jobs ...belfry.Job) *node {
	n.w.Helper()
	n.w.ok(n.DeclareSource(n.w.ctx, belfry.Source{Name: source, Jobs: jobs, Homebound: func(belfry.Job) bool { return true }}))
	return n
}

// wantRunsOn runs a job by hand a few times, and wants its calls on these nodes each time.
func (n *node) wantRunsOn(id, nodes string) {
	n.w.Helper()
	for range 4 {
		n.w.ok(n.RunNow(n.w.ctx, id))
		n.w.equal("nodes of "+id, sorted(n.w.take(len(strings.Fields(nodes))), func(c *call) any { return c.node }), nodes)
		n.wantState(id, "idle")
	}
}

func TestAHomeboundJobStaysWithTheNodesThatHoldItsSource(t *testing.T) {
	on(t, databases, func(w *world) {
		a := w.node(belfry.Config{Node: "a"}).hold("one", job("j", belfry.Manual, "ok"), job("shards", belfry.Manual, "ok", `"shards": 2`)).run()
		b := w.node(belfry.Config{Node: "b"}).hold("other", job("k", belfry.Manual, "ok")).run()
		// The node that is asked would be the first to claim it, and a has yet to hear of b.
		a.wantRunsOn("k", "b")
		b.wantRunsOn("j", "a")
		b.wantRunsOn("shards", "a a")
		w.ok(b.edit("j", func(j *belfry.Job) { j.Description = "edited" }))
		w.equal("edited", b.get("j").Edited, "[description]")
		b.wantRunsOn("j", "a")
		w.ok(a.stop())
		b.wantRunsOn("j", "b")
	})
}

func TestAHomeboundJobStaysWithTheVersionsThatHaveIt(t *testing.T) {
	on(t, inSQLite, func(w *world) {
		all := job("all", belfry.Manual, "ok", `"broadcast": true`)
		a := w.node(belfry.Config{Node: "a"}).hold("file", all, job("old", belfry.Manual, "ok"), job("changed", belfry.Manual, "v1")).run()
		second := []belfry.Job{all, job("new", belfry.Manual, "ok"), job("changed", belfry.Manual, "v2", `"broadcast": true`)}
		b := w.node(belfry.Config{Node: "b"}).hold("file", second...).run()
		time.Sleep(5 * time.Second)
		b.wantRunsOn("old", "a")
		a.wantRunsOn("new", "b")
		a.wantRunsOn("changed", "b")
		a.wantRunsOn("all", "a b")
		a.hold("file", second...)
		time.Sleep(5 * time.Second)
		a.wantRunsOn("changed", "a b")
	})
}

func TestConfigOverridesAndExcludesDeclaredJobs(t *testing.T) {
	on(t, simulated, func(w *world) {
		cfg := belfry.Config{Schedules: map[string]string{"moved": "@every 2s", "off": "-", "func": "@every 3s"}, Exclude: []string{"excluded"}}
		n := w.node(cfg, job("moved", "@every 1s", "ok"), job("off", "@every 1s", "ok"), job("excluded", "@every 1s", "ok"), job("off in code", belfry.Off, "ok"))
		ran := make(chan time.Duration, 10)
		tick := func(context.Context) error { ran <- time.Since(w.epoch); return nil }
		w.ok(n.Func("func", "", tick, func(j *belfry.Job) { j.InitialDelay = time.Second }))
		w.refused(n.Func("typo", "61 * * * *", tick), "schedule", "61")
		w.ok(n.Func("typo", belfry.Off, tick)) // the refusal left no task behind
		n.run()
		w.until(4 * time.Second)
		w.equal("jobs", n.ids(belfry.JobFilter{}), "func moved")
		w.wantStarts("moved", "0s 2s 4s")
		w.equal("starts of the function", []time.Duration{<-ran, <-ran}, "[1s 4s]")
	})
}

func TestATripThroughJSONIsNoEdit(t *testing.T) {
	on(t, inMemory, func(w *world) {
		n := w.start(job("j", y2090, "", `"args": "a > b && c"`, `"start": "2030-01-01"`, `"zone": "Asia/Kolkata"`))
		text, err := json.Marshal(n.get("j").Job)
		w.ok(err)
		w.ok(n.Update(w.ctx, "j", func(j *belfry.Job) error { return json.Unmarshal(text, j) }))
		w.equal("edited", n.get("j").Edited, "[]")
	})
}

func TestAMisspeltOverrideIsWarnedOf(t *testing.T) {
	on(t, inMemory, func(w *world) {
		var log strings.Builder
		cfg := belfry.Config{
			Schedules: map[string]string{"hourly": "-", "night": "-"}, Exclude: []string{"weekly", "week"},
			Logger: slog.New(slog.NewTextHandler(&log, nil)),
		}
		n := w.node(cfg, job("hourly", "@hourly", "ok"), job("nightly", "@daily", "ok"), job("weekly", "@weekly", "ok")).run()
		w.ok(n.stop())
		w.equal("warnings", regexp.MustCompile(`job=\w+`).FindAllString(log.String(), -1), "[job=night job=week]")
	})
}
