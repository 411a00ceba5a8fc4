// Package demo holds the plumbing that the examples share: signals, the -db flag,
// an HTTP server and a token.
package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/mysql"
	"github.com/belfry/belfry/postgres"
	"github.com/belfry/belfry/sqlite"
)

// Main parses the flags and calls run with a context that Ctrl-C or SIGTERM ends.
func Main(run func(context.Context) error) {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C does not wait
	if err := run(ctx); err != nil {
		log.Fatal(err)
	}
}

// Open opens the store at a mysql:// or postgres:// URL, or else in a SQLite file.
func Open(ctx context.Context, db string) (*belfry.Store, error) {
	switch scheme, _, isURL := strings.Cut(db, "://"); {
	case !isURL:
		return sqlite.Open(ctx, db)
	case scheme == "mysql":
		return mysql.Open(ctx, db)
	case scheme == "postgres" || scheme == "postgresql":
		return postgres.Open(ctx, db)
	}
	return nil, errors.New("-db takes a SQLite file, or a mysql:// or postgres:// URL")
}

// Serve runs s, and h on addr, until ctx ends and both have finished their work.
func Serve(ctx context.Context, s *belfry.Scheduler, addr string, h http.Handler) error {
	l, err := net.Listen("tcp", addr)
	if err != nil {
		return fmt.Errorf("%w; choose another address with -listen", err)
	}
	slog.Info("listening", "url", "http://"+l.Addr().String())
	g, ctx := errgroup.WithContext(ctx)
	server := &http.Server{Handler: h, ReadTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }}
	g.Go(func() error {
		if err := server.Serve(l); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	g.Go(func() error { return errors.Join(s.Run(ctx), server.Shutdown(context.Background())) })
	return g.Wait()
}

// Token returns BELFRY_TOKEN or, if that is not set, makes a token and prints it.
func Token() string {
	token := os.Getenv("BELFRY_TOKEN")
	if token == "" {
		token = rand.Text()
		fmt.Printf("To call this server: export BELFRY_TOKEN=%s\n", token)
	}
	return token
}
