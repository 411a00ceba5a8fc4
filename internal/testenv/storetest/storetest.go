// Package storetest has the checks that the sqlite, postgres and mysql packages
// each run on their own pools, transactions and fixtures.
package storetest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/testenv"
)

var (
	// Echo logs its argument.
	Echo = belfry.NewTask[string]("echo")
	book = belfry.NewTask[int]("book")
)

// Orders makes the table that transactional tasks write to.
const Orders = "CREATE TABLE IF NOT EXISTS orders (n INT)"

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Opened takes what Open or New returned, and closes the store at cleanup.
func Opened(store *belfry.Store, err error) func(testing.TB) *belfry.Store {
	return func(t testing.TB) *belfry.Store {
		t.Helper()
		Must(t, err)
		t.Cleanup(func() { store.Close() })
		return store
	}
}

// Refused wants an error that has all of words in it.
func Refused(t testing.TB, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("got error %v, want one with %q", err, word)
		}
	}
}

// Exec runs statements.
func Exec(t testing.TB, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := db.Exec(statement)
		Must(t, err)
	}
}

// Script runs statements that each end a line with a semicolon.
func Script(t testing.TB, db *sql.DB, script string) {
	t.Helper()
	Exec(t, db, strings.Split(strings.TrimSuffix(strings.TrimSpace(script), ";"), ";\n")...)
}

// Value runs a query for one value.
func Value[T any](t testing.TB, db *sql.DB, query string) (v T) {
	t.Helper()
	Must(t, db.QueryRow(query).Scan(&v))
	return v
}

// All collects a listing.
func All[T any](t testing.TB, seq iter.Seq2[T, error]) (list []T) {
	t.Helper()
	for item, err := range seq {
		Must(t, err)
		list = append(list, item)
	}
	return list
}

// Node is a scheduler with the test's tasks.
type Node struct {
	*belfry.Scheduler
	t testing.TB

	mu  sync.Mutex
	log strings.Builder
}

// NewNode returns a node that is not running yet.
func NewNode(t testing.TB, store *belfry.Store) *Node {
	t.Helper()
	n := &Node{t: t}
	log := slog.New(slog.NewTextHandler(n, &slog.HandlerOptions{Level: slog.LevelWarn}))
	var err error
	n.Scheduler, err = belfry.New(belfry.Config{Store: store, App: "shop", Node: "a", Zone: "UTC", Logger: log, Drain: time.Millisecond})
	Must(t, err)
	Echo.Handle(n.Scheduler, func(_ context.Context, r *belfry.Run[string]) error {
		r.Log.Info("echo", "args", fmt.Sprintf("%x", r.Args))
		return nil
	})
	book.HandleTx(n.Scheduler, func(ctx context.Context, tx *sql.Tx, r *belfry.Run[int]) error {
		_, err := tx.ExecContext(ctx, fmt.Sprintf("INSERT INTO orders VALUES (%d)", r.Args))
		if err == nil && r.Args < 0 {
			err = belfry.Permanent(errors.New("changed its mind"))
		}
		return err
	})
	return n
}

// Write takes the node's warnings and errors.
func (n *Node) Write(line []byte) (int, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.log.Write(line)
}

// Log returns the node's warnings and errors so far.
func (n *Node) Log() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.log.String()
}

// Start runs the node until stop is called or the test ends.
func (n *Node) Start() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- n.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil || n.t.Failed() {
			n.t.Errorf("the node ended with %v, and logged:\n%s", err, n.Log())
		}
	})
	n.t.Cleanup(stop)
	return stop
}

// Await waits until at least count runs match f, and returns them, newest first.
func (n *Node) Await(count int, f belfry.RunFilter) (runs []belfry.RunInfo) {
	n.t.Helper()
	testenv.Eventually(n.t, fmt.Sprintf("%d runs like %+v", count, f), func() bool {
		runs = All(n.t, n.Runs(n.t.Context(), f))
		return len(runs) >= count
	})
	return runs
}

// Echoes waits for a job of Echo to succeed, and checks the argument that it was given.
func (n *Node) Echoes(id, want string) {
	n.t.Helper()
	runs := n.Await(1, belfry.RunFilter{Job: id, State: belfry.RunSucceeded})
	if !strings.Contains(runs[0].Log, fmt.Sprintf("%x", want)) || runs[0].Job != id {
		n.t.Errorf("job %q should have logged %x: %+v", id, want, runs)
	}
}
