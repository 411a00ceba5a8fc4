package console

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/access"
	"github.com/belfry/belfry/internal/testenv"
	"github.com/belfry/belfry/sqlite"
)

// BenchmarkPages makes pages over a million waiting jobs in SQLite.
func BenchmarkPages(b *testing.B) {
	ctx, stop := context.WithCancel(b.Context())
	store, err := sqlite.Open(ctx, filepath.Join(b.TempDir(), "jobs.db"))
	check(b, err)
	defer store.Close()
	s, err := belfry.New(belfry.Config{Store: store})
	check(b, err)
	sms := belfry.NewTask[int]("sms")
	sms.Handle(s, func(context.Context, *belfry.Run[int]) error { return nil })
	var batch []belfry.Job
	for i := range 1_000_000 {
		if batch = append(batch, sms.Job(fmt.Sprintf("sms-%06d", i), belfry.After(day+time.Duration(i)*time.Second), i)); len(batch) == 10_000 {
			check(b, s.Put(ctx, batch...))
			batch = nil
		}
	}
	done := make(chan error)
	go func() { done <- s.Run(ctx) }()
	defer func() { stop(); check(b, <-done) }()
	testenv.Eventually(b, "the node to join", func() bool { return s.Ready() == nil })

	handler := New(s, Options{Auth: func(*http.Request) (access.Identity, bool) { return access.Identity{Role: access.Admin}, true }})
	measure := func(name, to string) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				w := httptest.NewRecorder()
				if handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, to, nil)); w.Code != http.StatusOK {
					b.Fatal(w.Body)
				}
			}
		})
	}
	measure("overview", "/")
	measure("jobs", "/jobs?after=sms-900000")
	measure("job", "/job?id=sms-500000")
	measure("search", "/jobs?q=999999")
	measure("task", "/jobs?task=sms")
	check(b, s.PauseTask(ctx, "sms"))
	measure("overview with every job held back", "/")
}
