// Package memstore keeps everything in memory, for one engine.
//
// A transaction is a lock, and nothing is rolled back. That is enough, as no
// write here can fail, and the engine takes back its own refusals.
package memstore

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/belfry/belfry/internal/store"
)

var errNoTx = errors.New("the memory store has no transactions; set Config.Store to a database")

// Store implements store.Store.
type Store struct {
	mu sync.Mutex
	data
}

// data implements store.Tx. Its methods need the Store's lock.
type data struct {
	rows
	history
	docs map[string]map[string]store.Doc
}

// New returns an empty store that keeps about maxRuns ordinary runs, or any number if that is zero.
func New(maxRuns int) *Store {
	return &Store{data: data{
		rows:    rows{byID: map[string]*entry{}, lanes: map[string]*lane{}},
		history: history{max: maxRuns},
		docs:    map[string]map[string]store.Doc{},
	}}
}

// Traits implements store.Store.
func (s *Store) Traits() store.Traits {
	return store.Traits{Clock: time.Now, Private: true, OneWriter: true}
}

// Write implements store.Store.
func (s *Store) Write(_ context.Context, fn func(store.Tx) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.putBack()
	return fn(&s.data)
}

// Join implements store.Store.
func (s *Store) Join(any) (store.Tx, error) { return nil, errNoTx }

// Work implements store.Store.
func (s *Store) Work(context.Context, store.Work) error { return errNoTx }

// Evict implements store.Store.
func (s *Store) Evict(context.Context, []int64) error { return nil }

// Notify implements store.Store. There is nobody to tell.
func (s *Store) Notify(int64) {}

// Listen implements store.Store.
func (s *Store) Listen(context.Context, func(int64)) {}

// Close implements store.Store.
func (s *Store) Close() error { return nil }

// Poll implements store.Store.
func (s *Store) Poll(ctx context.Context, _ ...string) (store.Poll, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stamp, err := s.data.Stamp(ctx)
	p := store.Poll{Stamp: stamp, Lanes: map[string]int64{}}
	for name, l := range s.lanes {
		p.Lanes[name] = l.head().Wake
	}
	return p, err
}

// Renew implements store.Store.
func (s *Store) Renew(ctx context.Context, d store.Doc) ([]store.Doc, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := s.docs[d.Kind][d.Name]; ok {
		s.docs[d.Kind][d.Name] = d
	}
	return s.data.Docs(ctx, d.Kind)
}

// Rows implements store.Reader.
func (s *Store) Rows(ctx context.Context, f store.RowFilter) ([]store.Row, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.data.Rows(ctx, f)
}

// Docs implements store.Reader.
func (s *Store) Docs(ctx context.Context, kind string, names ...string) ([]store.Doc, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.data.Docs(ctx, kind, names...)
}

// Stamp implements store.Reader.
func (s *Store) Stamp(ctx context.Context) (int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.data.Stamp(ctx)
}

func (d *data) Docs(_ context.Context, kind string, names ...string) (docs []store.Doc, _ error) {
	for _, name := range names {
		if doc, ok := d.docs[kind][name]; ok {
			docs = append(docs, doc)
		}
	}
	if len(names) == 0 {
		for _, doc := range d.docs[kind] {
			docs = append(docs, doc)
		}
	}
	return docs, nil
}

func (d *data) Stamp(context.Context) (stamp int64, _ error) {
	for _, doc := range d.docs[store.Watched] {
		stamp += doc.Version
	}
	return stamp, nil
}

func (d *data) Save(_ context.Context, doc store.Doc, expect int64) error {
	switch kind := d.docs[doc.Kind]; {
	case expect != store.AnyVersion && expect != kind[doc.Name].Version:
		return store.ErrConflict
	case doc.Value == "":
		delete(kind, doc.Name)
	case kind == nil:
		d.docs[doc.Kind] = map[string]store.Doc{doc.Name: doc}
	default:
		kind[doc.Name] = doc
	}
	return nil
}

func (d *data) Apply(_ context.Context, b *store.Batch) error {
	d.rows.apply(b)
	d.history.apply(b)
	return nil
}
