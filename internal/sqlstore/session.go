package sqlstore

import (
	"context"
	"fmt"
	"iter"
	"math/bits"
	"strconv"
	"strings"
)

// session runs the store's statements on a pool or in a transaction. It implements store.Tx.
type session struct {
	d    *Dialect
	conn Conn
}

func (s *session) exec(ctx context.Context, query string, args ...any) (int64, error) {
	return s.conn.Exec(ctx, s.bind(query), args...)
}

func (s *session) query(ctx context.Context, each func(Scanner) error, query string, args ...any) error {
	return s.conn.Query(ctx, each, s.bind(query), args...)
}

func (s *session) bind(query string) string {
	if !s.d.Arrays {
		return query
	}
	var b strings.Builder
	for n := 1; ; n++ {
		before, after, found := strings.Cut(query, "?")
		if b.WriteString(before); !found {
			return b.String()
		}
		b.WriteString("$" + strconv.Itoa(n))
		query = after
	}
}

// Assign formats each column, and joins them with commas.
func Assign(columns []string, format string) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = fmt.Sprintf(format, c)
	}
	return strings.Join(parts, ", ")
}

// Marks returns n parameters.
func Marks(n int) string { return strings.Repeat(",?", n)[1:] }

// in matches a column against a list that is not empty.
func in[T int64 | string](d *Dialect, column string, list []T) (string, []any) {
	if d.Arrays {
		return column + " = ANY(" + arrayMark(list) + ")", []any{list}
	}
	args := make([]any, len(list))
	for i, v := range list {
		args[i] = v
	}
	return column + " IN (" + Marks(len(list)) + ")", args
}

func arrayMark(list any) string {
	if _, ok := list.([]int64); ok {
		return "?::int8[]"
	}
	return "?::text[]"
}

const (
	maxArray      = 5000
	maxList       = 512
	maxChunkBytes = 4 << 20
)

// chunks splits items into pieces that one statement can take. Size may be nil.
func chunks[T any](d *Dialect, items []T, size func(*T) int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for len(items) > 0 {
			n := min(len(items), maxArray)
			if !d.Arrays {
				n = min(n, maxList)
			}
			for i, bytes := 0, 0; size != nil && i < n; i++ {
				if bytes += size(&items[i]); bytes > maxChunkBytes {
					n = i + 1
				}
			}
			if d.Now == "" { // few lengths make few statements to prepare, and a local one costs no round trip
				n = 1 << (bits.Len(uint(n)) - 1)
			}
			if !yield(items[:n]) {
				return
			}
			items = items[n:]
		}
	}
}

// column is a column of a table whose rows are T. It has one of the two getters.
type column[T any] struct {
	name    string
	integer func(*T) int64
	text    func(*T) string
}

// table is how to insert a T.
type table[T any] struct {
	name    string
	columns []column[T]
}

func (t *table[T]) names() []string {
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.name
	}
	return names
}

func (t *table[T]) size(item *T) (n int) {
	for _, c := range t.columns {
		if c.text != nil {
			n += len(c.text(item))
		}
	}
	return n
}

// insert writes items, with suffix at the end of each statement, and returns how many rows that affected.
func (t *table[T]) insert(ctx context.Context, s *session, items []T, suffix string) (total int64, _ error) {
	for chunk := range chunks(s.d, items, t.size) {
		pack := t.values
		if s.d.Arrays {
			pack = t.arrays
		}
		source, args := pack(chunk)
		n, err := s.exec(ctx, "INSERT INTO "+t.name+" ("+strings.Join(t.names(), ", ")+") "+source+suffix, args...)
		if total += n; err != nil {
			return total, err
		}
	}
	return total, nil
}

func (t *table[T]) values(items []T) (string, []any) {
	args := make([]any, 0, len(items)*len(t.columns))
	for i := range items {
		for _, c := range t.columns {
			if c.text != nil {
				args = append(args, c.text(&items[i]))
			} else {
				args = append(args, c.integer(&items[i]))
			}
		}
	}
	return "VALUES " + strings.Repeat(",("+Marks(len(t.columns))+")", len(items))[1:], args
}

func (t *table[T]) arrays(items []T) (string, []any) {
	args, marks := make([]any, len(t.columns)), make([]string, len(t.columns))
	for i, c := range t.columns {
		if c.text != nil {
			args[i] = pluck(items, c.text)
		} else {
			args[i] = pluck(items, c.integer)
		}
		marks[i] = "unnest(" + arrayMark(args[i]) + ")"
	}
	return "SELECT " + strings.Join(marks, ", "), args
}

func pluck[T, V any](items []T, get func(*T) V) []V {
	values := make([]V, len(items))
	for i := range items {
		values[i] = get(&items[i])
	}
	return values
}

// where collects the conditions of a query.
type where struct {
	terms []string
	args  []any
}

func (w *where) add(on bool, term string, args ...any) {
	if on {
		w.terms, w.args = append(w.terms, term), append(w.args, args...)
	}
}

func (w *where) String() string {
	if w.terms == nil {
		return ""
	}
	return " WHERE " + strings.Join(w.terms, " AND ")
}

func limit(n int) string {
	if n <= 0 {
		return ""
	}
	return " LIMIT " + strconv.Itoa(n)
}
