// Package postgres opens a Belfry store in PostgreSQL 13 or later, through pgx.
//
// It works behind PgBouncer in transaction mode too. Changes then reach other
// nodes by their polls, within half a second, rather than by LISTEN.
package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/dburl"
	"github.com/belfry/belfry/internal/sqlstore"
)

// Schema returns the SQL that makes Belfry's tables. Open and New run it by
// themselves, unless a DBA already has.
func Schema() string { return server{}.dialect().Schema() }

// Open connects to a URL such as postgres://user:password@host/name, or to a
// libpq keyword string, with a pool of up to 20 connections.
func Open(ctx context.Context, url string) (*belfry.Store, error) {
	cfg, err := parse(url)
	if err != nil {
		return nil, err
	}
	db := stdlib.OpenDB(*cfg)
	srv, err := inspect(ctx, db)
	if err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("postgres: %w", err)
	}
	if srv.pooled {
		_ = db.Close()
		db = poolerSafe(cfg) // for the application's queries too
	}
	db.SetMaxOpenConns(20)
	db.SetMaxIdleConns(20)
	db.SetConnMaxIdleTime(time.Minute)
	return srv.open(ctx, sqlstore.Options{DB: db, Close: []*sql.DB{db}})
}

// Connect returns a plain pool on a URL as Open takes it, and makes no tables. It
// prepares no statements, so it works behind any pooler.
func Connect(url string) (*sql.DB, error) {
	cfg, err := parse(url)
	if err != nil {
		return nil, err
	}
	return poolerSafe(cfg), nil
}

func parse(url string) (*pgx.ConnConfig, error) {
	cfg, err := pgx.ParseConfig(dburl.Clean(url))
	if err != nil {
		// The parser's own message may quote the password.
		return nil, fmt.Errorf("postgres: cannot read %s; write postgres://user:password@host:5432/name?sslmode=require", dburl.Redact(url))
	}
	cfg.ConnectTimeout = cmp.Or(cfg.ConnectTimeout, 5*time.Second)
	return cfg, nil
}

func poolerSafe(cfg *pgx.ConnConfig) *sql.DB {
	if cfg.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		cfg.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	return stdlib.OpenDB(*cfg)
}

// New makes a store on the application's own pool, which must use pgx's driver
// and allow at least 3 connections; for a pgxpool, use NewFromPool. The store
// keeps one of them, and a running node opens one more to listen on.
func New(ctx context.Context, db *sql.DB) (*belfry.Store, error) {
	srv, err := inspect(ctx, db)
	if err != nil {
		return nil, fmt.Errorf("postgres: %w", err)
	}
	return srv.open(ctx, sqlstore.Options{DB: db})
}

// NewFromPool is New for a pgxpool, whose size it heeds. Close the store first:
// the pool's Close waits for the connection that the store keeps.
func NewFromPool(ctx context.Context, pool *pgxpool.Pool) (*belfry.Store, error) {
	db := stdlib.OpenDBFromPool(pool)
	db.SetMaxOpenConns(int(pool.Config().MaxConns))
	srv, err := inspect(ctx, db)
	if err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("postgres: %w", err)
	}
	return srv.open(ctx, sqlstore.Options{DB: db, Close: []*sql.DB{db}})
}

// server is what sets one connection to PostgreSQL apart from another.
type server struct {
	config   *pgx.ConnConfig
	pooled   bool // sessions are shared, so statements cannot be prepared nor channels listened to
	unsynced bool // synchronous_commit is off
}

func inspect(ctx context.Context, db *sql.DB) (srv server, _ error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return srv, err
	}
	defer conn.Close()
	err = conn.Raw(func(driverConn any) error {
		c, ok := driverConn.(*stdlib.Conn)
		if !ok {
			return fmt.Errorf(`the pool's driver is %T; open it with sql.Open("pgx", url), from github.com/jackc/pgx/v5/stdlib`, db.Driver())
		}
		var pid, version uint32
		err := c.Conn().QueryRow(ctx, "SELECT pg_backend_pid(), current_setting('server_version_num')::int, current_setting('synchronous_commit') = 'off'",
			pgx.QueryExecModeExec).Scan(&pid, &version, &srv.unsynced)
		if err == nil && version < 13_00_00 {
			err = errors.New("the server is too old; Belfry needs PostgreSQL 13 or later")
		}
		srv.config, srv.pooled = c.Conn().Config(), pid != c.Conn().PgConn().PID()
		return err
	})
	return srv, err
}

func (srv server) open(ctx context.Context, opts sqlstore.Options) (*belfry.Store, error) {
	store, err := sqlstore.Open(ctx, srv.dialect(), opts)
	if err != nil {
		return nil, fmt.Errorf("postgres: %w", err)
	}
	return store, nil
}
