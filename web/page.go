package web

import (
	"encoding/base64"
	"errors"
	"iter"

	"github.com/belfry/belfry/internal/policy"
)

// Limits on a page of a listing.
const (
	defaultPage = 100
	maxPage     = 10_000
	// maxPageBytes ends a page early, if its arguments and logs are large.
	maxPageBytes = 8 << 20
)

// A listing is read in pages.
type listing[T any] struct {
	// from lists what follows the item with the given position, or all if that is empty.
	from     func(position string) iter.Seq2[T, error]
	position func(T) string
	size     func(T) int // roughly, in bytes
}

// page returns the page that c asks for, and the cursor of the next, which is empty after the last.
func (l listing[T]) page(c *call, defaultLimit int) (items []T, cursor string, _ error) {
	limit, err := c.number("limit", defaultLimit)
	if err != nil {
		return nil, "", err
	}
	after, err := base64.RawURLEncoding.DecodeString(c.query.Get("cursor"))
	if err != nil {
		return nil, "", errCursor
	}
	items, bytes := []T{}, 0
	for item, err := range l.from(string(after)) {
		if fe, ok := errors.AsType[*policy.FieldError](err); ok && fe.Field == "after" {
			err = errCursor
		}
		if err != nil {
			return nil, "", err
		}
		if len(items) == min(limit, maxPage) || bytes > maxPageBytes {
			return items, base64.RawURLEncoding.EncodeToString([]byte(l.position(items[len(items)-1]))), nil
		}
		items, bytes = append(items, item), bytes+l.size(item)
	}
	return items, "", nil
}

var errCursor = policy.Invalid("cursor", "is not from an earlier page of this listing")
