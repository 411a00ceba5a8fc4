package mysql

import (
	"cmp"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/belfry/belfry/internal/dburl"
)

// Connect returns a plain pool on a URL or DSN as Open takes them, and makes no tables.
func Connect(url string) (*sql.DB, error) {
	p := dburl.Split(url)
	rest := p.Rest
	if p.Scheme != "" && !strings.Contains(rest, ")/") {
		end := strings.IndexAny(rest+"/", "/?")
		rest = "tcp(" + rest[:end] + ")/" + strings.TrimPrefix(rest[end:], "/")
	}
	// The driver finds the database's name after the last slash, so those in the query are escaped.
	if address, query, ok := strings.Cut(rest, "?"); ok {
		rest = address + "?" + strings.ReplaceAll(query, "/", "%2F")
	}
	cfg, err := mysql.ParseDSN(rest)
	if err != nil {
		return nil, fmt.Errorf("mysql: cannot read %s: %w; write mysql://user:password@host:3306/name", dburl.Redact(url), err)
	}
	cfg.User, cfg.Passwd = p.User, p.Password
	if p.Scheme != "" {
		cfg.User, cfg.Passwd = dburl.Unescape(p.User), dburl.Unescape(p.Password)
	}
	// Interpolation is only safe in UTF-8, which is the default.
	if !strings.Contains(rest, "interpolateParams=") && !strings.Contains(rest, "collation=") && (!strings.Contains(rest, "charset=") || strings.Contains(rest, "charset=utf8")) {
		cfg.InterpolateParams = true
	}
	cfg.Timeout, cfg.Logger = cmp.Or(cfg.Timeout, 5*time.Second), &mysql.NopLogger{}
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return nil, fmt.Errorf("mysql: %w", err)
	}
	return sql.OpenDB(connector), nil
}
