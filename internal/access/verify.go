package access

import (
	"context"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// The refusals of Verify, SignIn and Session. Any other error is the store's.
var (
	ErrDenied  = errors.New("the token is wrong or has been revoked")
	ErrTooMany = errors.New("too many wrong tokens have come from this address; check the token and try again shortly")
)

const (
	// An address may fail this often at once, and once more in each FailureEvery.
	maxFailures = 20
	// FailureEvery is how often an address is forgiven one wrong token.
	FailureEvery = 3 * time.Second
	// A fixed token shorter than this could be found by trying.
	strongLength = 20
	guessEvery   = 100 * time.Millisecond
	maxAddresses = 10_000
)

// Verify returns whose token it is, or ErrDenied. Once r's address has failed too
// often, a wrong token is ErrTooMany and costs the store nothing.
//
// A right token is never refused, as many people may be behind one proxy. So if
// the fixed token is short, such an address has its tokens checked in turn, ten
// a second.
func (t *Tokens) Verify(r *http.Request, token string) (Identity, error) {
	found, err := t.verify(r, token)
	return found.identity(), err
}

func (t *Tokens) verify(r *http.Request, token string) (storedToken, error) {
	if token = strings.TrimSpace(token); token == "" {
		return storedToken{}, ErrDenied
	}
	ctx, sum, from := r.Context(), hash(token), network(r.RemoteAddr)
	isFixed := subtle.ConstantTimeCompare([]byte(sum), []byte(t.fixed.Hash)) == 1
	turns := t.failures.turns(from)
	if strings.HasPrefix(token, tokenPrefix) && !isFixed {
		if found, err := t.named(ctx, sum, turns == nil); !errors.Is(err, ErrDenied) {
			return found, err
		}
	}
	if turns != nil && t.guessable && turns.Wait(ctx) != nil {
		return storedToken{}, ErrTooMany
	}
	if isFixed {
		return t.fixed, nil
	}
	return storedToken{}, t.failures.add(from)
}

// named finds a token by its hash. If thorough, it also finds one that another node has just made.
func (t *Tokens) named(ctx context.Context, sum string, thorough bool) (storedToken, error) {
	set, err := t.recent(ctx)
	if err == nil && thorough && set.byHash[sum].Name == "" {
		set, err = t.load(ctx)
	}
	if err != nil {
		return storedToken{}, err
	}
	if found, ok := set.byHash[sum]; ok {
		return found, nil
	}
	return storedToken{}, ErrDenied
}

// network returns what counts as one sender: an IPv4 address or an IPv6 /64.
func network(remote string) netip.Prefix {
	addrPort, err := netip.ParseAddrPort(remote)
	addr := addrPort.Addr()
	if err != nil {
		addr, _ = netip.ParseAddr(remote) // as left by a proxy's middleware; all others count as one
	}
	addr = addr.Unmap()
	prefix, _ := addr.Prefix(min(addr.BitLen(), 64))
	return prefix
}

// failures counts wrong tokens for a bounded number of senders.
type failures struct {
	mu      sync.Mutex
	senders map[netip.Prefix]sender
}

type sender struct{ allowance, turns *rate.Limiter }

// turns returns nil, or the queue of a sender that has used up its allowance.
func (f *failures) turns(from netip.Prefix) *rate.Limiter {
	f.mu.Lock()
	defer f.mu.Unlock()
	if s, ok := f.senders[from]; ok && s.allowance.Tokens() < 1 {
		return s.turns
	}
	return nil
}

// add counts a failure, and returns the error to answer it with.
func (f *failures) add(from netip.Prefix) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	s, ok := f.senders[from]
	if !ok {
		if f.senders == nil {
			f.senders = map[netip.Prefix]sender{}
		}
		for victim := range f.senders {
			if len(f.senders) < maxAddresses {
				break
			}
			delete(f.senders, victim)
		}
		s = sender{rate.NewLimiter(rate.Every(FailureEvery), maxFailures), rate.NewLimiter(rate.Every(guessEvery), 1)}
		f.senders[from] = s
	}
	if !s.allowance.Allow() {
		return ErrTooMany
	}
	return ErrDenied
}
