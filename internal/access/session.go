package access

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/policy"
)

const (
	// SessionLife is how long a sign-in lasts.
	SessionLife = 12 * time.Hour

	sessionDoc  = "sessions" // one for each token, under its name
	maxSessions = 100        // of one token; the oldest make way
)

// A session's Proof is a hash of the cookie's secret and the token's hash. So the
// store holds nothing to sign in with, and a session ends when its token changes.
type session struct {
	Proof   string `json:"proof"`
	Expires int64  `json:"expires"`
}

func proof(token storedToken, secret string) string { return hash(token.Hash + secret) }

// SignIn is Verify, and also starts a session that every node with that token
// honours. The cookie's value says nothing about the token's secret.
func (t *Tokens) SignIn(r *http.Request, token string) (cookie string, _ Identity, _ error) {
	found, err := t.verify(r, token)
	if err != nil {
		return "", Identity{}, err
	}
	secret := rand.Text()
	started := session{proof(found, secret), t.e.Now() + int64(SessionLife)}
	err = t.changeSessions(r.Context(), found.Name, func(live []session) []session {
		return append(live[max(0, len(live)+1-maxSessions):], started)
	})
	if err != nil {
		return "", Identity{}, err
	}
	return base64.RawURLEncoding.EncodeToString([]byte(found.Name)) + "." + secret, found.identity(), nil
}

// Session returns whose cookie it is. It is ErrDenied once the session has
// expired, been signed out of, or lost its token.
func (t *Tokens) Session(ctx context.Context, cookie string) (Identity, error) {
	token, want, err := t.open(ctx, cookie)
	if err != nil {
		return Identity{}, err
	}
	docs, err := t.e.Docs(ctx, sessionDoc, token.Name)
	if err != nil {
		return Identity{}, err
	}
	if !slices.ContainsFunc(t.live(docs[token.Name]), func(s session) bool { return s.Proof == want }) {
		return Identity{}, ErrDenied
	}
	return token.identity(), nil
}

// SignOut ends a session on every node. One that has already ended is no error.
func (t *Tokens) SignOut(ctx context.Context, cookie string) error {
	token, want, err := t.open(ctx, cookie)
	if errors.Is(err, ErrDenied) {
		return nil
	} else if err != nil {
		return err
	}
	return t.changeSessions(ctx, token.Name, func(live []session) []session {
		return slices.DeleteFunc(live, func(s session) bool { return s.Proof == want })
	})
}

// open returns the token that a cookie names, and the proof that its session must have.
func (t *Tokens) open(ctx context.Context, cookie string) (storedToken, string, error) {
	encoded, secret, _ := strings.Cut(cookie, ".")
	name, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || secret == "" {
		return storedToken{}, "", ErrDenied
	}
	if string(name) == FixedName {
		return t.fixed, proof(t.fixed, secret), nil
	}
	set, err := t.recent(ctx)
	if err == nil && set.byName[string(name)].Name == "" {
		set, err = t.load(ctx) // another node may have just made it
	}
	if err != nil {
		return storedToken{}, "", err
	}
	token, ok := set.byName[string(name)]
	if !ok {
		return storedToken{}, "", ErrDenied
	}
	return token, proof(token, secret), nil
}

func (t *Tokens) live(doc string) (sessions []session) {
	if json.Unmarshal([]byte(doc), &sessions) != nil {
		return nil
	}
	return slices.DeleteFunc(sessions, func(s session) bool { return s.Expires <= t.e.Now() })
}

func (t *Tokens) changeSessions(ctx context.Context, name string, change func(live []session) []session) error {
	return t.e.ChangeDoc(ctx, sessionDoc, name, func(old string) (string, error) {
		if sessions := change(t.live(old)); len(sessions) > 0 {
			return policy.Encode(sessions), nil
		}
		return "", nil
	})
}
