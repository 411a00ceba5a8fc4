package server

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/dburl"
	"github.com/belfry/belfry/internal/secret"
	"github.com/belfry/belfry/mysql"
	"github.com/belfry/belfry/postgres"
	"github.com/belfry/belfry/source"
	"github.com/belfry/belfry/sqlite"
)

// openStore opens the store that a --db value names.
func openStore(ctx context.Context, db string) (*belfry.Store, error) {
	kind, err := dburl.Kind(db)
	if err != nil {
		return nil, fmt.Errorf("--db: %w", err)
	}
	if db == "" || db == ":memory:" {
		return nil, errors.New("--db: the server needs a file or a database's URL; leave the flag out for " + DefaultDB)
	}
	open := map[string]func(context.Context, string) (*belfry.Store, error){
		dburl.SQLite: sqlite.Open, dburl.Postgres: postgres.Open, dburl.MySQL: mysql.Open,
	}[kind]
	store, err := open(ctx, db)
	if err != nil {
		return nil, fmt.Errorf("cannot open the database %s: %w", dburl.Redact(db), err)
	}
	return store, nil
}

// isFile reports whether a --db value is the path of a SQLite file.
func isFile(db string) bool {
	kind, _ := dburl.Kind(db)
	return kind == dburl.SQLite
}

// openTableDB makes a pool on a table's db, and does not connect yet.
func openTableDB(f *source.File, written string) (*sql.DB, error) {
	var secrets secret.Resolver
	text := secrets.Expand(written, nil)
	if err := secrets.Err(); err != nil {
		return nil, fmt.Errorf("db: %w", err)
	}
	kind, err := dburl.Kind(text)
	var db *sql.DB
	switch kind {
	case dburl.Postgres:
		db, err = postgres.Connect(text)
	case dburl.MySQL:
		db, err = mysql.Connect(text)
	case dburl.SQLite:
		return openReadOnly(f.Resolve(text))
	}
	if err != nil {
		return nil, errors.New("db: " + secrets.Hide(err.Error()))
	}
	db.SetConnMaxLifetime(10 * time.Minute)
	return db, nil
}

// openReadOnly never makes the file, and opens it anew for each scan in case it has been replaced.
func openReadOnly(path string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "mode=ro&_pragma=busy_timeout(5000)"}
	db, err := sql.Open("sqlite", uri.String())
	if err == nil {
		db.SetMaxIdleConns(0)
	}
	return db, err
}
