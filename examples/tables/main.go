// Tables runs the jobs that operators keep as rows of a table, each on the server that its row names.
package main

import (
	"context"
	"database/sql"
	_ "embed"
	"flag"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/examples/internal/demo"
	"github.com/belfry/belfry/source"
	"github.com/belfry/belfry/web"
)

var (
	db      = flag.String("db", "tables.db", "the nodes' shared database: a SQLite file, or a mysql:// or postgres:// URL")
	node    = flag.String("node", "a", "this node's name")
	listen  = flag.String("listen", "127.0.0.1:8081", "the address of the API and console")
	workers = flag.Int("workers", 10, "how many jobs this node runs at once")
	scan    = flag.Duration("scan", 2*time.Second, "the wait between two readings of the table")
	off     = flag.Bool("off", false, "leave the table unread, and stop its jobs")
	edit    = flag.String("sql", "", "run this statement and exit, for want of a SQL client")
)

//go:embed table.sql
var sample string

func main() { demo.Main(run) }

func run(ctx context.Context) error {
	store, err := demo.Open(ctx, *db)
	if err != nil {
		return err
	}
	defer store.Close()
	if err := seed(ctx, store.DB()); err != nil {
		return err
	}
	if *edit != "" {
		_, err := store.DB().ExecContext(ctx, *edit)
		return err
	}

	s, err := belfry.New(belfry.Config{Store: store, Node: *node, Workers: *workers})
	if err != nil {
		return err
	}
	// A row's task_class names a task. Its dependencies are whatever its handler holds.
	app := application{*node}
	belfry.NewTask[struct{}]("com.example.job.SettleJob").Handle(s, app.settle)
	belfry.NewTask[struct{}]("com.example.job.SweepJob").Handle(s, app.sweep)

	h, err := web.Handler(s, web.Options{Token: demo.Token()})
	if err != nil {
		return err
	}
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return source.Table{DB: store.DB(), Scan: *scan, Off: *off}.Watch(ctx, s) })
	g.Go(func() error { return demo.Serve(ctx, s, *listen, h) })
	return g.Wait()
}

type application struct{ server string }

func (a application) settle(_ context.Context, r *belfry.Run[struct{}]) error {
	r.Log.Info("settled the accounts", "server", a.server)
	return nil
}

func (a application) sweep(_ context.Context, r *belfry.Run[struct{}]) error {
	r.Log.Info("swept the local cache", "server", a.server)
	return nil
}

// seed makes the sample table, unless the database has one.
func seed(ctx context.Context, db *sql.DB) error {
	if _, err := db.ExecContext(ctx, "SELECT 1 FROM manage_ip_schedule_task LIMIT 0"); err == nil {
		return nil
	}
	for statement := range strings.SplitSeq(sample, ";") {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
