package web_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/belfry/belfry/web"
)

func TestHandlerNeedsAWayIn(t *testing.T) {
	for _, token := range []string{"", " \n"} {
		if _, err := web.Handler(newScheduler(nil), web.Options{Token: token}); err == nil {
			t.Errorf("the token %q was taken", token)
		}
	}
}

func (w *site) newToken(name, role string) string {
	return decode[struct{ Token string }](w.want(201, "POST tokens", `{"name":"`+name+`","role":"`+role+`"}`)).Token
}

// Every route in the OpenAPI document is tried, so a new one cannot be left open.
func TestEveryRouteIsGuarded(t *testing.T) {
	metrics := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "belfry_up 1") })
	w := serve(t, newScheduler(nil), web.Options{Token: adminToken, Metrics: metrics})
	tokens := []string{w.newToken("v", "viewer"), w.newToken("o", "operator"), w.newToken("a", "admin")}
	paths := decode[struct{ Paths map[string]map[string]any }](w.want(200, "GET openapi.json", "")).Paths
	if len(paths) < 25 {
		t.Fatalf("only %d paths are described", len(paths))
	}
	forAdmins := regexp.MustCompile(`/tokens|^[^G].*/(nodes|calendars)`)
	for path, methods := range paths {
		for method := range methods {
			line := strings.ToUpper(method) + " " + regexp.MustCompile(`{\w+}`).ReplaceAllString(path, "cancel")
			if path == "/healthz" || path == "/readyz" {
				w.as("").want(200, line, "")
				continue
			}
			if w.as("").want(401, line, yearly).header.Get("WWW-Authenticate") == "" {
				t.Errorf("%s does not say how to get in", line)
			}
			least := 1
			if forAdmins.MatchString(line) {
				least = 2
			} else if method == "get" {
				least = 0
			}
			for role, token := range tokens {
				if got := w.as(token).do(line, "").status; (got == 403) != (role < least) || got == 401 || got >= 500 {
					t.Errorf("%s with role %d: got %d", line, role, got)
				}
			}
		}
	}
	w.as("").want(401, "GET no/such/route", "")
	w.as("").want(401, "GET jobs?token="+adminToken, "")
	w.as(tokens[0]).want(200, "POST /schedule/list/all", "")
	w.as(tokens[0]).want(200, "GET /metrics", "").has(t, "belfry_up 1")
}

func TestTokens(t *testing.T) {
	w := newSite(t)
	secret := w.newToken("deploy", "operator")
	w.want(409, "POST tokens", `{"name":"deploy","role":"admin"}`)
	w.want(400, "POST tokens", `{"name":"x","role":"root"}`).has(t, `"field":"role"`)
	w.want(400, "POST tokens", `{"name":7,"role":"admin"}`).has(t, `"field":"name"`)
	w.want(400, "POST tokens", `{"name":"x","rol":"admin"}`).has(t, `did you mean \"role\"`)
	w.want(200, "GET tokens", "").has(t, `"name":"deploy","role":"operator"`).lacks(t, secret, "hash")
	w.as(secret).want(200, "GET me", "").has(t, `{"name":"deploy","role":"operator"}`)
	w.as(secret).want(200, "PUT jobs/a", yearly)
	w.want(204, "DELETE tokens/deploy", "")
	w.want(404, "DELETE tokens/deploy", "")
	w.as(secret).want(401, "GET me", "")
	w.want(200, "GET audit", "").has(t, `"actor":"deploy","verb":"put"`, `"verb":"create"`, `"verb":"revoke"`).lacks(t, secret)

	for range 1000 {
		if w.as("wrong").do("GET me", "").status != 401 {
			break
		}
	}
	w.as("wrong").want(429, "GET me", "")
	w.want(200, "GET me", "")
}

func TestOwnAuth(t *testing.T) {
	w := serve(t, newScheduler(nil), web.Options{Auth: func(r *http.Request) (string, web.Role, bool) {
		user, err := r.Cookie("user")
		if err != nil {
			return "", web.Admin, false
		}
		return user.Value, map[string]web.Role{"ops": web.Operator}[user.Value], true
	}})
	w.as(adminToken).want(401, "GET jobs", "")
	w.want(403, "GET jobs", "", "Cookie", "user=guest")
	w.want(200, "PUT jobs/a", yearly, "Cookie", "user=ops", "Sec-Fetch-Site", "same-origin")
	w.want(403, "POST jobs/a/pause", "", "Cookie", "user=ops", "Sec-Fetch-Site", "cross-site")
	w.want(403, "POST /schedule/cancel/a", "", "Cookie", "user=ops", "Origin", "https://other.example")
	w.want(405, "GET /schedule/cancel/a", "", "Cookie", "user=ops")
	w.want(404, "GET tokens", "", "Cookie", "user=ops")
	w.want(200, "GET audit", "", "Cookie", "user=ops").has(t, `"actor":"ops"`).lacks(t, "pause")
}

func TestAnyPrefix(t *testing.T) {
	w := newSite(t)
	w.want(200, "PUT jobs/a%2Fb", yearly)
	h := must(web.Handler(w.s, web.Options{Token: adminToken}))
	mux := http.NewServeMux()
	mux.Handle("/bare/", h)
	mux.Handle("/api/{tenant}/deep/", h)
	mux.Handle("/jobs/", http.StripPrefix("/jobs", h))
	mux.Handle("/jobs", http.StripPrefix("/jobs", h))
	mux.Handle("/slash/", http.StripPrefix("/slash/", h))
	mux.Handle("/schedule/", h)
	mux.Handle("/", h)
	server := httptest.NewServer(mux)
	defer server.Close()
	home := w.as("").do("GET /", "").status
	w.url = server.URL
	for _, prefix := range []string{"", "/bare", "/api/7/deep", "/jobs", "/slash"} {
		w.want(200, "GET "+prefix+"/api/v1/jobs/a%2Fb", "").has(t, `"id":"a/b"`)
		w.want(200, "POST "+prefix+"/schedule/list/all", "").has(t, `"name":"a/b"`)
		if got := w.as("").do("GET "+prefix+"/", "").status; got != home {
			t.Errorf("the console answers %d under %q, and %d under none", got, prefix, home)
		}
	}
	if to := w.want(307, "GET /jobs", "").header.Get("Location"); to != "./jobs/" {
		t.Errorf("the prefix leads to %q", to)
	}
}
