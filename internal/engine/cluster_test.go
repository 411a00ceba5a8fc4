package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/memstore"
	"github.com/belfry/belfry/internal/store"
)

// These tests make the interleavings that real processes meet only by chance.

var (
	errCut = errors.New("cut off")
	// wait waits for its context, if its argument says so.
	wait = belfry.NewTask[bool]("wait")
)

// link is one process's way to a shared store. It carries no hints.
type link struct {
	store.Store
	faults sync.Map // a func() error for each kind of call that has one
}

func (l *link) on(call string, fault func() error) { l.faults.Store(call, fault) }

func (l *link) once(call string, fault func() error) {
	l.on(call, func() error { l.faults.Delete(call); return fault() })
}

func (l *link) cut(calls ...string) {
	for _, call := range calls {
		l.on(call, func() error { return errCut })
	}
}

func (l *link) meet(call string) error {
	if fault, ok := l.faults.Load(call); ok {
		return fault.(func() error)()
	}
	return nil
}

func (l *link) Traits() store.Traits { return store.Traits{Clock: time.Now} }

func (l *link) Listen(context.Context, func(int64)) {}

func (l *link) Write(ctx context.Context, fn func(store.Tx) error) error {
	if err := l.meet("write"); err != nil {
		return err
	}
	return errors.Join(l.Store.Write(ctx, fn), l.meet("written"))
}

func (l *link) Poll(ctx context.Context, ignore ...string) (store.Poll, error) {
	if err := l.meet("poll"); err != nil {
		return store.Poll{}, err
	}
	return l.Store.Poll(ctx, ignore...)
}

func (l *link) Stamp(ctx context.Context) (int64, error) {
	if err := l.meet("stamp"); err != nil {
		return 0, err
	}
	return l.Store.Stamp(ctx)
}

func (l *link) Renew(ctx context.Context, d store.Doc) ([]store.Doc, error) {
	if err := l.meet("renew"); err != nil {
		return nil, err
	}
	return l.Store.Renew(ctx, d)
}

type cluster struct {
	*testing.T
	shared store.Store
}

func simulate(t *testing.T, test func(cluster)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(cluster{t, memstore.New(0)}) })
}

func (c cluster) ok(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c cluster) pass(d time.Duration) {
	synctest.Sleep(d)
}

type node struct {
	*belfry.Scheduler
	*link
	c    cluster
	stop func() error
}

func (c cluster) client(name string, jobs ...belfry.Job) *node {
	n := &node{c: c, link: &link{Store: c.shared}}
	var err error
	n.Scheduler, err = belfry.New(belfry.Config{
		Store: store.Wrap(n.link, nil), App: "app", Node: name, Labels: map[string]string{"rack": "1"}, Logger: slog.New(slog.DiscardHandler),
	})
	c.ok(err)
	wait.Handle(n.Scheduler, func(ctx context.Context, r *belfry.Run[bool]) error {
		if r.Args && r.Attempt == 1 {
			<-ctx.Done()
		}
		return ctx.Err()
	})
	c.ok(n.Declare(jobs...))
	return n
}

func (c cluster) start(name string) *node {
	n := c.client(name)
	ctx, cancel := context.WithCancel(c.Context())
	done := make(chan error, 1)
	go func() { done <- n.Run(ctx) }()
	n.stop = sync.OnceValue(func() error { cancel(); return <-done })
	c.Cleanup(func() { _ = n.stop() }) // a test that cares has asked
	synctest.Wait()
	return n
}

func (n *node) die() { n.cut("write", "renew", "poll") }

