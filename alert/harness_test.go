package alert

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// delivery is one request to a receiver.
type delivery struct {
	id   string
	at   time.Time
	Data struct {
		Title, Text, Link string
		Items             []item
	}
}

// receiver stands for any number of webhooks, by path, without a network.
type receiver struct {
	mu  sync.Mutex
	got map[string][]delivery
	// answer, if set, replies to a path's nth request, from 1.
	answer func(w http.ResponseWriter, r *http.Request, n int)
}

func (rc *receiver) RoundTrip(r *http.Request) (*http.Response, error) {
	d, name := delivery{id: r.Header.Get("Webhook-Id"), at: time.Now()}, r.URL.Path[1:]
	if err := json.NewDecoder(r.Body).Decode(&d); err != nil {
		return nil, err
	}
	rc.mu.Lock()
	if rc.got == nil {
		rc.got = map[string][]delivery{}
	}
	rc.got[name] = append(rc.got[name], d)
	n := len(rc.got[name])
	rc.mu.Unlock()
	w := httptest.NewRecorder()
	if rc.answer != nil {
		rc.answer(w, r, n)
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return w.Result(), nil
}

func (rc *receiver) config(names ...string) Config {
	cfg := Config{Transport: rc, BaseURL: "https://belfry.example/ops"}
	for _, name := range names {
		cfg.Channels = append(cfg.Channels, Channel{Type: "webhook", Name: name, URL: "https://hooks.example/" + name})
	}
	return cfg
}

func (rc *receiver) all(name string) []delivery {
	rc.mu.Lock()
	defer rc.mu.Unlock()
	return rc.got[name]
}

// want checks that a webhook got one request for each text, which contains it.
func (rc *receiver) want(t *testing.T, name string, texts ...string) {
	t.Helper()
	got := rc.all(name)
	ok := len(got) == len(texts)
	var shown []string
	for i, d := range got {
		shown, ok = append(shown, d.Data.Text), ok && strings.Contains(d.Data.Text, texts[i])
	}
	if !ok {
		t.Fatalf("%s got %d messages:\n%s\nwant %q", name, len(got), strings.Join(shown, "\n---\n"), texts)
	}
}

// work fails with its argument, unless that is empty.
var work = belfry.NewTask[string]("work")

func once(id, failure string) belfry.Job {
	j := work.Job(id, belfry.Now, failure)
	j.Attempts = 1
	return j
}

func newScheduler(t *testing.T, cfg belfry.Config) *belfry.Scheduler {
	t.Helper()
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	s, err := belfry.New(cfg)
	must(t, err)
	work.Handle(s, func(_ context.Context, r *belfry.Run[string]) error {
		if r.Args == "" {
			return nil
		}
		return errors.New(r.Args)
	})
	return s
}

// background runs fn until stop is called or the test ends.
func background(t *testing.T, fn func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	wg.Go(func() { fn(ctx) })
	stop = func() { cancel(); wg.Wait() }
	t.Cleanup(stop)
	return stop
}

func run(t *testing.T, s *belfry.Scheduler) *belfry.Scheduler {
	// A node whose store was cut off stops with an error, as it should.
	background(t, func(ctx context.Context) { _ = s.Run(ctx) })
	return s
}

func watchOver(t *testing.T, s *belfry.Scheduler, cfg Config) *Alerter {
	t.Helper()
	a, err := New(s, cfg)
	must(t, err)
	background(t, a.Run)
	return a
}

// alone starts a scheduler in memory, whose alerts go to the webhook "ops".
func alone(t *testing.T) (*belfry.Scheduler, *receiver) {
	s, rc := run(t, newScheduler(t, belfry.Config{})), new(receiver)
	watchOver(t, s, rc.config("ops"))
	time.Sleep(lookEvery / 2) // so that what a test does is never at the very instant of a look
	return s, rc
}

func setArgs(t *testing.T, s *belfry.Scheduler, id, failure string) {
	t.Helper()
	must(t, s.Update(t.Context(), id, func(j *belfry.Job) error {
		j.Args = once(id, failure).Args
		return nil
	}))
}
