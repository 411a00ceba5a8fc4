// Livecron has tasks with default crons, which an HTTP call changes at once and for good.
package main

import (
	"context"
	"errors"
	"flag"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/examples/internal/demo"
	"github.com/belfry/belfry/sqlite"
	"github.com/belfry/belfry/web"
)

var (
	db     = flag.String("db", "livecron.db", "the SQLite file")
	listen = flag.String("listen", "127.0.0.1:8082", "the address of the API and console")
)

func main() { demo.Main(run) }

func run(ctx context.Context) error {
	store, err := sqlite.Open(ctx, *db)
	if err != nil {
		return err
	}
	defer store.Close()
	if _, err := store.DB().ExecContext(ctx, schema); err != nil {
		return err
	}
	s, err := belfry.New(belfry.Config{Store: store, Drain: time.Second})
	if err != nil {
		return err
	}

	task := belfry.NewTask[transfer]("transfer")
	task.HandleTx(s, move)
	if err := errors.Join(
		s.Func("report", belfry.Cron("0 0 * * * *"), report),
		s.Declare(
			task.Job("pay", belfry.Cron("*/5 * * * * *"), transfer{Amount: 10}),
			task.Job("overdraw", belfry.Cron("20 * * * * *"), transfer{Amount: 2_000_000}),
			task.Job("buggy", belfry.Cron("40 * * * * *"), transfer{Amount: 10, Panic: true}),
		),
	); err != nil {
		return err
	}

	// The handler has POST /schedule/{op}/{name}, the rest of the API, and the console.
	h, err := web.Handler(s, web.Options{Token: demo.Token()})
	if err != nil {
		return err
	}
	return demo.Serve(ctx, s, *listen, h)
}
