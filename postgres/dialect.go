package postgres

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/belfry/belfry/internal/sqlstore"
)

//go:embed schema1.sql
var schema1 string

// A queue's size swings faster than its statistics follow, so the planner is
// left no choice but the indexes.
const guard = `SET LOCAL idle_in_transaction_session_timeout = '5s';
	SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_sort = off;
	SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_generic_plan`

func (srv server) dialect() *sqlstore.Dialect {
	d := sqlstore.Standard()
	d.Migrations = []string{schema1}
	d.Migrating = []string{"BEGIN; SELECT pg_advisory_xact_lock(hashtext('belfry_schema'))"}
	d.Guard = guard
	if srv.unsynced {
		d.Guard += "; SET LOCAL synchronous_commit = on"
	}
	d.Begin = []string{"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '100ms'; " + d.Guard}
	d.Tag = "SELECT pg_advisory_xact_lock(?::int8)"
	d.Evict = func(ctx context.Context, c sqlstore.Conn, tags []int64) error {
		_, err := c.Exec(ctx, `SELECT pg_terminate_backend(pid) FROM pg_locks
			WHERE locktype = 'advisory' AND objsubid = 1 AND (classid::int8 << 32 | objid::int8) = ANY($1::int8[])`, tags)
		return err
	}
	d.Conflict, d.NoTable, d.Duplicate = hasCode("40001", "40P01", "55P03"), hasCode("42P01"), hasCode("23505")
	d.Arrays, d.ForUpdate, d.SkipLocked = true, " FOR UPDATE", " FOR UPDATE SKIP LOCKED"
	d.Ref, d.InRefs = "('x' || encode(tidsend(ctid), 'hex'))::bit(48)::int8", inTIDs
	d.Contains = "strpos(lower(id), lower(?::text COLLATE \"C\")) > 0"
	d.Vacuum = "VACUUM (SKIP_LOCKED) belfry_jobs, belfry_runs"
	d.Now = "(extract(epoch FROM clock_timestamp()) * 1000000)::int8 * 1000"
	d.Native = func(driverConn any) sqlstore.Conn { return native{driverConn.(*stdlib.Conn).Conn()} }
	d.Adopt = func(tx any) (sqlstore.Conn, bool) {
		t, ok := tx.(pgx.Tx)
		return native{t}, ok
	}
	d.Wrap = func(c sqlstore.Conn, p sqlstore.Purpose) sqlstore.Conn {
		if srv.pooled || p == sqlstore.Reading {
			return unprepared{c, srv.unpreparedMode()}
		}
		return c
	}
	d.Hints = channel{srv}
	return &d
}

func hasCode(codes ...string) func(error) bool {
	return func(err error) bool {
		e, ok := errors.AsType[*pgconn.PgError](err)
		return ok && slices.Contains(codes, e.Code)
	}
}

func inTIDs(refs []int64) (string, []any) {
	b := make([]byte, 0, 16*len(refs))
	for _, ref := range refs {
		b = strconv.AppendInt(append(b, `,"(`...), ref>>16, 10)
		b = append(strconv.AppendInt(append(b, ','), ref&0xffff, 10), `)"`...)
	}
	return "ctid = ANY((SELECT ?::text::tid[])::tid[])", []any{"{" + string(b[1:]) + "}"}
}

// native is a pgx connection or transaction.
type native struct {
	q interface {
		Exec(ctx context.Context, query string, args ...any) (pgconn.CommandTag, error)
		Query(ctx context.Context, query string, args ...any) (pgx.Rows, error)
	}
}

func (n native) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	tag, err := n.q.Exec(ctx, query, args...)
	return tag.RowsAffected(), err
}

func (n native) Query(ctx context.Context, each func(sqlstore.Scanner) error, query string, args ...any) error {
	rows, err := n.q.Query(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := each(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// unprepared plans each statement anew, and leaves nothing in the session.
type unprepared struct {
	sqlstore.Conn
	mode pgx.QueryExecMode
}

func (srv server) unpreparedMode() pgx.QueryExecMode {
	if srv.config.DescriptionCacheCapacity == 0 {
		return pgx.QueryExecModeExec
	}
	return pgx.QueryExecModeCacheDescribe
}

func (u unprepared) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	return u.Conn.Exec(ctx, query, append([]any{u.mode}, args...)...)
}

func (u unprepared) Query(ctx context.Context, each func(sqlstore.Scanner) error, query string, args ...any) error {
	return u.Conn.Query(ctx, each, query, append([]any{u.mode}, args...)...)
}

// channel carries hints by NOTIFY and LISTEN.
type channel struct{ server }

func (channel) Send(ctx context.Context, c sqlstore.Conn, from int64) error {
	// A notifying commit holds a lock that is global to the server, so it must not wait for the disk.
	_, err := c.Exec(ctx, "SELECT pg_notify('belfry', $1), set_config('synchronous_commit', 'off', true)", strconv.FormatInt(from, 10))
	return err
}

func (ch channel) Listen(ctx context.Context, fn func(from int64)) error {
	if ch.pooled {
		<-ctx.Done()
		return nil
	}
	cfg := ch.config.Copy()
	cfg.OnNotification = nil // it would deliver to the connection that the configuration came from
	conn, err := pgx.ConnectConfig(ctx, cfg)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, "LISTEN belfry"); err != nil {
		return err
	}
	for {
		n, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		from, _ := strconv.ParseInt(n.Payload, 10, 64)
		fn(from)
	}
}
