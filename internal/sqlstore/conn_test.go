package sqlstore_test

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	_ "modernc.org/sqlite"

	"github.com/belfry/belfry/internal/sqlstore"
	"github.com/belfry/belfry/internal/store"
	"github.com/belfry/belfry/internal/testenv"
)

// A file stands in for the server, as sockets do not run in simulated time, and a
// pool with no free connection for its silence.
func TestAReadFromASilentServerEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "server.db"))
		testenv.Require(t, err)
		dialect := &sqlstore.Dialect{NoTable: func(error) bool { return true }}
		handle, err := sqlstore.Open(t.Context(), dialect, sqlstore.Options{DB: db, Close: []*sql.DB{db}})
		testenv.Require(t, err)
		defer handle.Close()
		db.SetMaxOpenConns(1) // which the store keeps

		hour, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		began := time.Now()
		_, err = store.Unwrap(handle).Rows(t.Context(), store.RowFilter{ID: "j"})
		if took := time.Since(began); took != time.Minute || !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "within a minute") {
			t.Errorf("without a deadline: got %v after %v, want a timeout after a minute", err, took)
		}
		_, err = store.Unwrap(handle).Rows(hour, store.RowFilter{ID: "j"})
		if took := time.Since(began); took != time.Hour || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("with a deadline: got %v after %v, want a timeout after the caller's hour", err, took)
		}
	})
}
