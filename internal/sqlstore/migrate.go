package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/belfry/belfry/internal/store"
)

// Schema returns the statements that make the tables, or bring older ones up to date.
func (d *Dialect) Schema() string { return strings.Join(d.Migrations, "\n") }

// migrate needs no right to make tables if they are up to date.
func (s *Store) migrate(ctx context.Context) error {
	version, err := s.number(ctx, "SELECT MAX(version) FROM belfry_schema")
	if err != nil && !s.d.NoTable(err) {
		return err
	}
	known := int64(len(s.d.Migrations))
	if version > known {
		return fmt.Errorf("the database has version %d of Belfry's schema, and this release knows only up to %d; upgrade Belfry (nothing was changed)", version, known)
	}
	if s.d.Prepare != nil {
		if err := s.d.Prepare(ctx); err != nil {
			return err
		}
	}
	for version < known {
		err := s.write(ctx, s.d.Migrating, func(tx *session) error {
			return execAll(ctx, tx.conn, strings.Split(strings.TrimSuffix(strings.TrimSpace(s.d.Migrations[version]), ";"), ";\n"))
		})
		if err == nil {
			version++
		} else if !errors.Is(err, store.ErrConflict) || ctx.Err() != nil {
			return fmt.Errorf("making version %d of Belfry's tables (`belfry schema` prints it for a DBA): %w", version+1, err)
		}
	}
	return nil
}
