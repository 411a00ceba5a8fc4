package belfry_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"go.uber.org/goleak"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/memstore"
	"github.com/belfry/belfry/internal/store"
	"github.com/belfry/belfry/internal/testenv"
	"github.com/belfry/belfry/mysql"
	"github.com/belfry/belfry/postgres"
	"github.com/belfry/belfry/sqlite"
)

func TestMain(m *testing.M) {
	// Tests on a server mostly wait, so many share a core. The command line still wins.
	_ = flag.Set("test.parallel", "8")
	code := m.Run()
	if err := errors.Join(testenv.Close(), goleak.Find()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// The stores that a test runs on. Memory and SQLite run in simulated time, which
// starts on Saturday, 1 January 2000, at midnight UTC. The servers run in real
// time, so a test that includes them waits for outcomes and never measures.
var (
	everywhere = []string{"memory", "sqlite", "postgres", "mysql"}
	databases  = []string{"sqlite", "postgres", "mysql"}
	servers    = []string{"postgres", "mysql"}
	simulated  = []string{"memory", "sqlite"}
	inMemory   = []string{"memory"} // for spans too long to poll a file through
	inSQLite   = []string{"sqlite"}
)

const day = 24 * time.Hour

// world is one empty store, its clock, and the calls of the probe task on its nodes.
type world struct {
	*testing.T
	ctx   context.Context
	kind  string
	open  func() (*belfry.Store, error)
	epoch time.Time

	stepping    bool
	earlyIsFine atomic.Bool
	skew        atomic.Int64
	stores      []store.Store

	mu    sync.Mutex
	calls []*call
	read  int // calls that next has returned
}

// on runs a test on each kind of store, in parallel.
func on(t *testing.T, kinds []string, test func(*world)) {
	t.Parallel()
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			if kind == "memory" || kind == "sqlite" {
				synctest.Test(t, func(t *testing.T) { test(newWorld(t, kind)) })
			} else {
				test(newWorld(t, kind))
			}
		})
	}
}

func newWorld(t *testing.T, kind string) *world {
	w := &world{T: t, ctx: t.Context(), kind: kind}
	switch kind {
	case "memory":
		shared := store.Wrap(memstore.New(0), nil)
		w.open = func() (*belfry.Store, error) { return shared, nil }
	case "sqlite":
		path := filepath.Join(t.TempDir(), "belfry.db")
		w.open = func() (*belfry.Store, error) { return sqlite.Open(w.ctx, path) }
	case "postgres":
		url := testenv.Postgres(t)
		w.open = func() (*belfry.Store, error) { return postgres.Open(w.ctx, url) }
	case "mysql":
		url := testenv.MySQL(t)
		w.open = func() (*belfry.Store, error) { return mysql.Open(w.ctx, url) }
	}
	w.epoch = time.Now()
	return w
}

// connect opens the store, as one more process would.
func (w *world) connect() *belfry.Store {
	w.Helper()
	handle, err := w.open()
	w.ok(err)
	w.Cleanup(func() { w.ok(handle.Close()) })
	if !w.stepping {
		return handle
	}
	w.stores = append(w.stores, store.Unwrap(handle))
	return store.Wrap(clocked{store.Unwrap(handle), w.now}, handle.DB())
}

// clocked is a store whose wall clock the test sets.
type clocked struct {
	store.Store
	now func() time.Time
}

func (c clocked) Traits() store.Traits {
	traits := c.Store.Traits()
	traits.Clock = c.now
	return traits
}

func (w *world) now() time.Time { return time.Now().Add(time.Duration(w.skew.Load())) }

// setClock sets the wall clock, which runs on from there. Its first call comes before the first node.
func (w *world) setClock(text string) {
	w.Helper()
	t, err := time.Parse(time.DateTime, text)
	w.ok(err)
	w.stepping = true
	w.step(t.Sub(w.now()))
}

// step moves the wall clock, and hints to the nodes to spare the test their capped sleep.
func (w *world) step(d time.Duration) {
	w.skew.Add(int64(d))
	for _, s := range w.stores {
		s.Notify(0)
	}
}

// until sleeps until d of simulated time has passed in all, and the nodes are at rest.
func (w *world) until(d time.Duration) {
	synctest.Sleep(time.Until(w.epoch.Add(d)))
}

func (w *world) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) is(err, want error) {
	w.Helper()
	if !errors.Is(err, want) {
		w.Fatalf("got error %v, want %v", err, want)
	}
}

// refused wants a FieldError for field, whose text has cause in it.
func (w *world) refused(err error, field, cause string) {
	w.Helper()
	if fe, ok := errors.AsType[*belfry.FieldError](err); !ok || fe.Field != field || !strings.Contains(err.Error(), cause) {
		w.Errorf("got error %.300v, want one for field %s with %q", err, field, cause)
	}
}

// equal compares values by how they print.
func (w *world) equal(what string, got, want any) {
	w.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.Fatalf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func (w *world) contains(got, want string) {
	w.Helper()
	if !strings.Contains(got, want) {
		w.Fatalf("%.500q does not contain %q", got, want)
	}
}

// await is equal for a value that may take a while to come about.
func (w *world) await(what string, get func() any, want any) {
	w.Helper()
	got, deadline := get(), time.Now().Add(time.Minute)
	for pause := time.Millisecond; fmt.Sprint(got) != fmt.Sprint(want) && time.Now().Before(deadline); pause = min(2*pause, 50*time.Millisecond) {
		time.Sleep(pause)
		got = get()
	}
	w.equal(what, got, want)
}
