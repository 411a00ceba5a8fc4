package metrics_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/metrics"
)

func Example() {
	mux := http.NewServeMux()

	m := metrics.New()
	s, err := belfry.New(belfry.Config{OnRun: m.OnRun})
	if err != nil {
		log.Fatal(err)
	}
	mux.Handle("GET /metrics", m.Handler(s))

	page := httptest.NewRecorder()
	mux.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for line := range strings.Lines(page.Body.String()) {
		if strings.HasPrefix(line, "belfry_store_up") {
			fmt.Print(line)
		}
	}
	// Output: belfry_store_up 1
}
