package sqlstore

import (
	"context"
	"slices"

	"github.com/belfry/belfry/internal/store"
)

func (s *session) Apply(ctx context.Context, b *store.Batch) error {
	if err := s.onRows(ctx, b.Delete, s.d.Delete); err != nil {
		return err
	}
	if len(b.Claim) > 0 {
		c := &b.Claim[0]
		if err := s.onRows(ctx, b.Claim, "UPDATE belfry_jobs"+s.d.ByID+" SET owner = ?, started = ?, version = ? WHERE ", c.Owner, c.Started, c.Version); err != nil {
			return err
		}
	}
	if err := s.overwrite(ctx, &jobs, b.Replace); err != nil {
		return err
	}
	if err := s.overwrite(ctx, &progress, b.Update); err != nil {
		return err
	}
	if _, err := jobs.insert(ctx, s, b.Insert, ""); err != nil {
		return err
	}
	if _, err := runs.insert(ctx, s, b.Runs, ""); err != nil {
		return err
	}
	_, err := events.insert(ctx, s, b.Events, "")
	return err
}

// overwrite gives each row its own values. An upsert is the one way to do that
// in a single statement on every database.
func (s *session) overwrite(ctx context.Context, t *table[row], rows []row) error {
	if len(rows) == 0 {
		return nil
	}
	_, err := t.insert(ctx, s, rows, s.d.Upsert("id", t.names()[1:]))
	return err
}

// onRows runs a statement on locked rows.
func (s *session) onRows(ctx context.Context, rows []row, statement string, args ...any) error {
	for chunk := range s.d.chunks(rows, nil) {
		var (
			match string
			keys  []any
		)
		if slices.ContainsFunc(chunk, func(r row) bool { return r.Ref == 0 }) {
			match, keys = s.d.in("id", pluck(chunk, rowID))
		} else {
			match, keys = s.d.InRefs(pluck(chunk, func(r *row) int64 { return r.Ref }))
		}
		if _, err := s.exec(ctx, statement+match, append(slices.Clip(args), keys...)...); err != nil {
			return err
		}
	}
	return nil
}

// progress is jobs without the definition, which need not travel when only the rest changes.
var progress = table[row]{jobs.name, slices.Delete(slices.Clone(jobs.columns), 1, 3)}
