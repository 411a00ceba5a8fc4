package testenv

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib" // the "pgx" driver
)

// NewDatabase creates an empty database and returns a superuser's URL for it:
// postgres://user:password@host:port/name?sslmode=disable, or
// mysql://user:password@host:port/name.
func (s *Server) NewDatabase() (string, error) {
	if s.recipe.admin == nil {
		return "", fmt.Errorf("testenv: %s has no SQL databases; use Addr", s.Version)
	}
	name := "test_" + strings.ToLower(rand.Text()[:12])
	err := s.administer(func(ctx context.Context, db *sql.DB) error {
		_, err := db.ExecContext(ctx, "CREATE DATABASE "+name)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("testenv: create a database on %s: %w", s.Version, err)
	}
	u := s.adminURL()
	u.Path = "/" + name
	return u.String(), nil
}

// dropDatabase drops a database even if it still has clients.
func (s *Server) dropDatabase(rawURL string) error {
	u, err := url.Parse(rawURL)
	if err != nil {
		return err
	}
	name := databaseName(u)
	return s.administer(func(ctx context.Context, db *sql.DB) error {
		drop := "DROP DATABASE " + name
		if u.Scheme == "postgres" {
			drop += " WITH (FORCE)"
		} else if err := disconnectMySQL(ctx, db, name); err != nil {
			return err
		}
		_, err := db.ExecContext(ctx, drop)
		return err
	})
}

// disconnectMySQL ends a database's sessions, whose locks would hold up a drop.
// It uses SHOW, as MySQL's information_schema.processlist fails while any session
// runs a statement that holds an emoji.
func disconnectMySQL(ctx context.Context, db *sql.DB, name string) error {
	rows, err := db.QueryContext(ctx, "SHOW PROCESSLIST")
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	var id, database sql.NullString
	into := slices.Repeat([]any{new(any)}, len(columns))
	into[0], into[3] = &id, &database
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		if database.String == name {
			_, _ = db.ExecContext(ctx, "KILL "+id.String) // fails if the session has ended by itself
		}
	}
	return rows.Err()
}

// administer lends f a pool that lasts for the call, so that an idle Server
// holds no connection to go stale at a restart.
func (s *Server) administer(f func(context.Context, *sql.DB) error) error {
	db, err := OpenSQL(s.adminURL().String())
	if err != nil {
		return err
	}
	defer db.Close()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return f(ctx, db)
}

func (s *Server) adminURL() *url.URL { return withHost(s.recipe.admin, s.Addr) }

// OpenSQL opens a pool with the driver's default settings on a postgres:// or
// mysql:// URL. The URL's query parameters go to the driver.
func OpenSQL(rawURL string) (*sql.DB, error) {
	u, err := parseURL(rawURL)
	if err != nil {
		return nil, err
	}
	if u.Scheme == "postgres" {
		return sql.Open("pgx", rawURL)
	}
	cfg, err := mysql.ParseDSN("/?" + u.RawQuery)
	if err != nil {
		return nil, err
	}
	cfg.Addr, cfg.DBName, cfg.User = u.Host, databaseName(u), u.User.Username()
	cfg.Passwd, _ = u.User.Password()
	cfg.Logger = &mysql.NopLogger{} // it would print every injected fault
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

func parseURL(rawURL string) (*url.URL, error) {
	u, err := url.Parse(rawURL)
	if err != nil {
		return nil, err
	}
	if u.Scheme != "postgres" && u.Scheme != "mysql" || u.Port() == "" {
		return nil, fmt.Errorf("testenv: %q is not a postgres:// or mysql:// URL with a port", u.Redacted())
	}
	return u, nil
}

func databaseName(u *url.URL) string { return strings.TrimPrefix(u.Path, "/") }

func withHost(u *url.URL, host string) *url.URL {
	moved := u.Clone()
	moved.Host = host
	return moved
}
