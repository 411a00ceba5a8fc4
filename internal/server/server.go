// Package server is what belfry serve runs: a node with the ready tasks, a jobs
// file, alerts, and the API on a port.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/alert"
	"github.com/belfry/belfry/metrics"
	"github.com/belfry/belfry/source"
	"github.com/belfry/belfry/web"
)

// The defaults that the command line shares with the server.
const (
	DefaultDB     = "belfry.db"
	DefaultListen = "127.0.0.1:7070"
)

// Config is the flags of belfry serve.
type Config struct {
	// Scheduler lacks its Store, App and OnRun. Its Logger is required.
	Scheduler belfry.Config

	DB, Jobs  string
	AllowExec bool

	Listen          string
	TLSCert, TLSKey string
	// Token is the admin's. Without one it is kept in TokenFile, or else beside the database.
	Token, TokenFile string

	// Banner gets what a person needs to know at start-up. If it is nil, that is logged.
	Banner io.Writer
}

// server is one Run.
type server struct {
	Config
	log      *slog.Logger
	file     *source.File // as it was at start-up; nil without one
	listener net.Listener
	store    *belfry.Store
	s        *belfry.Scheduler
	metrics  *metrics.Metrics
	alerts   *alert.Alerter
	trust    *trust
}

// Run serves until ctx ends, and then drains. What can be refused without the
// database is refused before that is opened.
func Run(ctx context.Context, cfg Config) (err error) {
	sv := &server{Config: cfg, log: cfg.Scheduler.Logger, metrics: metrics.New()}
	host, _ := os.Hostname()
	sv.Scheduler.Node = cmp.Or(sv.Scheduler.Node, host, "node")
	sv.Scheduler.App, sv.Scheduler.OnRun = "belfry", sv.metrics.OnRun
	if err := sv.rehearse(); err != nil {
		return err
	}
	if sv.listener, err = listen(cfg); err != nil {
		return err
	}
	defer sv.listener.Close()
	if sv.store, err = openStore(ctx, cfg.DB); err != nil {
		return err
	}
	defer sv.store.Close()
	sv.Scheduler.Store = sv.store
	if sv.s, err = belfry.New(sv.Scheduler); err != nil {
		return err
	}
	sv.trust = newTrust(sv.s, cfg.AllowExec)
	if sv.alerts, err = alert.New(sv.s, alert.Config{}); err != nil {
		return err
	}
	return sv.serve(ctx)
}

// rehearse reads the jobs file, and tries the settings on a scheduler in memory.
func (sv *server) rehearse() (err error) {
	trial := sv.Scheduler
	trial.Logger = slog.New(slog.DiscardHandler)
	s, err := belfry.New(trial)
	if err != nil {
		return fmt.Errorf("bad flag: %w", cmp.Or(errors.Unwrap(err), err))
	}
	if sv.Jobs == "" {
		return nil
	}
	if sv.file, err = source.ReadFile(sv.Jobs); err != nil {
		return err
	}
	if _, err := alert.New(s, sv.file.Alerts); err != nil {
		return fmt.Errorf("%s: alerts: %w", sv.Jobs, err)
	}
	return nil
}

func (sv *server) serve(ctx context.Context) error {
	if sv.Token == "" {
		forget, err := sv.keepToken()
		if err != nil {
			return err
		}
		defer forget()
	} else {
		sv.TokenFile = ""
	}
	handler, err := web.Handler(sv.s, web.Options{Token: sv.Token, Metrics: sv.metrics.Handler(sv.s), Allow: sv.trust.allow})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	defer func() { cancel(); wg.Wait() }()
	memo, err := recall(ctx, sv.s, sv.Scheduler.Node, sv.listener.Addr().String())
	if err != nil {
		return err
	}
	if sv.file != nil {
		stop, err := sv.followFile(ctx, memo)
		if err != nil {
			return err
		}
		defer stop()
		wg.Go(func() { memo.keep(ctx) })
	}
	wg.Go(func() { sv.alerts.Run(ctx) })

	// The API stays up while runs drain, so that they can be watched and stopped.
	api := newHTTPServer(handler, sv.log)
	failed := make(chan error, 1)
	go func() {
		failed <- api.Serve(sv.listener)
		cancel()
	}()
	sv.announce(memo)
	err = sv.s.Run(ctx)
	closeHTTP(api)
	if cause := <-failed; !errors.Is(cause, http.ErrServerClosed) {
		err = errors.Join(err, fmt.Errorf("serving HTTP: %w", cause))
	}
	return err
}

func (sv *server) followFile(ctx context.Context, memo *memo) (stop func(), _ error) {
	if err := memo.replace(ctx, sv.file); err != nil {
		return nil, err
	}
	return source.Follower{DB: sv.store.DB(), Open: openTableDB, OnLoad: func(f *source.File) {
		sv.trust.load(f)
		memo.note(f)
		if err := sv.alerts.Configure(f.Alerts); err != nil {
			sv.log.Error("the alerts are unchanged", "path", f.Path, "error", err)
		}
	}}.Start(ctx, sv.s, sv.file)
}

func newHTTPServer(handler http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       2 * time.Minute,
		WriteTimeout:      5 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelDebug), // mostly strangers' failed handshakes
	}
}

func closeHTTP(api *http.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if api.Shutdown(ctx) != nil {
		_ = api.Close()
	}
}