func (c cluster) want(what string, got []string, want string) {
	c.Helper()
	if slices.Sort(got); strings.Join(got, " ") != want {
		c.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func (n *node) wantNodes(want string) {
	n.c.Helper()
	nodes, err := n.Nodes(n.c.Context())
	n.c.ok(err)
	var got []string
	for _, info := range nodes {
		got = append(got, info.Name+":"+info.State)
	}
	n.c.want("nodes", got, want)
}

func (n *node) wantRuns(want string) {
	n.c.Helper()
	var got []string
	for r, err := range n.Runs(n.c.Context(), belfry.RunFilter{}) {
		n.c.ok(err)
		got = append(got, fmt.Sprint(r.Node, ":", r.State))
	}
	n.c.want("runs", got, want)
}

func TestABroadcastReachesANodeThatHasOnlyJustJoined(t *testing.T) {
	simulate(t, func(c cluster) {
		a := c.start("a")
		c.start("b")
		job := wait.Job("j", belfry.Now, false)
		job.Broadcast = true
		c.ok(a.Put(c.Context(), job))
		c.pass(time.Second)
		a.wantRuns("a:succeeded b:succeeded")
	})
}

func TestANodeIsBuriedByOneThatNeverSawItJoin(t *testing.T) {
	simulate(t, func(c cluster) {
		a := c.start("a")
		a.cut("poll")
		c.start("b").die()
		c.pass(15 * time.Second)
		a.wantNodes("a:active b:dead")
	})
}

// So it is on SQLite while long transactional tasks follow each other.
func TestAProcessThatIsGoneIsBuriedThoughEveryRenewalStalls(t *testing.T) {
	simulate(t, func(c cluster) {
		a, gone, silent := c.start("a"), c.start("gone"), c.start("silent")
		gone.die()
		silent.die()
		// This process now has the id that an earlier one had.
		process := regexp.MustCompile(`("name":"gone".*"pid":\d+,"started":)\d+`)
		docs, err := c.shared.Docs(c.Context(), store.Watched)
		c.ok(err)
		for _, d := range docs {
			d = store.NewDoc(d.Kind, d.Name, process.ReplaceAllString(d.Value, "${1}1"))
			c.ok(c.shared.Write(c.Context(), func(tx store.Tx) error { return tx.Save(c.Context(), d, store.AnyVersion) }))
		}
		a.on("renew", func() error { time.Sleep(5 * time.Second); return nil })
		c.pass(30 * time.Second)
		a.wantNodes("a:active gone:dead silent:active")
	})
}

func TestAReadThatHangsKeepsNoSettingFromTheNode(t *testing.T) {
	simulate(t, func(c cluster) {
		a, operator := c.start("a"), c.client("operator")
		a.once("stamp", func() error { <-c.Context().Done(); return errCut })
		go func() { _, _ = a.Get(context.Background(), "j") }()
		synctest.Wait()
		c.ok(operator.PauseTask(c.Context(), "other"))
		c.ok(operator.Put(c.Context(), wait.Job("j", belfry.Now, false)))
		c.pass(time.Second)
		operator.wantRuns("a:succeeded")
	})
}

func TestADrainOutlastsALostLease(t *testing.T) {
	simulate(t, func(c cluster) {
		a, b := c.start("a"), c.start("b")
		c.ok(b.DrainNode(c.Context(), "a"))
		a.die()
		c.pass(15 * time.Second)
		a.faults.Clear()
		c.pass(5 * time.Minute)
		b.wantNodes("a:dead a:draining b:active")
	})
}

func TestEnablingOneNodeEnablesNoOther(t *testing.T) {
	simulate(t, func(c cluster) {
		a, b := c.start("a"), c.start("b")
		c.ok(a.DisableNode(c.Context(), "rack=1"))
		if err := a.EnableNode(c.Context(), "a"); !strings.Contains(fmt.Sprint(err), "along with node b; enable rack=1") {
			c.Errorf("got %v, want a refusal that names the hold", err)
		}
		a.wantNodes("a:disabled b:disabled")
		c.ok(b.stop())
		c.ok(a.EnableNode(c.Context(), "a"))
		a.wantNodes("a:active")
	})
}

func TestDeclaringIsNotFailedByTheNodesOwnRenewal(t *testing.T) {
	simulate(t, func(c cluster) {
		a := c.start("a")
		conflicts := make(chan error, 2) // one for the call, and one for upkeep, whichever comes first
		conflicts <- store.ErrConflict
		conflicts <- store.ErrConflict
		close(conflicts)
		a.on("write", func() error { return <-conflicts })
		c.ok(a.Declare(wait.Job("j", belfry.Manual, false)))
	})
}

func TestADeclarationThatWaitsDelaysNoTakeover(t *testing.T) {
	simulate(t, func(c cluster) {
		a := c.start("a")
		c.ok(a.Put(c.Context(), wait.Job("j", belfry.Now, true)))
		synctest.Wait()
		b := c.start("b")
		b.once("write", func() error { <-c.Context().Done(); return errCut })
		belfry.NewTask[int]("new").Handle(b.Scheduler, nil) // which upkeep announces
		a.die()
		c.pass(15 * time.Second)
		c.client("operator").wantRuns("a:lost b:succeeded")
	})
}

func TestAJobThatAnOldClientBringsBackIsDroppedAgain(t *testing.T) {
	simulate(t, func(c cluster) {
		a := c.start("a")
		_, err := c.client("old", wait.Job("dropped", belfry.Manual, false)).Get(c.Context(), "dropped")
		c.ok(err)
		c.pass(11 * time.Minute)
		if _, err := a.Get(c.Context(), "dropped"); !errors.Is(err, belfry.ErrNotFound) {
			c.Errorf("got %v, want ErrNotFound", err)
		}
	})
}

func TestACrashLoopLeavesABoundedRecord(t *testing.T) {
	simulate(t, func(c cluster) {
		a := c.start("a")
		for range 120 {
			n := c.start("crasher")
			n.die()
			c.ok(n.stop())
			c.pass(time.Second)
		}
		c.pass(15 * time.Second)
		a.wantNodes("a:active" + strings.Repeat(" crasher:dead", 100))
	})
}

func TestWhatIsClaimedAsTheDrainBeginsIsGivenBack(t *testing.T) {
	simulate(t, func(c cluster) {
		a, operator := c.start("a"), c.client("operator")
		c.ok(operator.Put(c.Context(), wait.Job("j", belfry.Now, true)))
		stopped := make(chan error)
		a.once("written", func() error {
			go func() { stopped <- a.stop() }()
			time.Sleep(2 * time.Second)
			return nil
		})
		c.ok(<-stopped)
		operator.wantRuns("")
	})
}
