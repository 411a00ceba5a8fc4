package sqlstore

import (
	"context"
	"database/sql"
	"strconv"
	"strings"
	"sync/atomic"
)

// session runs the store's statements on a pool or in a transaction. It implements store.Tx.
type session struct {
	d    *Dialect
	conn Conn
	own  bool // the transaction is the store's, so a conflict may fail it
	// lanes is the sorted lanes of the last poll, if the dialect cannot hop.
	lanes atomic.Pointer[[]string]
}

func (s *session) exec(ctx context.Context, query string, args ...any) (int64, error) {
	return s.conn.Exec(ctx, s.bind(query), args...)
}

func (s *session) query(ctx context.Context, each func(Scanner) error, query string, args ...any) error {
	return s.conn.Query(ctx, each, s.bind(query), args...)
}

// bind numbers the parameters of a query, if the dialect wants that.
func (s *session) bind(query string) string {
	if !s.d.Arrays {
		return query
	}
	var b strings.Builder
	for n := 1; ; n++ {
		before, after, found := strings.Cut(query, "?")
		b.WriteString(before)
		if !found {
			return b.String()
		}
		b.WriteString("$" + strconv.Itoa(n))
		query = after
	}
}

// number runs a query for one integer, which is zero if there is no row.
func (s *session) number(ctx context.Context, query string, args ...any) (int64, error) {
	var n sql.NullInt64
	err := s.query(ctx, func(sc Scanner) error { return sc.Scan(&n) }, query, args...)
	return n.Int64, err
}
