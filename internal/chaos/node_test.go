//go:build unix

package chaos

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/dburl"
	"github.com/belfry/belfry/internal/testenv"
	"github.com/belfry/belfry/mysql"
	"github.com/belfry/belfry/postgres"
	"github.com/belfry/belfry/sqlite"
)

const nodeVariable = "BELFRY_TEST_NODE"

func TestMain(m *testing.M) {
	if text := os.Getenv(nodeVariable); text != "" {
		if err := runNode(text); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	// These tests mostly wait for leases to run out. The command line still overrides this.
	_ = flag.Set("test.parallel", "16")
	testenv.Main(m)
}

// settings is what a node process is started with.
type settings struct {
	Name, URL string
	Declare   []belfry.Job
	Puts      bool // it puts timers of its own without pause
	Replaces  bool // it replaces the same few timers without pause

	zone, program string
}

// order is the argument of both tasks. All but Value and Takes apply to a first attempt only.
type order struct {
	Value int           `json:",omitempty"`
	Takes time.Duration `json:",omitempty"`
	// Hang waits until the context is cancelled.
	Hang bool `json:",omitempty"`
	// Gate waits until this file exists, whatever becomes of the context.
	Gate string `json:",omitempty"`
}

var (
	// book adds a row to the business table, in the run's transaction.
	book = belfry.NewTask[order]("book")
	// settle is book, but first locks the one row of the account table.
	settle = belfry.NewTask[order]("settle")
	// call has no transaction, and leaves nothing but its events.
	call = belfry.NewTask[order]("call")
)

// The messages that a node adds to the scheduler's own log.
const (
	began        = "began"
	cancelled    = "cancelled"
	acknowledged = "acknowledged"
	started      = "node started"
)

// runNode waits for a line on its input, and then is a node until the input ends.
func runNode(text string) error {
	var set settings
	if err := json.Unmarshal([]byte(text), &set); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	input := bufio.NewReader(os.Stdin)
	if _, err := input.ReadString('\n'); err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(io.Discard, input)
		cancel()
	}()

	store, err := open(ctx, set.URL)
	if err != nil {
		return err
	}
	defer store.Close()
	log := slog.New(slog.NewJSONHandler(os.Stdout, nil))
	s, err := belfry.New(belfry.Config{Store: store, App: "chaos", Node: set.Name, Logger: log, Drain: time.Second})
	if err != nil {
		return err
	}
	w := worker{set, log}
	book.HandleTx(s, w.book)
	settle.HandleTx(s, w.settle)
	call.Handle(s, w.call)
	if err := s.Declare(set.Declare...); err != nil {
		return err
	}
	var putting sync.WaitGroup
	defer putting.Wait()
	for i := 0; set.Puts && i < 3; i++ {
		putting.Go(func() { w.put(ctx, s, set.Name+"-"+strconv.Itoa(i)) })
	}
	if set.Replaces {
		putting.Go(func() { w.replace(ctx, s) })
	}
	return s.Run(ctx)
}

func open(ctx context.Context, url string) (*belfry.Store, error) {
	switch kind, _ := dburl.Kind(url); kind {
	case dburl.Postgres:
		return postgres.Open(ctx, url)
	case dburl.MySQL:
		return mysql.Open(ctx, url)
	}
	return sqlite.Open(ctx, url)
}

// clockOf returns SQL for the database's own time, in Unix nanoseconds.
func clockOf(url string) string {
	switch kind, _ := dburl.Kind(url); kind {
	case dburl.Postgres:
		return "(extract(epoch FROM clock_timestamp()) * 1000000)::int8 * 1000"
	case dburl.MySQL:
		return "CAST(UNIX_TIMESTAMP(SYSDATE(6)) * 1000000 AS SIGNED) * 1000"
	}
	return strconv.FormatInt(time.Now().UnixNano(), 10)
}

type worker struct {
	settings
	log *slog.Logger
}

func (w worker) settle(ctx context.Context, tx *sql.Tx, r *belfry.Run[order]) error {
	if _, err := tx.ExecContext(ctx, "UPDATE account SET balance = balance + 1"); err != nil {
		return err
	}
	return w.book(ctx, tx, r)
}

// book does not report a cancelled context, so it is for Belfry to refuse the commit.
func (w worker) book(ctx context.Context, tx *sql.Tx, r *belfry.Run[order]) error {
	// Without parameters the statement is one message, in which a proxy can know it.
	_, err := tx.ExecContext(ctx, fmt.Sprintf("INSERT INTO effects VALUES ('%s', '%s', '%s', %d, %d, %d, %s)",
		r.JobID, r.Key, w.Name, r.Due.UnixNano(), r.Shard, r.Args.Value, clockOf(w.URL)))
	if err == nil {
		_ = w.call(ctx, r)
	}
	return err
}

func (w worker) call(ctx context.Context, r *belfry.Run[order]) error {
	log := w.log.With("job", r.JobID, "key", r.Key, "value", r.Args.Value, "shard", r.Shard)
	log.Info(began)
	time.Sleep(r.Args.Takes)
	for r.Attempt == 1 && r.Args.Gate != "" {
		if _, err := os.Stat(r.Args.Gate); err == nil {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	if r.Attempt == 1 && r.Args.Hang {
		<-ctx.Done()
		log.Info(cancelled)
	}
	return ctx.Err()
}

func (w worker) put(ctx context.Context, s *belfry.Scheduler, prefix string) {
	for i := 0; ctx.Err() == nil; i++ {
		task := []*belfry.Task[order]{book, call}[i%2]
		job := task.Job(prefix+"-"+strconv.Itoa(i), belfry.After(time.Duration(i%5)*20*time.Millisecond), order{})
		if s.Put(ctx, job) == nil {
			w.log.Info(acknowledged, "job", job.ID)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

const replacedAtOnce = 3

func (w worker) replace(ctx context.Context, s *belfry.Scheduler) {
	for value := 1; ctx.Err() == nil; value++ {
		jobs := make([]belfry.Job, replacedAtOnce)
		for i := range jobs {
			jobs[i] = book.Job(w.Name+"-"+strconv.Itoa(i), belfry.Now, order{Value: value})
		}
		if s.Put(ctx, jobs...) == nil {
			w.log.Info(acknowledged, "value", value)
		}
	}
}
