package alert

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/memstore"
	"github.com/belfry/belfry/internal/store"
	"github.com/belfry/belfry/internal/testenv"
	"github.com/belfry/belfry/mysql"
	"github.com/belfry/belfry/postgres"
	"github.com/belfry/belfry/sqlite"
)

func TestOncePerCluster(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared, rc := memstore.New(0), new(receiver)
		var s *belfry.Scheduler
		for _, name := range []string{"a", "b"} {
			s = run(t, newScheduler(t, belfry.Config{Store: store.Wrap(&line{Store: shared}, nil), Node: name}))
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

// On databases the clock is real, so the nodes are made to look all the time, which is the hardest race.
func TestOncePerClusterOnDatabases(t *testing.T) {
	t.Parallel()
	for name, db := range map[string]struct {
		url  func(testing.TB) string
		open func(context.Context, string) (*belfry.Store, error)
	}{
		"sqlite":   {func(t testing.TB) string { return filepath.Join(t.TempDir(), "jobs.db") }, sqlite.Open},
		"postgres": {testenv.Postgres, postgres.Open},
		"mysql":    {testenv.MySQL, mysql.Open},
	} {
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
			jobs := make([]belfry.Job, 150)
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
			rc.want(t, "ops", "150 runs failed")
		})
	}
}

// line is one node's way to a shared store in memory, on which minutes of polling cost little.
// Once it is cut, the node can change nothing.
type line struct {
	store.Store
	cut atomic.Bool
}

func (l *line) Traits() store.Traits {
	traits := l.Store.Traits()
	traits.Private = false
	return traits
}

func (l *line) Write(ctx context.Context, fn func(store.Tx) error) error {
	if l.cut.Load() {
		return net.ErrClosed
	}
	return l.Store.Write(ctx, fn)
}

func (l *line) Renew(ctx context.Context, d store.Doc) ([]store.Doc, error) {
	if l.cut.Load() {
		return nil, net.ErrClosed
	}
	return l.Store.Renew(ctx, d)
}

func TestAnotherNodeGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := memstore.New(0)
		doomed := &line{Store: shared}
		// Node a is cut off in the middle of sending, with a run under way.
		rc := &receiver{answer: func(_ http.ResponseWriter, r *http.Request, n int) {
			if n == 1 {
				doomed.cut.Store(true)
				<-r.Context().Done()
			}
		}}
		a := newScheduler(t, belfry.Config{Store: store.Wrap(doomed, nil), Node: "a"})
		must(t, a.Func("long", belfry.Every(time.Hour), func(ctx context.Context) error { <-ctx.Done(); return nil }))
		watchOver(t, run(t, a), rc.config("ops"))
		time.Sleep(time.Second)
		must(t, a.Put(t.Context(), once("x", "down")))
		time.Sleep(20 * time.Second)
		rc.want(t, "ops", "job x")

		join := func(name string) *belfry.Scheduler {
			s := newScheduler(t, belfry.Config{Store: store.Wrap(&line{Store: shared}, nil), Node: name})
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
