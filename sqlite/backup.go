package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Backup copies the database at path to a new file, as it was at one moment,
// while it is in use. The copy appears whole or not at all, and has been checked.
//
// To restore, stop every process that uses the database, delete its file along
// with the -wal and -shm files beside it, and put the copy in its place.
func Backup(ctx context.Context, path, to string) error {
	if err := backup(ctx, path, to); err != nil {
		return fmt.Errorf("sqlite: backing up %s: %w%s", path, err, advice(err))
	}
	return nil
}

func backup(ctx context.Context, path, to string) error {
	if _, err := os.Stat(path); err != nil {
		return err
	}
	if _, err := os.Lstat(to); err == nil {
		return fmt.Errorf("%s exists; give a new name", to)
	}
	partial, err := os.CreateTemp(filepath.Dir(to), filepath.Base(to)+".partial-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }()
	defer partial.Close()
	if _, err := ask(ctx, path, "VACUUM INTO ?", partial.Name()); err != nil {
		return err
	}
	if verdict, err := ask(ctx, partial.Name(), "PRAGMA quick_check(1)"); err != nil || verdict != "ok" {
		return errors.Join(fmt.Errorf("the copy is damaged: %s", verdict), err)
	}
	if err := errors.Join(partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), to)
}

// ask runs one statement on a file, and returns its answer if it has one.
func ask(ctx context.Context, path, query string, args ...any) (answer string, _ error) {
	db, err := connect(path, "_pragma=busy_timeout(60000)")
	if err != nil {
		return "", err
	}
	defer db.Close()
	if err = db.QueryRowContext(ctx, query, args...).Scan(&answer); errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return answer, err
}
