package console

import (
	"context"
	"encoding/json"
	"errors"
	"html"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	_ "time/tzdata"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/access"
)

const adminToken = "the-admin-token-of-the-tests"

// site is a running scheduler and its console, and a browser's worth of cookies.
type site struct {
	t       *testing.T
	s       *belfry.Scheduler
	tokens  *access.Tokens
	handler http.Handler
	cookies map[string]string
	header  http.Header
	// lines are logged by the task "wait", which ends when the channel is closed.
	lines chan string
}

type anyRun = belfry.Run[json.RawMessage]

func newSite(t *testing.T) *site {
	t.Helper()
	s, err := belfry.New(belfry.Config{Node: "alpha", App: "shop", Zone: "Asia/Shanghai", Logger: slog.New(slog.DiscardHandler)})
	check(t, err)
	tokens, err := access.NewTokens(s, adminToken)
	check(t, err)
	w := &site{t, s, tokens, New(s, Options{Tokens: tokens}), map[string]string{}, http.Header{"Sec-Fetch-Site": {"same-origin"}}, make(chan string, 1)}
	belfry.NewTask[json.RawMessage]("ok").Handle(s, func(context.Context, *anyRun) error { return nil })
	belfry.NewTask[json.RawMessage]("fail").Handle(s, func(_ context.Context, r *anyRun) error {
		r.Log.Info(r.JobID)
		return errors.New("no luck for " + r.JobID)
	})
	belfry.NewTask[json.RawMessage]("wait").Handle(s, func(ctx context.Context, r *anyRun) error {
		for {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case line, open := <-w.lines:
				if !open {
					return nil
				}
				r.Log.Info(line)
			}
		}
	})
	done := make(chan error)
	go func() { done <- s.Run(t.Context()) }()
	t.Cleanup(func() { check(t, <-done) })
	return w
}

// inBubble runs a test on fake time, which starts at 08:00 on Saturday 1 January 2000 in Shanghai, signed in as the admin.
func inBubble(t *testing.T, test func(*testing.T, *site)) {
	synctest.Test(t, func(t *testing.T) {
		w := newSite(t)
		w.post("signin", "token", adminToken).is(http.StatusSeeOther)
		test(t, w)
	})
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *site) put(jobs ...belfry.Job) {
	w.t.Helper()
	check(w.t, w.s.Put(w.t.Context(), jobs...))
}

func (w *site) job(id string) belfry.JobInfo {
	w.t.Helper()
	j, err := w.s.Get(w.t.Context(), id)
	check(w.t, err)
	return j
}

// as signs in with a new token of the given role.
func (w *site) as(role access.Role) {
	w.t.Helper()
	secret, err := w.tokens.Create(w.t.Context(), "a-"+role.String(), role)
	check(w.t, err)
	w.post("signin", "token", secret).is(http.StatusSeeOther)
}

type answer struct {
	*httptest.ResponseRecorder
	w *site
}

func (w *site) send(method, to, kind, body string) answer {
	synctest.Wait()
	r := httptest.NewRequest(method, "/"+strings.TrimPrefix(to, "./"), strings.NewReader(body))
	r.Header = w.header.Clone()
	r.Header.Set("Content-Type", kind)
	for name, value := range w.cookies {
		r.AddCookie(&http.Cookie{Name: name, Value: value})
	}
	a := answer{httptest.NewRecorder(), w}
	w.handler.ServeHTTP(a, r)
	for _, c := range a.cookies() {
		w.cookies[c.Name] = c.Value
	}
	return a
}

func (a answer) cookies() []*http.Cookie { return (&http.Response{Header: a.Header()}).Cookies() }

func (w *site) get(to string) answer { return w.send(http.MethodGet, to, "", "") }

func (w *site) post(to string, pairs ...string) answer {
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Add(pairs[i], pairs[i+1])
	}
	return w.send(http.MethodPost, to, "application/x-www-form-urlencoded", form.Encode())
}

func (a answer) is(status int) answer {
	a.w.t.Helper()
	if a.Code != status {
		a.w.t.Fatalf("status %d, want %d: %s", a.Code, status, a.text())
	}
	return a
}

func (a answer) follow() answer {
	a.w.t.Helper()
	return a.w.get(a.is(http.StatusSeeOther).Header().Get("Location"))
}

var tags = regexp.MustCompile(`(?s)^.*<main[^>]*>|<[^>]*>`)

// text returns what the page's main part reads as.
func (a answer) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(a.Body.String(), " "))), " ")
}

func (a answer) says(texts ...string) answer {
	a.w.t.Helper()
	page := a.text()
	for _, text := range texts {
		if !strings.Contains(page, text) {
			a.w.t.Errorf("the page does not say %q: %s", text, page)
		}
	}
	return a
}

func (a answer) omits(texts ...string) answer {
	a.w.t.Helper()
	for _, text := range texts {
		if strings.Contains(a.text(), text) {
			a.w.t.Errorf("the page says %q: %s", text, a.text())
		}
	}
	return a
}

// find returns the first group of each match in the page's HTML.
func (a answer) find(pattern string) (found []string) {
	for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(a.Body.String(), -1) {
		found = append(found, html.UnescapeString(m[1]))
	}
	return found
}

// click follows the link, or presses the button, with the given text.
func (a answer) click(text string) answer {
	a.w.t.Helper()
	if to := a.find(`formaction="([^"]*)"[^>]*>` + text + `<`); to != nil {
		return a.w.post(to[0])
	}
	to := a.find(`href="([^"]*)"[^>]*>` + text + `<`)
	if to == nil {
		a.w.t.Fatalf("nothing to click says %q: %s", text, a.text())
	}
	return a.w.get(to[0])
}
