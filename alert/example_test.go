package alert_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/alert"
)

func Example() {
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var m struct{ Data struct{ Text string } }
		if err := json.NewDecoder(r.Body).Decode(&m); err == nil {
			fmt.Println(m.Data.Text)
		}
	}))
	defer hook.Close()
	s, err := belfry.New(belfry.Config{})
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	var wg sync.WaitGroup

	cfg := alert.Config{
		BaseURL:  "https://belfry.example.com",
		Channels: []alert.Channel{{Type: "webhook", URL: hook.URL}},
	}
	alerter, err := alert.New(s, cfg)
	if err != nil {
		log.Fatal(err)
	}
	wg.Go(func() { alerter.Run(ctx) })

	if err := alert.Test(ctx, cfg); err != nil {
		log.Fatal(err)
	}
	stop()
	wg.Wait()
	// Output:
	// Belfry: test alert
	// • This channel works.
	// https://belfry.example.com/
}
