package access

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/engine"
)

const fixed = "a-long-admin-token-for-tests"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func from(address string) *http.Request {
	r := httptest.NewRequest("GET", "/", nil)
	r.RemoteAddr = address
	return r
}

func here() *http.Request { return from("192.0.2.1:1000") }

func want(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func errOf(_ Identity, err error) error { return err }

// twoNodes runs a test with two views of one store, on a fake clock.
func twoNodes(t *testing.T, test func(t *testing.T, s *belfry.Scheduler, a, b *Tokens)) {
	synctest.Test(t, func(t *testing.T) {
		s := must(belfry.New(belfry.Config{}))
		test(t, s, must(NewTokens(s, fixed+"\n")), must(NewTokens(s, fixed)))
	})
}

func signIn(t *testing.T, tokens *Tokens, token string) string {
	t.Helper()
	cookie, _, err := tokens.SignIn(here(), token)
	want(t, "signing in", err, nil)
	return cookie
}

func TestTokenLife(t *testing.T) {
	twoNodes(t, func(t *testing.T, _ *belfry.Scheduler, a, b *Tokens) {
		ctx := t.Context()
		must(b.recent(ctx))
		secret := must(a.Create(ctx, "部署", Operator))
		for _, node := range []*Tokens{a, b} {
			if who := must(node.Verify(here(), secret)); who != (Identity{"部署", Operator}) {
				t.Errorf("the token is of %v", who)
			}
		}
		want(t, "revoking", a.Revoke(ctx, "部署"), nil)
		want(t, "on this node", errOf(a.Verify(here(), secret)), ErrDenied)
		want(t, "on the other, which asks the store once a second", errOf(b.Verify(here(), secret)), nil)
		time.Sleep(time.Second)
		want(t, "a second later", errOf(b.Verify(here(), secret)), ErrDenied)
		want(t, "revoking again", b.Revoke(ctx, "部署"), belfry.ErrNotFound)
	})
}

func TestCreateRefuses(t *testing.T) {
	twoNodes(t, func(t *testing.T, _ *belfry.Scheduler, a, b *Tokens) {
		must(a.Create(t.Context(), "taken", Viewer))
		for name, role := range map[string]Role{"taken": Admin, FixedName: Viewer, "": Viewer, strings.Repeat("x", 65): Viewer, "none": 0} {
			if _, err := b.Create(t.Context(), name, role); err == nil {
				t.Errorf("%q was made, as %v", name, role)
			}
		}
		if list := must(a.List(t.Context())); len(list) != 1 || list[0].Role != Viewer {
			t.Errorf("the tokens are %v", list)
		}
	})
}

func TestStoreHoldsNothingToGetInWith(t *testing.T) {
	twoNodes(t, func(t *testing.T, s *belfry.Scheduler, a, _ *Tokens) {
		secret := must(a.Create(t.Context(), "ci", Admin))
		cookie := signIn(t, a, secret)
		signIn(t, a, fixed)
		stored := fmt.Sprint(must(engine.Of(s).Docs(t.Context(), tokenDoc)), must(engine.Of(s).Docs(t.Context(), sessionDoc)))
		name, cookieSecret, _ := strings.Cut(cookie, ".")
		for _, part := range []string{secret, fixed, hash(fixed), cookieSecret} {
			if strings.Contains(stored, part) {
				t.Errorf("%s holds %s", stored, part)
			}
		}
		want(t, "the hash as a token", errOf(a.Verify(here(), hash(secret))), ErrDenied)
		want(t, "the cookie as a token", errOf(a.Verify(here(), cookie)), ErrDenied)
		for _, forged := range []string{"", ".", secret, name + ".", name + "." + secret, "YWRtaW4." + cookieSecret} {
			want(t, "the cookie "+forged, errOf(a.Session(t.Context(), forged)), ErrDenied)
		}
	})
}

func TestSessionsEnd(t *testing.T) {
	twoNodes(t, func(t *testing.T, s *belfry.Scheduler, a, b *Tokens) {
		ctx := t.Context()
		must(b.recent(ctx))
		secret := must(a.Create(ctx, "ci", Viewer))
		left, revoked, aged := signIn(t, a, secret), signIn(t, a, secret), signIn(t, a, fixed)
		if who := must(b.Session(ctx, left)); who != (Identity{"ci", Viewer}) {
			t.Errorf("the session is of %v", who)
		}
		want(t, "signing out", b.SignOut(ctx, left), nil)
		want(t, "signed out", errOf(a.Session(ctx, left)), ErrDenied)
		want(t, "the token's other session", errOf(a.Session(ctx, revoked)), nil)

		want(t, "revoking", a.Revoke(ctx, "ci"), nil)
		must(a.Create(ctx, "ci", Admin))
		want(t, "revoked", errOf(b.Session(ctx, revoked)), ErrDenied)
		want(t, "with another admin token", errOf(must(NewTokens(s, "changed")).Session(ctx, aged)), ErrDenied)

		time.Sleep(SessionLife - time.Second)
		want(t, "before it expires", errOf(b.Session(ctx, aged)), nil)
		time.Sleep(time.Second)
		want(t, "expired", errOf(b.Session(ctx, aged)), ErrDenied)

		first, second := signIn(t, a, fixed), signIn(t, a, fixed)
		for range maxSessions - 1 {
			signIn(t, a, fixed)
		}
		want(t, "the oldest of too many", errOf(a.Session(ctx, first)), ErrDenied)
		want(t, "the next oldest", errOf(a.Session(ctx, second)), nil)
	})
}

func TestFailuresLockOutNoRightToken(t *testing.T) {
	twoNodes(t, func(t *testing.T, _ *belfry.Scheduler, a, _ *Tokens) {
		secret, start := must(a.Create(t.Context(), "ci", Viewer)), time.Now()
		for i := range maxFailures {
			want(t, "a wrong token", errOf(a.Verify(from(fmt.Sprintf("[2001:db8::%x]:%d", i, i)), "belfry_wrong")), ErrDenied)
		}
		proxy := from("[2001:db8::ffff]:1")
		want(t, "one too many", errOf(a.Verify(proxy, "wrong")), ErrTooMany)
		want(t, "from elsewhere", errOf(a.Verify(here(), "wrong")), ErrDenied)
		want(t, "the fixed token", errOf(a.Verify(proxy, fixed)), nil)
		want(t, "a named token", errOf(a.Verify(proxy, secret)), nil)
		if waited := time.Since(start); waited != 0 {
			t.Errorf("right tokens waited %v", waited)
		}
		time.Sleep(FailureEvery + time.Millisecond)
		want(t, "after a while", errOf(a.Verify(proxy, "wrong")), ErrDenied)
	})
}

func TestShortTokenIsCheckedInTurn(t *testing.T) {
	twoNodes(t, func(t *testing.T, s *belfry.Scheduler, _, _ *Tokens) {
		tokens, start := must(NewTokens(s, "short")), time.Now()
		var tries sync.WaitGroup
		for range maxFailures + 100 {
			tries.Go(func() { _, _ = tokens.Verify(here(), "wrong") })
		}
		synctest.Wait()
		want(t, "the right token", errOf(tokens.Verify(here(), "short")), nil)
		if waited := time.Since(start); waited < 9*time.Second {
			t.Errorf("100 tries past the limit took only %v", waited)
		}
		tries.Wait()
	})
}

func TestFailuresAreBounded(t *testing.T) {
	var f failures
	for i := range 2 * maxAddresses {
		_, err := f.note(network(fmt.Sprintf("10.0.%d.%d", i>>8, i&255)), false)
		want(t, "a first failure", err, ErrDenied)
	}
	if len(f.senders) != maxAddresses {
		t.Errorf("%d senders are remembered", len(f.senders))
	}
}
