package web_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/testenv"
	"github.com/belfry/belfry/sqlite"
	"github.com/belfry/belfry/web"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const adminToken = "the-admin-token-of-these-tests"

type note struct {
	Text string `json:"text"`
}

var (
	quick = belfry.NewTask[note]("quick")
	// slow runs until it is interrupted.
	slow = belfry.NewTask[note]("slow")
)

// A site is a running scheduler behind a real server.
type site struct {
	t     *testing.T
	s     *belfry.Scheduler
	url   string
	token string
	stop  func()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func openFile(t *testing.T) *belfry.Store {
	store := must(sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "jobs.db")))
	t.Cleanup(func() { store.Close() })
	return store
}

func newScheduler(store *belfry.Store) *belfry.Scheduler {
	s := must(belfry.New(belfry.Config{Store: store, Node: "one", Zone: "UTC", Drain: 1, Logger: slog.New(slog.DiscardHandler)}))
	quick.Handle(s, func(_ context.Context, r *belfry.Run[note]) error {
		r.Log.Info("said " + r.Args.Text)
		return nil
	})
	slow.Handle(s, func(ctx context.Context, _ *belfry.Run[note]) error {
		<-ctx.Done()
		return ctx.Err()
	})
	return s
}

func newSite(t *testing.T) *site { return serve(t, newScheduler(nil), web.Options{Token: adminToken}) }

func serve(t *testing.T, s *belfry.Scheduler, opts web.Options) *site {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = s.Run(ctx) })
	server := httptest.NewServer(must(web.Handler(s, opts)))
	stop := func() { server.Close(); cancel(); running.Wait() }
	t.Cleanup(stop)
	testenv.Eventually(t, "the node to join", func() bool { return s.Ready() == nil })
	return &site{t, s, server.URL, opts.Token, stop}
}

func (w site) as(token string) *site { w.token = token; return &w }

type answer struct {
	status int
	header http.Header
	body   string
}

// do sends "METHOD path". A path without a leading slash is below /api/v1.
func (w *site) do(line, body string, headers ...string) answer {
	w.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	if !strings.HasPrefix(path, "/") {
		path = "/api/v1/" + path
	}
	req := must(http.NewRequest(method, w.url+path, strings.NewReader(body)))
	if w.token != "" {
		req.Header.Set("Authorization", "Bearer "+w.token)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		w.t.Fatal(err)
	}
	defer resp.Body.Close()
	return answer{resp.StatusCode, resp.Header, string(must(io.ReadAll(resp.Body)))}
}

// want is do, for an answer with the given status.
func (w *site) want(status int, line, body string, headers ...string) answer {
	w.t.Helper()
	a := w.do(line, body, headers...)
	if a.status != status {
		w.t.Fatalf("%s: got %d %.300s, want %d", line, a.status, a.body, status)
	}
	if status >= 400 && a.header.Get("Content-Type") != "application/problem+json" {
		w.t.Fatalf("%s: the error is a %s", line, a.header.Get("Content-Type"))
	}
	return a
}

func (a answer) has(t *testing.T, parts ...string) answer {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(a.body, part) {
			t.Errorf("%.600s\nlacks %s", a.body, part)
		}
	}
	return a
}

func (a answer) lacks(t *testing.T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(a.body, part) {
			t.Errorf("%.600s\nhas %s", a.body, part)
		}
	}
}

func decode[T any](a answer) (v T) {
	err := json.Unmarshal([]byte(a.body), &v)
	return must(v, err)
}

// runs returns a job's runs in one state.
func (w *site) runs(job, state string) []belfry.RunInfo {
	return decode[struct{ Runs []belfry.RunInfo }](w.want(200, "GET runs?job="+job+"&state="+state, "")).Runs
}

func (w *site) await(job, state string) belfry.RunInfo {
	w.t.Helper()
	var runs []belfry.RunInfo
	testenv.Eventually(w.t, job+" to be "+state, func() bool { runs = w.runs(job, state); return len(runs) > 0 })
	return runs[0]
}

const yearly = `{"task":"quick","schedule":"0 0 1 1 *"}`
