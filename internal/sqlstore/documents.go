package sqlstore

import (
	"context"

	"github.com/belfry/belfry/internal/store"
)

const (
	stampQuery = "SELECT COALESCE(SUM(version), 0) FROM belfry_docs WHERE kind = '" + store.Watched + "'"
	updateDoc  = "UPDATE belfry_docs SET value = ?, version = ? WHERE kind = ? AND name = ?"
)

func (s *session) Stamp(ctx context.Context) (stamp int64, err error) {
	err = s.query(ctx, func(sc Scanner) error { return sc.Scan(&stamp) }, stampQuery)
	return stamp, err
}

func (s *session) Docs(ctx context.Context, kind string, names ...string) (docs []store.Doc, err error) {
	read := func(rest string, args ...any) error {
		return s.query(ctx, func(sc Scanner) error {
			docs = append(docs, store.Doc{Kind: kind})
			d := &docs[len(docs)-1]
			return sc.Scan(&d.Name, &d.Value, &d.Version)
		}, "SELECT name, value, version FROM belfry_docs WHERE kind = ?"+rest, append([]any{kind}, args...)...)
	}
	if len(names) == 0 {
		err = read("")
	}
	for chunk := range s.d.chunks(names, nil) {
		if match, args := s.d.in("name", chunk); err == nil {
			err = read(" AND "+match, args...)
		}
	}
	return docs, err
}

func (s *session) Save(ctx context.Context, d store.Doc, expect int64) error {
	const (
		insert = "INSERT INTO belfry_docs (value, version, kind, name) VALUES (?, ?, ?, ?)"
		remove = "DELETE FROM belfry_docs WHERE kind = ? AND name = ?"
	)
	query, args := updateDoc, []any{d.Value, d.Version, d.Kind, d.Name}
	switch {
	case d.Value == "":
		query, args = remove, args[2:]
	case expect == store.Absent:
		query = insert + s.d.Keep
	case expect == store.AnyVersion:
		query = insert + s.d.Upsert("kind, name", []string{"value", "version"})
	}
	if expect != store.Absent && expect != store.AnyVersion {
		query, args = query+" AND version = ?", append(args, expect)
	}
	n, err := s.exec(ctx, query, args...)
	if err == nil && n != 1 && expect != store.AnyVersion {
		return store.ErrConflict
	}
	return err
}

// Renew implements store.Store.
func (s *Store) Renew(ctx context.Context, d store.Doc) (docs []store.Doc, err error) {
	renew := func(tx *session) (err error) {
		if _, err = tx.exec(ctx, updateDoc, d.Value, d.Version, d.Kind, d.Name); err == nil {
			docs, err = tx.Docs(ctx, d.Kind)
		}
		return err
	}
	if s.traits.OneWriter {
		err = s.write(ctx, s.d.Begin, renew)
	} else if err = s.withKept(ctx, func(c Conn) error { return renew(&session{d: s.d, conn: c}) }); err == nil {
		s.evictOrphans(ctx)
	}
	return docs, err
}
