// Package sqlite opens a Belfry store in a SQLite file, with no cgo.
//
// The file is put in WAL mode and every commit is synced. Several processes may
// share it, on one machine; a network file system will not do.
package sqlite

import (
	"context"
	"database/sql"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/sqlstore"
)

//go:embed schema1.sql
var schema1 string

func dialect() *sqlstore.Dialect {
	d := sqlstore.Standard()
	d.Migrations = []string{schema1}
	d.Begin = []string{"BEGIN IMMEDIATE"}
	d.Migrating = d.Begin
	d.Tag = "DELETE FROM belfry_schema WHERE version = -1 - abs(?)" // matches nothing, but takes the write lock
	d.Unwinds = true
	d.Conflict = func(err error) bool { return code(err) == codes.SQLITE_BUSY }
	d.NoTable = func(err error) bool { return strings.Contains(err.Error(), "no such table") }
	d.Advice = advice
	d.InOrder = " INDEXED BY sqlite_autoindex_belfry_jobs_1"
	d.ByLane = " INDEXED BY belfry_jobs_due"
	d.Local, d.Ref = true, "rowid"
	d.InRefs = func(refs []int64) (string, []any) {
		list, _ := json.Marshal(refs) // one parameter is much quicker to bind than many
		return "rowid IN (SELECT value FROM json_each(?))", []any{string(list)}
	}
	d.Contains = "instr(lower(id), lower(?)) > 0"
	return &d
}

func code(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

// Schema returns the SQL that makes Belfry's tables. Open and New run it by themselves.
func Schema() string { return dialect().Schema() }

// Open opens the file at path, and makes it, readable by its owner only, if it
// does not exist. The store's DB is a pool for the application's own tables.
func Open(ctx context.Context, path string) (*belfry.Store, error) {
	if path == "" || path == ":memory:" {
		return nil, errors.New("sqlite: a store needs a file; for one in memory, leave Config.Store nil")
	}
	// An existing file is never opened here: closing it would drop this process's locks on it.
	if f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = f.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return nil, fmt.Errorf("sqlite: %w", err)
	}
	db, err := connect(path, "_txlock=immediate&_pragma=busy_timeout(60000)&_pragma=foreign_keys(1)"+synced)
	if err != nil {
		return nil, err
	}
	return open(ctx, path, sqlstore.Options{DB: db, Close: []*sql.DB{db}})
}

// New makes a store in the file that db is open on, with the modernc.org/sqlite
// driver. Transactional tasks run on db. For its other work Belfry opens
// connections of its own, so db may have any size and options; but give it a
// busy_timeout, or its writes will fail whenever Belfry is writing.
func New(ctx context.Context, db *sql.DB) (*belfry.Store, error) {
	if _, ok := db.Driver().(*sqlite.Driver); !ok {
		return nil, fmt.Errorf("sqlite: the pool's driver is %T; open it with modernc.org/sqlite, as two copies of SQLite in one process corrupt a file they share", db.Driver())
	}
	var path string
	if err := db.QueryRowContext(ctx, "SELECT file FROM pragma_database_list WHERE name = 'main'").Scan(&path); err != nil {
		return nil, fmt.Errorf("sqlite: %w", err)
	}
	if path == "" {
		return nil, errors.New("sqlite: the pool is in memory, where each connection is a database of its own; open a file, or leave Config.Store nil")
	}
	return open(ctx, path, sqlstore.Options{DB: db})
}

const synced = "&_pragma=synchronous(FULL)"

func connect(path, options string) (*sql.DB, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("sqlite: %w", err)
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(abs), "/"), RawQuery: options}
	return sql.Open("sqlite", uri.String())
}

func open(ctx context.Context, path string, opts sqlstore.Options) (_ *belfry.Store, err error) {
	if readOnly(ctx, path) {
		for _, db := range opts.Close {
			_ = db.Close()
		}
		return nil, fmt.Errorf("sqlite: %s is read-only; Belfry must be able to write the file and its directory", path)
	}
	// The timeout is for readers. The store's one writer drops it, and waits in its own way.
	opts.Own, err = connect(path, "_pragma=busy_timeout(10000)&_pragma=journal_size_limit(67108864)"+synced)
	if err != nil {
		return nil, err
	}
	opts.Own.SetMaxOpenConns(5)
	opts.Own.SetMaxIdleConns(5)
	opts.Close = append(opts.Close, opts.Own)
	d := dialect()
	d.Connect = []string{"PRAGMA busy_timeout = 0", "PRAGMA cache_size = -16384", "PRAGMA wal_autocheckpoint = 4000"}
	d.Prepare = func(ctx context.Context) error { return useWAL(ctx, opts.Own) }
	store, err := sqlstore.Open(ctx, d, opts)
	if err != nil {
		return nil, fmt.Errorf("sqlite: %s: %w%s", path, err, advice(err))
	}
	return store, nil
}

// readOnly asks without reading the file. A read would leave read-only -wal and
// -shm files beside it, which stay in the way once the file itself is writable.
func readOnly(ctx context.Context, path string) (yes bool) {
	db, err := connect(path, "")
	if err != nil {
		return false
	}
	defer db.Close()
	if conn, err := db.Conn(ctx); err == nil { // a failure shows again when the store opens
		defer conn.Close()
		_ = conn.Raw(func(c any) (err error) {
			yes, err = c.(interface{ IsReadOnly(string) (bool, error) }).IsReadOnly("main")
			return err
		})
	}
	return yes
}

// useWAL retries, as two processes that switch a new file at once can fail despite the timeout.
func useWAL(ctx context.Context, db *sql.DB) (err error) {
	var mode string
	for range 500 {
		if err = db.QueryRowContext(ctx, "PRAGMA journal_mode = WAL").Scan(&mode); code(err) != codes.SQLITE_BUSY {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	if err == nil && mode != "wal" {
		err = errors.New("the file cannot be put in WAL mode; keep it on a local disk")
	}
	return err
}

func advice(err error) string {
	switch code(err) {
	case codes.SQLITE_NOTADB, codes.SQLITE_CORRUPT:
		return "; check the path, or restore the file from a backup"
	case codes.SQLITE_READONLY, codes.SQLITE_CANTOPEN, codes.SQLITE_PERM:
		return "; Belfry must be able to write the file and its directory"
	case codes.SQLITE_FULL, codes.SQLITE_IOERR:
		return "; check that its disk has free space, and works"
	}
	return ""
}
