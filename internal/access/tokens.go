package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/policy"
)

const (
	// FixedName is the name that the fixed token goes by.
	FixedName = "admin"

	tokenDoc    = "token"
	tokenPrefix = "belfry_"
	maxName     = 64
	maxTokens   = 1000
	// maxStale is how old a node's copy of the tokens may be, and so how long a revoked one lasts.
	maxStale     = time.Second
	storeTimeout = 10 * time.Second
)

// ErrTaken means that Create met a token with the name.
var ErrTaken = errors.New("the name is taken; revoke that token or choose another name")

// Token describes a named token. Its secret is not kept.
type Token struct {
	Name    string    `json:"name"`
	Role    Role      `json:"role"`
	Created time.Time `json:"created"`
}

type storedToken struct {
	Token
	// Hash needs no salt or stretching, as the secret is 130 random bits.
	Hash string `json:"hash"`
}

func (t storedToken) identity() Identity { return Identity{t.Name, t.Role} }

// Tokens checks a fixed admin token, and the named tokens in a scheduler's store.
// It is safe for concurrent use.
type Tokens struct {
	e         *engine.Engine
	fixed     storedToken
	guessable bool // the fixed token is short
	failures  failures

	loading singleflight.Group
	copy    atomic.Pointer[tokenSet]
	writes  atomic.Int64 // by this node; a copy from before the last is stale
}

type tokenSet struct {
	read   time.Time
	writes int64
	byHash map[string]storedToken
	byName map[string]storedToken
}

// NewTokens returns the tokens of s, and the fixed one, which is an admin's.
// White space round a token is no part of it, and the fixed one cannot be empty.
func NewTokens(s *belfry.Scheduler, fixed string) (*Tokens, error) {
	if fixed = strings.TrimSpace(fixed); fixed == "" {
		return nil, errors.New("the admin token is empty")
	}
	return &Tokens{
		e: engine.Of(s), guessable: len(fixed) < strongLength,
		fixed: storedToken{Token{Name: FixedName, Role: Admin}, hash(fixed)},
	}, nil
}

func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Create makes a named token and returns its secret, which cannot be had again.
// It is audited under ctx's actor.
func (t *Tokens) Create(ctx context.Context, name string, role Role) (secret string, _ error) {
	if err := policy.CheckName("name", name, maxName); err != nil {
		return "", err
	}
	if role < Viewer || role > Admin {
		return "", policy.Invalid("role", "is required: viewer, operator or admin")
	}
	set, err := t.load(ctx)
	if err != nil {
		return "", err
	}
	if len(set.byName) >= maxTokens {
		return "", policy.Invalid("name", "there are %d tokens, which is the limit; revoke one first", maxTokens)
	}
	secret = tokenPrefix + rand.Text()
	created := time.Unix(0, t.e.Now()).UTC().Truncate(time.Second)
	value := policy.Encode(storedToken{Token{name, role, created}, hash(secret)})
	err = t.change(ctx, name, func(old string) (string, error) {
		if old != "" && old != value || name == FixedName {
			return "", ErrTaken
		}
		return value, nil
	})
	if err == nil {
		err = t.e.Note(ctx, "create", fmt.Sprintf("token %s (%v)", name, role))
	}
	if err != nil {
		return "", err
	}
	return secret, nil
}

// Revoke deletes a named token and ends its sessions: at once on this node, and
// within a second on the others. It is belfry.ErrNotFound if there is none.
func (t *Tokens) Revoke(ctx context.Context, name string) error {
	if name == FixedName {
		return policy.Invalid("name", "the admin token is a setting of the server; change it there")
	}
	if err := policy.CheckName("name", name, maxName); err != nil {
		return err
	}
	err := t.change(ctx, name, func(old string) (string, error) {
		if old == "" {
			return "", belfry.ErrNotFound
		}
		return "", nil
	})
	if err != nil {
		return err
	}
	return errors.Join(
		t.e.Note(ctx, "revoke", "token "+name),
		t.changeSessions(ctx, name, func([]session) []session { return nil }),
	)
}

func (t *Tokens) change(ctx context.Context, name string, change func(string) (string, error)) error {
	defer t.writes.Add(1)
	if err := t.e.ChangeDoc(ctx, tokenDoc, name, change); err != nil {
		return fmt.Errorf("token %q: %w", name, err)
	}
	return nil
}

// List returns the named tokens by name.
func (t *Tokens) List(ctx context.Context) ([]Token, error) {
	set, err := t.load(ctx)
	if err != nil {
		return nil, err
	}
	list := make([]Token, 0, len(set.byName))
	for _, name := range slices.Sorted(maps.Keys(set.byName)) {
		list = append(list, set.byName[name].Token)
	}
	return list, nil
}

// recent returns the named tokens, from the store only if the copy is stale.
func (t *Tokens) recent(ctx context.Context) (*tokenSet, error) {
	writes := t.writes.Load()
	if set := t.copy.Load(); set != nil && set.writes == writes && time.Since(set.read) < maxStale {
		return set, nil
	}
	set, err, _ := t.loading.Do(fmt.Sprint(writes), func() (any, error) { return t.load(context.WithoutCancel(ctx)) })
	return set.(*tokenSet), err
}

func (t *Tokens) load(ctx context.Context) (*tokenSet, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	set := &tokenSet{time.Now(), t.writes.Load(), map[string]storedToken{}, map[string]storedToken{}}
	docs, err := t.e.Docs(ctx, tokenDoc)
	if err != nil {
		return nil, fmt.Errorf("reading the tokens: %w", err)
	}
	for _, doc := range docs {
		// A token that cannot be read lets nobody in, and keeps nobody else out.
		if token := (storedToken{}); json.Unmarshal([]byte(doc), &token) == nil {
			set.byHash[token.Hash], set.byName[token.Name] = token, token
		}
	}
	t.copy.Store(set)
	return set, nil
}
