package sqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"
)

// Conn is a connection or a transaction, of database/sql or of a driver.
type Conn interface {
	Exec(ctx context.Context, query string, args ...any) (affected int64, err error)
	// Query calls each for every row of the result.
	Query(ctx context.Context, each func(Scanner) error, query string, args ...any) error
}

// Scanner is the current row of a result.
type Scanner interface{ Scan(dest ...any) error }

// querier is a *sql.DB, *sql.Conn or *sql.Tx, or something like them.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// plain is a Conn through database/sql.
type plain struct{ q querier }

func (p plain) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	return affected(p.q.ExecContext(ctx, query, args...))
}

func (p plain) Query(ctx context.Context, each func(Scanner) error, query string, args ...any) error {
	rows, err := p.q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	return iterate(rows, each)
}

// bounded is a Conn to a server, which may fall silent. It gives a minute to each
// query whose context has no deadline.
type bounded struct{ Conn }

func (b bounded) Query(ctx context.Context, each func(Scanner) error, query string, args ...any) error {
	if _, ok := ctx.Deadline(); ok {
		return b.Conn.Query(ctx, each, query, args...)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	err := b.Conn.Query(ctx, each, query, args...)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("no answer from the database, or no free connection in its pool, within a minute: %w", ctx.Err())
	}
	return err
}

func affected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func iterate(rows *sql.Rows, each func(Scanner) error) error {
	defer rows.Close()
	for rows.Next() {
		if err := each(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// prepared is one connection that parses each statement once. It does not heed
// contexts: it is for a local file, where interrupting costs more than finishing.
type prepared struct {
	conn       *sql.Conn
	statements map[string]*sql.Stmt
}

const maxPrepared = 300

func (p *prepared) statement(query string) (*sql.Stmt, error) {
	if stmt := p.statements[query]; stmt != nil {
		return stmt, nil
	}
	if len(p.statements) >= maxPrepared {
		p.forget()
	}
	stmt, err := p.conn.PrepareContext(context.Background(), query)
	if err == nil {
		p.statements[query] = stmt
	}
	return stmt, err
}

func (p *prepared) forget() {
	for _, stmt := range p.statements {
		_ = stmt.Close()
	}
	clear(p.statements)
}

func (p *prepared) Exec(_ context.Context, query string, args ...any) (int64, error) {
	stmt, err := p.statement(query)
	if err != nil {
		return 0, err
	}
	return affected(stmt.Exec(args...))
}

func (p *prepared) Query(_ context.Context, each func(Scanner) error, query string, args ...any) error {
	stmt, err := p.statement(query)
	if err != nil {
		return err
	}
	rows, err := stmt.Query(args...)
	if err != nil {
		return err
	}
	return iterate(rows, each)
}

// discard closes a connection that may be in an unknown state, instead of returning it to its pool.
func discard(c *sql.Conn) {
	_ = c.Raw(func(any) error { return driver.ErrBadConn })
	_ = c.Close()
}

func execAll(ctx context.Context, c Conn, statements []string) error {
	for _, statement := range statements {
		if _, err := c.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// gate is a lock whose waiters heed a context, and are served in turn.
type gate chan struct{}

func (g gate) enter(ctx context.Context) error {
	select {
	case g <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g gate) leave() { <-g }

var errClosed = errors.New("the store is closed")
