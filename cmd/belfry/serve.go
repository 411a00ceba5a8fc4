package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/belfry/belfry/internal/server"
)

func serveCommand() *cobra.Command {
	var (
		cfg           server.Config
		format, level string
	)
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run jobs, and serve the API and the console",
		Long: `Run jobs, and serve the API and the console. Servers that share a database are a cluster.

The admin token is BELFRY_TOKEN. Without it, one is made on the first start and
kept in a file that only you can read, where the other commands find it.`,
		Example: `  belfry serve --jobs jobs.yaml
  belfry serve --db postgres://belfry@db/belfry --listen :7070 --node web1 --label region=eu`,
		Args: takes(0),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if cfg.Scheduler.Logger, err = newLogger(format, level); err != nil {
				return err
			}
			if format == "text" {
				cfg.Banner = cmd.OutOrStdout()
			}
			cfg.Token = strings.TrimSpace(os.Getenv("BELFRY_TOKEN"))
			return server.Run(untilSignal(cfg.Scheduler.Logger), cfg)
		},
	}
	f, sched := cmd.Flags(), &cfg.Scheduler
	f.SortFlags = false
	f.StringVar(&cfg.Jobs, "jobs", "", "jobs `file`, reloaded when it changes")
	f.StringVar(&cfg.DB, "db", server.DefaultDB, "`database`: a SQLite file, postgres://… or mysql://…")
	f.StringVar(&cfg.Listen, "listen", server.DefaultListen, "`address` of the API and the console")
	f.StringVar(&sched.Node, "node", "", "this node's `name` (default: the host's)")
	f.StringToStringVar(&sched.Labels, "label", nil, "`key=value` for run_on; repeat it, or separate with commas")
	f.Lookup("label").DefValue = ""
	f.StringVar(&sched.Zone, "zone", "", "time `zone` of jobs that name none (default: the database's first node's)")
	f.IntVar(&sched.Workers, "workers", 0, "runs at once on this node (default 100)")
	f.BoolVar(&cfg.AllowExec, "allow-exec", false, "run commands from the API too, not only from the jobs file")
	f.Var((*durationFlag)(&sched.Drain), "drain", "how long runs get to finish at shutdown (default 20s)")
	f.Var((*durationFlag)(&sched.History.Age), "history-age", "how long past runs are kept (default 7d)")
	f.IntVar(&sched.History.Runs, "history-runs", 0, "how many past runs are kept (default 1000000)")
	f.Var((*durationFlag)(&sched.History.FailureAge), "history-failure-age", "how long failed runs are kept (default 30d)")
	f.IntVar(&sched.History.Failures, "history-failures", 0, "how many failed runs are kept (default 100000)")
	f.StringVar(&cfg.TokenFile, "token-file", "", "`file` that keeps the admin token (default: beside the SQLite file, or belfry.token)")
	f.StringVar(&cfg.TLSCert, "tls-cert", "", "PEM `file` with the certificate chain; a renewal needs no restart")
	f.StringVar(&cfg.TLSKey, "tls-key", "", "PEM `file` with the certificate's key")
	f.StringVar(&format, "log-format", "text", "text or json")
	f.StringVar(&level, "log-level", "info", "debug, info, warn or error; debug includes the output of jobs")
	return cmd
}

func newLogger(format, level string) (*slog.Logger, error) {
	var least slog.Level
	if least.UnmarshalText([]byte(level)) != nil {
		return nil, fmt.Errorf("--log-level: %q is not debug, info, warn or error", level)
	}
	switch opts := (&slog.HandlerOptions{Level: least}); format {
	case "text":
		return slog.New(slog.NewTextHandler(os.Stderr, opts)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(os.Stderr, opts)), nil
	}
	return nil, fmt.Errorf("--log-format: %q is not text or json", format)
}

// untilSignal returns a context that the first signal ends. The second ends the process.
func untilSignal(log *slog.Logger) context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	// Neither the habit of reloading with SIGHUP nor a log reader that goes away may kill the node.
	// They are caught rather than ignored, as commands would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)
	go func() {
		first := <-signals
		log.Info("stopping once the runs under way have finished; signal again to stop at once")
		cancel()
		awaitSecond(signals, first)
		log.Warn("stopping at once; unfinished runs will be repeated")
		os.Exit(1)
	}()
	return ctx
}

// awaitSecond returns on a signal that is no echo of the first. A wrapper such
// as timeout sends one to the process, and then again to its whole group.
func awaitSecond(signals <-chan os.Signal, first os.Signal) {
	const echo = 250 * time.Millisecond
	began := time.Now()
	for next := range signals {
		if next != first || time.Since(began) > echo {
			return
		}
	}
}
