// Package mysql opens a Belfry store in MySQL 8 or MariaDB 10.6, or later.
package mysql

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/sqlstore"
)

//go:embed schema1.sql
var schema1 string

func dialect() *sqlstore.Dialect {
	// The pool may be the application's, so each setting is put back afterwards.
	const guard = "SET @belfry_idle = @@SESSION.wait_timeout, @belfry_lock = @@SESSION.innodb_lock_wait_timeout, SESSION wait_timeout = 5"
	return &sqlstore.Dialect{
		Migrations: []string{schema1},
		Migrating:  []string{guard},
		Begin:      []string{guard + ", SESSION innodb_lock_wait_timeout = 1", "SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "START TRANSACTION"},
		End:        []string{"SET SESSION wait_timeout = @belfry_idle, SESSION innodb_lock_wait_timeout = @belfry_lock"},
		Guard:      guard,
		Tag:        "DO GET_LOCK(CONCAT('belfry.', ?), 0)",
		Untag:      "DO RELEASE_LOCK(CONCAT('belfry.', ?))",
		Unwinds:    true,
		Evict:      evict,
		Conflict:   func(err error) bool { return slices.Contains([]uint16{1020, 1205, 1213}, number(err)) },
		NoTable:    func(err error) bool { return number(err) == 1146 || number(err) == 1046 },
		ForUpdate:  " FOR UPDATE",
		SkipLocked: " FOR UPDATE SKIP LOCKED",
		ByID:       " FORCE INDEX (PRIMARY)",
		InOrder:    " FORCE INDEX (PRIMARY)",
		ByLane:     " FORCE INDEX (belfry_jobs_due)",
		GapLocks:   true,
		// If the id is all that it reads, MariaDB scans the table, and waits for every row that is locked.
		Delete: "DELETE belfry_jobs FROM belfry_jobs FORCE INDEX (PRIMARY) WHERE started >= 0 AND ",
		// A row that changes counts as two affected, with or without clientFoundRows.
		Keep: " ON DUPLICATE KEY UPDATE version = -version",
		Upsert: func(_ string, columns []string) string {
			return " ON DUPLICATE KEY UPDATE " + sqlstore.Assign(columns, "%s = VALUES(%[1]s)")
		},
		From: func(wake int64, id string) (string, []any) {
			return "(wake > ? OR wake = ? AND id >= ?)", []any{wake, wake, id}
		},
		Contains: "INSTR(LOWER(CONVERT(id USING utf8mb4)) COLLATE utf8mb4_bin, LOWER(CONVERT(CAST(? AS BINARY) USING utf8mb4))) > 0",
		Now:      "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)) * 1000",
	}
}

func number(err error) uint16 {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return e.Number
	}
	return 0
}

func evict(ctx context.Context, c sqlstore.Conn, tags []int64) error {
	const noSuchThread = 1094
	for some := range slices.Chunk(tags, 500) {
		selects := make([]string, len(some))
		for i, tag := range some {
			selects[i] = fmt.Sprintf("SELECT COALESCE(IS_USED_LOCK('belfry.%d'), 0)", tag)
		}
		var sessions []int64
		err := c.Query(ctx, func(row sqlstore.Scanner) error {
			sessions = append(sessions, 0)
			return row.Scan(&sessions[len(sessions)-1])
		}, strings.Join(selects, " UNION "))
		for _, id := range sessions {
			if id != 0 && (err == nil || number(err) == noSuchThread) {
				_, err = c.Exec(ctx, "KILL "+strconv.FormatInt(id, 10))
			}
		}
		if err != nil && number(err) != noSuchThread {
			return err
		}
	}
	return nil
}

// Schema returns the SQL that makes Belfry's tables. Open and New run it by
// themselves, unless a DBA already has.
func Schema() string { return dialect().Schema() }

// Open connects to a URL such as mysql://user:password@host/name, or to a DSN of
// github.com/go-sql-driver/mysql, with a pool of up to 20 connections. The URL
// takes the driver's parameters, such as tls and parseTime.
func Open(ctx context.Context, url string) (*belfry.Store, error) {
	db, err := Connect(url)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(20)
	db.SetMaxIdleConns(20)
	db.SetConnMaxIdleTime(time.Minute)
	return open(ctx, sqlstore.Options{DB: db, Close: []*sql.DB{db}})
}

// New makes a store on the application's own pool, which must allow at least 3
// connections. The store keeps one of them. With interpolateParams=true in the
// DSN, each statement takes one round trip instead of two.
func New(ctx context.Context, db *sql.DB) (*belfry.Store, error) {
	return open(ctx, sqlstore.Options{DB: db})
}

func open(ctx context.Context, opts sqlstore.Options) (*belfry.Store, error) {
	d := dialect()
	d.Prepare = func(ctx context.Context) error { return inspect(ctx, opts.DB) }
	store, err := sqlstore.Open(ctx, d, opts)
	if err != nil {
		return nil, fmt.Errorf("mysql: %w", err)
	}
	return store, nil
}

// inspect refuses a server or session on which Belfry would go wrong.
func inspect(ctx context.Context, db *sql.DB) error {
	var (
		version, binlog          string
		name                     sql.NullString
		autocommit, logged, safe bool
		major, minor             int
	)
	err := db.QueryRowContext(ctx, "SELECT VERSION(), DATABASE(), @@autocommit + 0, @@log_bin + 0, @@binlog_format, @@sql_safe_updates + 0").
		Scan(&version, &name, &autocommit, &logged, &binlog, &safe)
	if err != nil {
		return err
	}
	_, _ = fmt.Sscanf(version, "%d.%d", &major, &minor)
	switch {
	case major < 8 || major == 10 && minor < 6:
		return fmt.Errorf("the server is %s; Belfry needs MySQL 8 or MariaDB 10.6, for SKIP LOCKED", version)
	case !name.Valid:
		return errors.New("no database is named; write mysql://user:password@host/name")
	case !autocommit:
		return errors.New("autocommit is off, so reads would see an old snapshot; add autocommit=1 to the DSN")
	case safe:
		return errors.New("sql_safe_updates is on, and refuses a delete that names its index; add sql_safe_updates=0 to the DSN")
	case logged && binlog == "STATEMENT":
		return errors.New("binlog_format is STATEMENT, which rules out read committed; set it to ROW or MIXED")
	}
	return nil
}
