package console

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/access"
	"github.com/belfry/belfry/sqlite"
)

var everyPage = []string{"./", "jobs", "runs", "tasks", "nodes", "calendars", "audit", "tokens", "edit"}

func TestSignIn(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		old := w.cookies[sessionCookie]
		w.post("signout").follow().says("Sign in")
		w.cookies[sessionCookie] = old
		for _, to := range append(everyPage, "job?id=a", "run?job=a") {
			w.get(to).follow().says("Sign in")
		}
		for _, to := range []string{"act?verb=pause&id=a", "edit", "preview", "tokens", "calendars"} {
			w.post(to).follow().says("Sign in")
		}

		form := w.get("jobs?q=a%2Fb").Header().Get("Location")
		w.post(form, "token", "wrong").is(http.StatusUnauthorized).says("That token is wrong")
		w.header.Set("Origin", "https://example.com")
		a := w.post(form, "token", " "+adminToken+"\n")
		if to := a.Header().Get("Location"); to != "jobs?q=a%2Fb" {
			t.Errorf("signing in led to %q", to)
		}
		if c := a.cookies()[0]; !c.HttpOnly || !c.Secure || c.SameSite != http.SameSiteLaxMode || c.Path != "" || strings.Contains(c.Value, adminToken) {
			t.Errorf("the cookie is %v", c)
		}
		a.follow().is(http.StatusOK)
		time.Sleep(access.SessionLife)
		w.get("jobs").follow().says("Sign in")

		for range 50 {
			a = w.post("signin", "token", "wrong")
		}
		a.is(http.StatusTooManyRequests)
		w.post("signin", "token", strings.Repeat("x", maxOpenBody)).is(http.StatusBadRequest)
	})
}

func TestRedirectsStayInTheConsole(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		for _, back := range []string{"https://example.com", "//example.com", `/\example.com`, "../x", "javascript:x", "jobs\n", ""} {
			if to := w.post(link("prefer", "back", back)).Header().Get("Location"); to != "./" {
				t.Errorf("back=%q led to %q", back, to)
			}
		}
	})
}

func TestPostsFromElsewhereAreRefused(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		w.put(belfry.Job{ID: "a", Task: "ok", Schedule: "@daily"})
		w.get("act?verb=pause&id=a").is(http.StatusNotFound)
		for _, w.header = range []http.Header{{}, {"Sec-Fetch-Site": {"cross-site"}}, {"Sec-Fetch-Site": {"same-site"}}, {"Origin": {"http://example.com:81"}}, {"Origin": {"null"}}} {
			w.post("act?verb=pause&id=a").is(http.StatusForbidden)
			w.post("signin", "token", adminToken).is(http.StatusForbidden)
		}
		if w.job("a").Paused {
			t.Fatal("a refused request paused the job")
		}
		w.header = http.Header{"Origin": {"http://example.com"}} // all that a browser sends over plain HTTP
		w.post("act?verb=pause&id=a").follow().says("Paused: a")
	})
}

func TestRoles(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		w.put(belfry.Job{ID: "a", Task: "ok", Schedule: "@daily"})
		forOperators := []string{"edit", "preview"}
		for v := range strings.FieldsSeq("run retry pause resume stop reset cancel pause-task resume-task") {
			forOperators = append(forOperators, "act?id=a&verb="+v)
		}
		forAdmins := []string{"tokens", "calendars"}
		for v := range strings.FieldsSeq("drain disable enable delete revoke") {
			forAdmins = append(forAdmins, "act?id=alpha&verb="+v)
		}

		w.as(access.Viewer)
		for _, to := range append(forOperators, forAdmins...) {
			w.post(to, "confirmed", "yes").is(http.StatusForbidden)
		}
		for _, to := range []string{"./", "jobs", "job?id=a", "tasks", "nodes", "calendars"} {
			if found := w.get(to).is(http.StatusOK).find(`="((?:act\?|edit|tokens)[^"]*|file)"`); found != nil {
				t.Errorf("%s offers a viewer %q", to, found)
			}
		}

		w.as(access.Operator)
		for _, to := range forAdmins {
			w.post(to, "confirmed", "yes").is(http.StatusForbidden).says("This needs the role admin, and yours is operator.")
		}
		w.get("tokens").is(http.StatusForbidden)
		w.get("nodes").omits("Drain")
		w.get("job?id=a").click("Pause").follow().says("It is paused By a-operator, at 2000-01-01 08:00:00.")
	})
}

func TestOwnAuth(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		w.put(belfry.Job{ID: "a", Task: "ok", Schedule: "@in 1h"})
		w.handler = New(w.s, Options{})
		w.get("jobs").is(http.StatusUnauthorized)
		w.handler = New(w.s, Options{Auth: func(r *http.Request) (access.Identity, bool) {
			return access.Identity{Name: r.Header.Get("User"), Role: access.Admin}, r.Header.Get("User") != ""
		}})
		w.get("jobs").is(http.StatusUnauthorized)
		w.header.Set("User", "on-call")
		w.get("job?id=a").click("Pause").follow().says("By on-call")
		w.get("signin").is(http.StatusNotFound)
		w.get("tokens").is(http.StatusNotFound)
		w.post("act?verb=revoke&id=x", "confirmed", "yes").is(http.StatusBadRequest)
	})
}

func TestStoreErrorsAreForThoseWhoAreSignedIn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "jobs.db")
	synctest.Test(t, func(t *testing.T) {
		store, err := sqlite.Open(t.Context(), path)
		check(t, err)
		s, err := belfry.New(belfry.Config{Store: store})
		check(t, err)
		tokens, err := access.NewTokens(s, adminToken)
		check(t, err)
		w := &site{t: t, header: http.Header{}, cookies: map[string]string{sessionCookie: "YQ.b"}}
		w.handler = New(s, Options{Tokens: tokens, Auth: func(r *http.Request) (access.Identity, bool) {
			return access.Identity{Role: access.Viewer}, r.Header.Get("User") != ""
		}})
		check(t, store.Close())
		w.get("jobs").is(http.StatusServiceUnavailable).says("The store cannot be reached").omits("closed")
		w.header.Set("User", "on-call")
		w.get("jobs").is(http.StatusServiceUnavailable).says("closed")
	})
}

func TestTokens(t *testing.T) {
	inBubble(t, func(t *testing.T, w *site) {
		secret := w.post("tokens", "name", "deploy", "role", "operator").is(http.StatusOK).find(`id="secret">([^<]+)`)[0]
		w.post("tokens", "name", "deploy", "role", "viewer").is(http.StatusUnprocessableEntity).says("the name is taken")
		w.get("tokens").says("deploy operator").omits(secret).click("Revoke").says("The token stops working")
		admin := w.cookies[sessionCookie]
		w.post("signin", "token", secret).follow().is(http.StatusOK)
		deploy := w.cookies[sessionCookie]
		w.cookies[sessionCookie] = admin
		w.post("act?verb=revoke&back=audit", "pick", "deploy", "confirmed", "yes").follow().says("Revoked: deploy", "admin revoke token deploy")
		w.cookies[sessionCookie] = deploy
		w.get("jobs").follow().says("Sign in")
	})
}
