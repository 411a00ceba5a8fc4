package belfry_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/belfry/belfry"
)

// hooked starts a node whose probe has a hook. That is a call too, of shard -1,
// which waits for its end and has the failed shards as its ShardArg.
func (w *world) hooked() *node {
	n, task := w.client(belfry.Config{}), belfry.NewTask[string]("probe")
	task.AfterShards = func(ctx context.Context, r *belfry.Run[string], failed []int) error {
		r.Args, r.ShardArg = "hold", fmt.Sprint(failed)
		return w.handler("a")(ctx, r)
	}
	task.Handle(n.Scheduler, w.handler("a"))
	return n.run()
}

// shards waits for n calls, and returns them by shard.
func (w *world) shards(n int) []*call {
	w.Helper()
	return slices.SortedFunc(slices.Values(w.take(n)), func(a, b *call) int { return cmp.Compare(a.Shard, b.Shard) })
}

func TestAFailedShardIsRetriedAloneAndTheHookRunsOnce(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.hooked()
		n.put(job("j", belfry.Now, "hold", `"shards": 3`, `"shard_args": "0=Beijing, 2=Guangzhou"`))
		shards := w.shards(3)
		w.equal("shards", join(shards, func(c *call) any { return fmt.Sprintf("%d/%d=%s", c.Shard, c.Shards, c.ShardArg) }), "0/3=Beijing 1/3= 2/3=Guangzhou")
		shards[0].end(nil)
		shards[1].end(belfry.RetryAfter(0, errBoom))
		shards[2].end(belfry.Permanent(errBoom))
		retry := w.next()
		w.equal("retry", fmt.Sprint(retry.Key, retry.Attempt), shards[1].Key+"2")
		n.quiet()
		retry.end(nil)
		hook := w.next()
		w.equal("hook", fmt.Sprintf("%d/%d %s", hook.Shard, hook.Shards, hook.ShardArg), "-1/3 [2]")
		n.wantState("j", "running")
		hook.end(nil)
		n.wantState("j", "gone")
		n.quiet()
		w.equal("history", sorted(n.runs("j"), func(r belfry.RunInfo) any { return fmt.Sprint(r.Shard, ":", r.State) }), "0:succeeded 1:failed 1:succeeded 2:failed")
	})
}

func TestShardsSpreadEvenlyAsNodesComeAndGo(t *testing.T) {
	on(t, databases, func(w *world) {
		n := w.cluster("a", "b")[0]
		n.put(job("shards", belfry.Manual, "ok", `"shards": 6`), job("broadcast", belfry.Manual, "ok", `"broadcast": true`))
		spread := func(id string, count int, want string) {
			w.Helper()
			w.ok(n.RunNow(w.ctx, id))
			w.equal(id, sorted(w.take(count), nodeOf), want)
			n.wantState(id, "idle")
		}
		spread("shards", 6, "a a a b b b")
		c := w.named("c")
		w.equal("nodes", n.nodes(), "a:active b:active c:active")
		spread("broadcast", 3, "a b c") // after which each node knows of c
		spread("shards", 6, "a a b b c c")
		w.ok(c.stop())
		w.ok(n.DrainNode(w.ctx, "b"))
		spread("shards", 6, "a a a a a a")
		spread("broadcast", 1, "a")
	})
}

func TestOverlapIsJudgedAcrossAllShards(t *testing.T) {
	on(t, simulated, func(w *world) {
		n := w.start()
		n.put(job("j", "@every 2s", "hold", `"shards": 2`, `"attempts": 2`))
		shards := w.shards(2)
		shards[0].end(nil)
		w.until(2500 * time.Millisecond)
		shards[1].end(belfry.RetryAfter(500*time.Millisecond, errBoom)) // the skipped time does not supersede this retry
		w.next().end(nil)
		w.until(4 * time.Second)
		w.wantStarts("j", "0s 0s 3s 4s 4s")
		n.wantHistory("j", "succeeded failed succeeded skipped running running")
	})
}

func TestTheNextRunSupersedesAShardsRetry(t *testing.T) {
	on(t, simulated, func(w *world) {
		n := w.start()
		n.put(job("j", "@every 5s", "hold", `"shards": 2`, `"attempts": 2`))
		for range 2 {
			for _, c := range w.take(2) {
				c.end(later)
			}
		}
		w.until(6 * time.Second)
		w.ok(n.Pause(w.ctx, "j"))
		w.ok(n.RunNow(w.ctx, "j"))
		w.until(7 * time.Second)
		w.wantStarts("j", "0s 0s 5s 5s 6s 6s")
	})
}

func TestAFailingHookBacksOffAlthoughTheJobIsDue(t *testing.T) {
	on(t, simulated, func(w *world) {
		w.hooked().put(job("j", "@every 1s", "ok", `"shards": 2`, `"attempts": 3`))
		w.until(0)
		w.shards(3)[0].end(belfry.RetryAfter(2500*time.Millisecond, errBoom))
		w.until(2600 * time.Millisecond)
		w.wantStarts("j", "0s 0s 0s 2.5s")
	})
}

func TestCancelReachesEveryShard(t *testing.T) {
	on(t, everywhere, func(w *world) {
		n := w.hooked()
		n.put(job("j", belfry.Now, "hold", `"shards": 3`))
		w.take(3)[0].end(later)
		n.wantHistory("j", "failed running running")
		n.cancel("j", belfry.Interrupted)
		n.wantHistory("j", "failed interrupted interrupted interrupted")
		w.is(n.RunNow(w.ctx, "j"), belfry.ErrNotFound)
		n.quiet()
	})
}

func TestShardsThatOnlyWaitForAWorkerAreRemoved(t *testing.T) {
	on(t, simulated, func(w *world) {
		n := w.node(belfry.Config{Workers: 1}).run()
		n.put(job("hog", belfry.Now, "hold"))
		hog := w.next()
		n.put(job("j", belfry.Now, "ok", `"shards": 2`))
		w.until(time.Second)
		n.cancel("j", belfry.Removed)
		hog.end(nil)
		n.quiet()
	})
}
