// Sms is a service that sends text messages through Aliyun, now or at a chosen time.
package main

import (
	"cmp"
	"context"
	_ "embed"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/examples/internal/aliyun"
	"github.com/belfry/belfry/examples/internal/demo"
	"github.com/belfry/belfry/sqlite"
)

var (
	db      = flag.String("db", "sms.db", "the SQLite file, which several servers may share")
	listen  = flag.String("listen", "127.0.0.1:8084", "the address of the API")
	usePoll = flag.Bool("poll", false, "leave messages for later to the poll, instead of giving each a timer")
	baseURL = flag.String("api", "", "Aliyun's base URL (default the real one if ALIYUN_KEY_ID is set, or else a fake)")
)

//go:embed schema.sql
var schema string

func main() { demo.Main(run) }

func run(ctx context.Context) error {
	store, err := sqlite.Open(ctx, *db)
	if err != nil {
		return err
	}
	defer store.Close()
	if _, err := store.DB().ExecContext(ctx, schema); err != nil {
		return err
	}
	s, err := belfry.New(belfry.Config{Store: store})
	if err != nil {
		return err
	}
	o := outbox{store.DB(), s, provider()}
	if err := o.handle(); err != nil {
		return err
	}
	return demo.Serve(ctx, s, *listen, api(o, *usePoll))
}

// provider returns a client for the account in the environment or, without that, for a fake.
func provider() aliyun.Client {
	if id := os.Getenv("ALIYUN_KEY_ID"); id != "" {
		return aliyun.Client{
			BaseURL: cmp.Or(*baseURL, aliyun.URL), KeyID: id, Secret: os.Getenv("ALIYUN_KEY_SECRET"),
			SignName: os.Getenv("ALIYUN_SIGN_NAME"), Template: os.Getenv("ALIYUN_TEMPLATE"),
		}
	}
	if *baseURL == "" {
		fmt.Println("No ALIYUN_KEY_ID: using a fake Aliyun, which prints what it would send.")
		*baseURL = httptest.NewServer(aliyun.Fake(func(m aliyun.Message) string {
			fmt.Printf("fake Aliyun: %q to %q\n", m.Text, m.To)
			return "OK"
		})).URL
	}
	return aliyun.FakeClient(*baseURL)
}
