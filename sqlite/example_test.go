package sqlite_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/sqlite"
)

// A store is backed up while it is in use, and the copy is a store too.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "belfry")
	check(err)
	defer os.RemoveAll(dir)
	path, backup := filepath.Join(dir, "jobs.db"), filepath.Join(dir, "backup.db")

	store, err := sqlite.Open(ctx, path)
	check(err)
	defer store.Close()
	s, err := belfry.New(belfry.Config{Store: store})
	check(err)
	check(s.Put(ctx, belfry.Job{ID: "remind-42", Task: "remind", Schedule: belfry.After(time.Hour)}))
	check(sqlite.Backup(ctx, path, backup))

	restored, err := sqlite.Open(ctx, backup)
	check(err)
	defer restored.Close()
	s, err = belfry.New(belfry.Config{Store: restored})
	check(err)
	job, err := s.Get(ctx, "remind-42")
	check(err)
	fmt.Println(job.ID, job.State)
	// Output: remind-42 scheduled
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
