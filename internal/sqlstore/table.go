package sqlstore

import (
	"context"
	"strconv"
	"strings"
)

// column is a column of a table whose rows are T. It has one of the two getters.
type column[T any] struct {
	name    string
	integer func(*T) int64
	text    func(*T) string
}

func (c *column[T]) value(item *T) any {
	if c.text != nil {
		return c.text(item)
	}
	return c.integer(item)
}

func (c *column[T]) array(items []T) any {
	if c.text != nil {
		return pluck(items, c.text)
	}
	return pluck(items, c.integer)
}

// constant reports whether all items agree in c. Most columns of a batch do, and are sent once.
func (c *column[T]) constant(items []T) bool {
	if c.text != nil {
		return agree(items, c.text)
	}
	return agree(items, c.integer)
}

func agree[T any, V comparable](items []T, get func(*T) V) bool {
	first := get(&items[0])
	for i := range items {
		if get(&items[i]) != first {
			return false
		}
	}
	return true
}

// table is how to insert a T.
type table[T any] struct {
	name    string
	columns []column[T]
}

func (t *table[T]) names() []string {
	return pluck(t.columns, func(c *column[T]) string { return c.name })
}

func (t *table[T]) size(item *T) (n int) {
	for i := range t.columns {
		if text := t.columns[i].text; text != nil {
			n += len(text(item))
		}
	}
	return n
}

// insert writes items, with suffix at the end of each statement, and returns how many rows that affected.
func (t *table[T]) insert(ctx context.Context, s *session, items []T, suffix string) (total int64, _ error) {
	const fewRows = 16
	for chunk := range s.d.chunks(items, t.size) {
		pack := t.values
		if s.d.Arrays {
			pack = t.arrays
		} else if s.d.Local && len(chunk) > fewRows {
			pack = t.selection
		}
		source, args := pack(chunk)
		n, err := s.exec(ctx, "INSERT INTO "+t.name+" ("+strings.Join(t.names(), ", ")+") "+source+suffix, args...)
		total += n
		if err != nil {
			return total, err
		}
	}
	return total, nil
}

// values sends every cell.
func (t *table[T]) values(items []T) (string, []any) { return values(t.columns, items, nil) }

func values[T any](columns []column[T], items []T, args []any) (string, []any) {
	args = append(make([]any, 0, len(args)+len(items)*len(columns)), args...)
	for i := range items {
		for c := range columns {
			args = append(args, columns[c].value(&items[i]))
		}
	}
	return "VALUES " + strings.Repeat(",("+Marks(len(columns))+")", len(items))[1:], args
}

// selection sends the first column and those that vary as values, and the others once.
func (t *table[T]) selection(items []T) (string, []any) {
	var (
		varying []column[T]
		args    []any
	)
	terms := make([]string, len(t.columns))
	for i, c := range t.columns {
		if i > 0 && c.constant(items) {
			terms[i], args = "?", append(args, c.value(&items[0]))
		} else {
			varying = append(varying, c)
			terms[i] = "column" + strconv.Itoa(len(varying))
		}
	}
	source, args := values(varying, items, args)
	return "SELECT " + strings.Join(terms, ", ") + " FROM (" + source + ") WHERE true", args
}

// arrays sends the first column and those that vary as arrays, and the others once.
func (t *table[T]) arrays(items []T) (string, []any) {
	args, terms := make([]any, len(t.columns)), make([]string, len(t.columns))
	for i, c := range t.columns {
		args[i] = c.value(&items[0])
		terms[i] = typed(args[i])
		if len(items) > 1 && (i == 0 || !c.constant(items)) {
			args[i], terms[i] = c.array(items), "unnest("+terms[i]+"[])"
		}
	}
	return "SELECT " + strings.Join(terms, ", "), args
}
