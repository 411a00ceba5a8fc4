package store

import "database/sql"

// Handle is a store as users hold it: they can close it and reach its database.
type Handle struct {
	store Store
	db    *sql.DB
}

// Wrap hides s behind a Handle.
func Wrap(s Store, db *sql.DB) *Handle { return &Handle{store: s, db: db} }

// Unwrap undoes Wrap.
func Unwrap(h *Handle) Store { return h.store }

// DB returns the pool that transactional tasks run on, for the application's own queries.
func (h *Handle) DB() *sql.DB { return h.db }

// Close releases the store's connections. A pool that was given to New stays open.
func (h *Handle) Close() error { return h.store.Close() }
