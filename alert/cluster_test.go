package alert

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/testenv"
	"github.com/belfry/belfry/mysql"
	"github.com/belfry/belfry/postgres"
)

func TestOncePerCluster(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, rc := filepath.Join(t.TempDir(), "jobs.db"), new(receiver)
		var s *belfry.Scheduler
		for _, name := range []string{"a", "b"} {
			s = run(t, newScheduler(t, belfry.Config{Store: openFile(t, path), Node: name}))
			watchOver(t, s, rc.config("ops", name))
		}
		time.Sleep(6 * time.Second)
		for i := range 5 {
			must(t, s.Put(t.Context(), once(fmt.Sprint("x", i), "down")))
			time.Sleep(3 * time.Second)
		}
		time.Sleep(80 * time.Second)
		for _, channel := range []string{"ops", "a", "b"} {
			rc.want(t, channel, "5 runs failed")
		}
	})
}

// On servers the clock is real, so the nodes are made to look all the time, which is the hardest race.
func TestOncePerClusterOnServers(t *testing.T) {
	t.Parallel()
	for name, db := range map[string]struct {
		url  func(testing.TB) string
		open func(context.Context, string) (*belfry.Store, error)
	}{"postgres": {testenv.Postgres, postgres.Open}, "mysql": {testenv.MySQL, mysql.Open}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, rc := db.url(t), new(receiver)
			var s *belfry.Scheduler
			for range 3 {
				st, err := db.open(t.Context(), url)
				must(t, err)
				t.Cleanup(func() { st.Close() })
				s = run(t, newScheduler(t, belfry.Config{Store: st}))
				a, err := New(s, rc.config("ops"))
				must(t, err)
				background(t, func(ctx context.Context) {
					w := watch{Alerter: a}
					defer w.sending.Wait()
					for ; ctx.Err() == nil; time.Sleep(time.Until(time.Now().Truncate(time.Second / 10).Add(time.Second / 10))) {
						if err := w.look(ctx, a.settings.Load()); err != nil && ctx.Err() == nil {
							t.Error(err)
						}
					}
				})
			}
			jobs := make([]belfry.Job, 500)
			for i := range jobs {
				jobs[i] = once(fmt.Sprint("x", i), "失败")
			}
			must(t, s.Put(t.Context(), jobs...))
			// Once all are counted, the lull before the message is cut short.
			a := &Alerter{s: s, e: engine.Of(s)}
			testenv.Eventually(t, "the failures to be counted", func() bool {
				doc := stored(t, s)
				st := a.decode(doc)
				o := st.Outboxes["ops"]
				if o == nil || o.Pending[item{Kind: failed, Task: "work"}.key()].Count < len(jobs) {
					return len(rc.all("ops")) > 0
				}
				o.Last = o.Last.Add(-lull)
				won, err := a.swap(t.Context(), doc, st)
				must(t, err)
				return won
			})
			testenv.Eventually(t, "a delivery that is noted", func() bool {
				o := a.decode(stored(t, s)).Outboxes["ops"]
				return len(rc.all("ops")) > 0 && o.Message == nil
			})
			rc.want(t, "ops", "500 runs failed")
		})
	}
}

func TestAnotherNodeGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "jobs.db")
		doomed := openFile(t, path)
		// Node a is cut off in the middle of sending, with a run under way.
		rc := &receiver{answer: func(_ http.ResponseWriter, r *http.Request, n int) {
			if n == 1 {
				doomed.Close()
				<-r.Context().Done()
			}
		}}
		a := newScheduler(t, belfry.Config{Store: doomed, Node: "a"})
		must(t, a.Func("long", belfry.Every(time.Hour), func(ctx context.Context) error { <-ctx.Done(); return nil }))
		watchOver(t, run(t, a), rc.config("ops"))
		time.Sleep(time.Second)
		must(t, a.Put(t.Context(), once("x", "down")))
		time.Sleep(20 * time.Second)
		rc.want(t, "ops", "job x")

		join := func(name string) *belfry.Scheduler {
			s := newScheduler(t, belfry.Config{Store: openFile(t, path), Node: name})
			must(t, s.Func("long", belfry.Every(time.Hour), func(context.Context) error { return nil }))
			return run(t, s)
		}
		watchOver(t, join("b"), rc.config("ops"))
		time.Sleep(2 * time.Minute)
		rc.want(t, "ops", "job x", "job x", "• Node a died\n• Task long lost a run (job long)")
		if got := rc.all("ops"); got[0].id != got[1].id {
			t.Errorf("the id changed from %s to %s", got[0].id, got[1].id)
		}
		join("a")
		time.Sleep(time.Minute)
		rc.want(t, "ops", "", "", "", "Node a is back")
	})
}
