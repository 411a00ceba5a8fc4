package source_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/source"
)

func ExampleTable() {
	ctx := context.Background()
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	s, err := belfry.New(belfry.Config{})
	if err != nil {
		log.Fatal(err)
	}

	table := source.Table{DB: db, Query: "SELECT 'report' AS id, 'mail' AS task, '0 9 * * *' AS schedule"}
	if err := table.Load(ctx, s); err != nil { // Watch would go on reading it
		log.Fatal(err)
	}

	job, err := s.Get(ctx, "report")
	fmt.Println(job.Task, job.Schedule, job.Source, err)
	// Output: mail 0 9 * * * table:query <nil>
}
