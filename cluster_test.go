package belfry_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/belfry/belfry"
)

// nodes lists the cluster as "name:state".
func (n *node) nodes() string {
	n.w.Helper()
	nodes, err := n.Nodes(n.w.ctx)
	n.w.ok(err)
	return join(nodes, func(n belfry.NodeInfo) any { return n.Name + ":" + n.State })
}

// cluster starts nodes with the given names, and waits until all know of each other.
func (w *world) cluster(names ...string) (nodes []*node) {
	w.Helper()
	for _, name := range names {
		nodes = append(nodes, w.node(belfry.Config{Node: name, Labels: map[string]string{"rack": "r-" + name}}).run())
	}
	for _, n := range nodes {
		w.equal("nodes", n.nodes(), join(names, func(name string) any { return name + ":active" }))
	}
	return nodes
}

func nodeOf(c *call) any { return c.node }

func TestEachDueTimeRunsOnceAndTheWorkSpreads(t *testing.T) {
	on(t, databases, func(w *world) {
		nodes := w.cluster("a", "b", "c")
		nodes[0].put(append(many(probe, 100, "ok"), job("tick", "@every 20ms", "ok"))...)
		seen, busy := map[string]bool{}, map[string]bool{}
		for len(busy) < 3 || len(seen) < 120 {
			c := w.next()
			what := fmt.Sprint(c.JobID, c.Due)
			if seen[what] || len(seen) > 3000 {
				w.Fatalf("%s ran again, or a node got no work: %v", what, busy)
			}
			seen[what], busy[c.node] = true, true
		}
		w.await("timers left", func() any { return nodes[1].ids(belfry.JobFilter{}) }, "tick")
	})
}

func TestEditsReachARunOnAnotherNode(t *testing.T) {
	on(t, databases, func(w *world) {
		worker, client := w.start(), w.client(belfry.Config{})
		// Only simulated time can be measured.
		within := func(what string, act func()) {
			began := time.Now()
			if act(); w.kind == "sqlite" && time.Since(began) > 500*time.Millisecond {
				w.Errorf("%s took %v", what, time.Since(began))
			}
		}
		var c *call
		within("Put", func() { client.put(job("j", "@every 1h", "hold")); c = w.next() })
		c.Log.Info("halfway")
		w.await("the log so far is shared", func() any { return client.runs("j")[0].Log != "" }, true)
		within("Stop", func() { w.ok(client.Stop(w.ctx, "j")); w.cancelled(c) })
		within("RunNow", func() { w.ok(client.RunNow(w.ctx, "j")); c = w.next() })
		within("Cancel", func() { client.cancel("j", belfry.Interrupted); w.cancelled(c) })
		worker.wantHistory("j", "interrupted interrupted")
		client.put(job("k", y2090, "ok"))
		within("Update", func() { client.reschedule("k", belfry.Now); w.next() })
	})
}

func TestTwoServicesAndTwoBuildsShareADatabase(t *testing.T) {
	on(t, databases, func(w *world) {
		mail, fresh := belfry.NewTask[string]("mail"), belfry.NewTask[string]("fresh")
		old := w.named("old", job("report", "@every 1h", "ok"))
		old.put(fresh.Job("timer", belfry.Now, "ok"))
		old.wantProblem("timer", `no live node has task "fresh"`)

		other := w.client(belfry.Config{Node: "other", App: "mailer"})
		mail.Handle(other.Scheduler, w.handler("other"))
		w.ok(other.Declare(mail.Job("digest", "@every 1h", "ok")))
		other.run()
		w.equal("runs", sorted(w.take(2), func(c *call) any { return c.JobID + "@" + c.node }), "digest@other report@old")

		build := w.node(belfry.Config{Node: "new"}, job("report", "@every 1h", "ok"), fresh.Job("feature", "@every 1h", "ok"))
		fresh.Handle(build.Scheduler, w.handler("new"))
		build.run()
		w.equal("runs", sorted(w.take(2), func(c *call) any { return c.JobID + "@" + c.node }), "feature@new timer@new")
		w.await("jobs", func() any { return old.ids(belfry.JobFilter{}) }, "digest feature report")
	})
}

