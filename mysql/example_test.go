package mysql_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/mysql"
)

// However many copies of this program run, one of them says hello each minute.
func ExampleOpen() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	store, err := mysql.Open(ctx, "mysql://belfry:secret@db/app")
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()

	s, err := belfry.New(belfry.Config{Store: store})
	if err != nil {
		log.Fatal(err)
	}
	err = s.Func("greet", "* * * * *", func(context.Context) error {
		fmt.Println("hello")
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := s.Run(ctx); err != nil {
		log.Fatal(err)
	}
}
