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
	if strings.HasPrefix(token, tokenPrefix) && !isFixed {
		if found, err := t.named(ctx, sum, !t.failures.tooMany(from)); !errors.Is(err, ErrDenied) {
			return found, err
		}
	}
	turns, err := t.failures.note(from, isFixed)
	// Right and wrong wait alike, or the wait would tell them apart.
	if turns != nil && t.guessable && turns.Wait(ctx) != nil {
		err = ErrTooMany
	}
	if err != nil {
		return storedToken{}, err
	}
	return t.fixed, nil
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

func (f *failures) tooMany(from netip.Prefix) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.senders[from].spent()
}

func (s sender) spent() bool { return s.allowance != nil && s.allowance.Tokens() < 1 }

// note counts a token if it is wrong, and returns the error to answer it with.
// If the sender had already used up its allowance, it also returns its queue.
func (f *failures) note(from netip.Prefix, right bool) (turns *rate.Limiter, _ error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	s, known := f.senders[from]
	switch spent := s.spent(); {
	case spent && right:
		return s.turns, nil
	case spent:
		return s.turns, ErrTooMany
	case right:
		return nil, nil
	case !known:
		s = f.admit(from)
	}
	s.allowance.Allow()
	return nil, ErrDenied
}

// admit starts counting for a sender, and forgets any other if there is no room.
func (f *failures) admit(from netip.Prefix) sender {
	if f.senders == nil {
		f.senders = map[netip.Prefix]sender{}
	}
	for other := range f.senders {
		if len(f.senders) < maxAddresses {
			break
		}
		delete(f.senders, other)
	}
	f.senders[from] = sender{rate.NewLimiter(rate.Every(FailureEvery), maxFailures), rate.NewLimiter(rate.Every(guessEvery), 1)}
	return f.senders[from]
}
