package sqlstore

import (
	"fmt"
	"iter"
	"math/bits"
	"strconv"
	"strings"
)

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
func (d *Dialect) in[T int64 | string](column string, list []T) (string, []any) {
	if d.Arrays {
		return column + " = ANY(" + typed(list[0]) + "[])", []any{list}
	}
	args := make([]any, len(list))
	for i, v := range list {
		args[i] = v
	}
	return column + " IN (" + Marks(len(list)) + ")", args
}

// typed returns a parameter of value's type, in PostgreSQL's spelling.
func typed(value any) string {
	if _, ok := value.(int64); ok {
		return "?::int8"
	}
	return "?::text"
}

const (
	maxArray      = 5000
	maxList       = 512
	maxChunkBytes = 4 << 20
)

// chunks splits items into pieces that one statement can take. Size may be nil.
func (d *Dialect) chunks[T any](items []T, size func(*T) int) iter.Seq[[]T] {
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
			if d.Local { // few lengths make few statements to prepare
				n = 1 << (bits.Len(uint(n)) - 1)
			}
			if !yield(items[:n]) {
				return
			}
			items = items[n:]
		}
	}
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