func TestRunOnPinsByNameLabelOrAddress(t *testing.T) {
	on(t, databases, func(w *world) {
		n := w.cluster("a", "b")[0]
		for runOn, want := range map[string]string{`"b"`: "b", `" rack = r-b "`: "b", `["gone", "a"]`: "a", `"::ffff:127.0.0.1"`: "a b"} {
			n.put(job(runOn, belfry.Now, "ok", `"broadcast": true`, `"run_on": `+runOn))
			n.wantState(runOn, "gone")
			w.equal(runOn, sorted(w.callsOf(runOn), nodeOf), want)
		}
	})
}

func TestAJobWhosePinnedHostIsDownWaitsAndSaysSo(t *testing.T) {
	on(t, databases, func(w *world) {
		a := w.named("a")
		a.put(job("j", "@every 1h", "ok", `"run_on": "b"`))
		a.wantProblem("j", `no live node has task "probe" and matches run_on b`)
		a.quiet()
		w.named("b")
		w.equal("node", w.next().node, "b")
		a.wantProblem("j", "")
	})
}

func TestDrainLastsUntilARestartAndDisableBeyondIt(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.start()
		w.is(n.DrainNode(w.ctx, "nobody"), belfry.ErrNotFound)
		n.put(job("under way", belfry.Now, "hold"))
		c := w.next()
		w.ok(n.DrainNode(w.ctx, "a"))
		n.put(job("j", belfry.Now, "ok"))
		n.wantProblem("j", "node a could run it, but is draining")
		c.end(nil)
		n.wantHistory("under way", "succeeded")
		n.wantState("j", "scheduled")
		n = n.redeploy()
		n.wantHistory("j", "succeeded")

		w.ok(n.DisableNode(w.ctx, "127.0.0.1"))
		n.put(job("k", belfry.Now, "ok"))
		n = n.redeploy()
		w.equal("nodes", n.nodes(), "a:disabled")
		n.wantProblem("k", "is disabled")
		w.ok(n.EnableNode(w.ctx, "a"))
		n.wantHistory("k", "succeeded")
	})
}

func TestAVeryLongRunIsNeverTakenAway(t *testing.T) {
	on(t, inSQLite, func(w *world) { longRun(w, 90*time.Second) })
}

func TestARunThatOutlastsTheLeaseIsNotTakenAwayOnAServer(t *testing.T) {
	on(t, servers, func(w *world) { longRun(w, 13*time.Second) })
}

func longRun(w *world, d time.Duration) {
	n := w.cluster("a", "b")[0]
	n.put(job("j", belfry.Now, "sleep "+d.String()))
	time.Sleep(d)
	n.wantHistory("j", "succeeded")
	w.equal("calls", w.unread(), 1)
}

func TestADeadNodesRunsMoveWithTheirKeys(t *testing.T) {
	on(t, inSQLite, func(w *world) {
		cut := &faulty{}
		a := w.node(belfry.Config{Node: "a", Store: cut.wrap(w.connect())}).run()
		a.put(job("timer", belfry.Now, "hold", `"attempts": 1`), job("careful", belfry.Now, "hold", `"at_most_once": true`),
			job("chain", "@delay 1s", "sleep 1s"), job("shards", belfry.Now, "hold", `"shards": 2`))
		w.take(5)
		b := w.named("b")
		cut.dead.Store(true)
		for _, c := range w.take(4) {
			w.equal("node and attempt", fmt.Sprint(c.node, c.Attempt), "b2")
			w.contains(join(w.callsOf(c.JobID)[:c.Shards], func(c *call) any { return c.Key }), c.Key)
			if took := c.at.Sub(w.epoch); took > 15*time.Second {
				w.Errorf("%s moved after %v", c.JobID, took)
			}
		}
		w.contains(b.wantHistory("careful", "lost")[0].Error, "node a died")
		b.wantState("careful", "gone")
		b.wantHistory("chain", "lost succeeded running")
		w.equal("nodes", b.nodes(), "a:dead b:active")
	})
}

func TestTheFirstNodeGivesTheStoreItsZone(t *testing.T) {
	on(t, everywhere, func(w *world) {
		first := w.client(belfry.Config{Zone: "Asia/Shanghai"})
		first.put(job("j", "0 9 * * *", "ok"))
		second, err := belfry.New(belfry.Config{Store: w.connect()})
		w.ok(err)
		w.equal("zone", second.Zone(), "Asia/Shanghai")
		times, err := w.client(belfry.Config{Zone: "Europe/Paris"}).NextTimes(context.Background(), "j", 1)
		w.ok(err)
		w.equal("next, as any node sees it", times[0].Format("15:04 -07"), "09:00 +08")
	})
}
