package source

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const (
	maxRows       = 100_000
	maxTableBytes = 256 << 20
)

// grid is the result of a query, as text without padding. NULL is empty.
type grid struct {
	columns []string // in lower case
	cells   []string // row after row
}

func (g *grid) equal(other *grid) bool {
	return other != nil && slices.Equal(g.columns, other.columns) && slices.Equal(g.cells, other.cells)
}

// readGrid runs a query in a read-only transaction, which it never commits.
func readGrid(ctx context.Context, db *sql.DB, query string) (*grid, error) {
	ctx, cancel := context.WithTimeout(ctx, scanTimeout)
	defer cancel()
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }()
	rows, err := tx.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	g, values, pointers := &grid{}, make([]any, len(types)), make([]any, len(types))
	for i, t := range types {
		g.columns, pointers[i] = append(g.columns, strings.ToLower(t.Name())), &values[i]
	}
	for count, size := 1, 0; rows.Next(); count++ {
		if err := rows.Scan(pointers...); err != nil {
			return nil, err
		}
		for i, value := range values {
			text := cellText(value, types[i])
			g.cells, size = append(g.cells, text), size+len(text)
		}
		if count > maxRows || size > maxTableBytes {
			return nil, fmt.Errorf("it is over the limit of %d rows or %d MiB; select fewer", maxRows, maxTableBytes>>20)
		}
	}
	return g, rows.Err()
}

func cellText(value any, column *sql.ColumnType) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return trim(v)
	case []byte:
		if len(v) == 1 && v[0] <= 1 { // MySQL's BIT(1)
			return strconv.Itoa(int(v[0]))
		}
		return trim(string(v))
	case time.Time:
		if v.Location() == time.UTC && column.DatabaseTypeName() != "TIMESTAMPTZ" {
			return v.Format("2006-01-02 15:04:05.999999999") // drivers say UTC for a time that has no zone
		}
		return v.Format(time.RFC3339Nano)
	}
	return fmt.Sprint(value)
}

// trim also removes the invisible characters that come along with pasted text.
func trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
}
