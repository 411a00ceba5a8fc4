// Memory runs a fixed rate, a fixed delay, a cron and a custom trigger, with no database.
package main

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/examples/internal/demo"
)

func main() {
	onError := func(r belfry.RunInfo, err error) { slog.Info("error handler", "job", r.Job, "error", err) }
	demo.Main(func(ctx context.Context) error {
		return run(ctx, belfry.Config{OnError: onError, Drain: time.Second})
	})
}

func run(ctx context.Context, cfg belfry.Config) error {
	s, err := belfry.New(cfg)
	if err != nil {
		return err
	}

	// A trigger is asked for the next time after each run. The zero time ends the schedule.
	s.HandleTrigger("until-it-works", func(_ context.Context, last belfry.LastRun) time.Time {
		switch {
		case last.Due.IsZero():
			return last.Now
		case last.Error != "":
			return last.Finished.Add(5 * time.Second)
		}
		return time.Time{}
	})

	// A job that is put, rather than declared, is cancelled by its id.
	say := belfry.NewTask[string]("say")
	say.Handle(s, func(_ context.Context, r *belfry.Run[string]) error {
		r.Log.Info(r.Args)
		return nil
	})
	ready := time.Now().Add(7 * time.Second)
	connect := func(ctx context.Context) error {
		if time.Now().Before(ready) {
			return errors.New("not ready yet")
		}
		slog.Info("connected")
		_, err := s.Cancel(ctx, "waiting")
		return err
	}

	if err := errors.Join(
		s.Func("rate", belfry.Every(20*time.Second), work("fixed rate", 3*time.Second)),
		s.Func("delay", belfry.Delay(15*time.Second), work("fixed delay", 45*time.Second)),
		s.Func("cron", belfry.Cron("15,45 * * * * *"), work("cron", 0)),
		s.Func("connect", belfry.Trigger("until-it-works"), connect),
		s.Put(ctx, say.Job("waiting", belfry.Every(3*time.Second), "still waiting")),
	); err != nil {
		return err
	}
	return s.Run(ctx)
}

// work returns a task that is busy for d. It gives up when its context ends.
func work(name string, d time.Duration) func(context.Context) error {
	return func(ctx context.Context) error {
		slog.Info(name, "takes", d)
		select {
		case <-time.After(d):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
