package wechat

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"sync"
	"time"
)

// The account that a Fake knows.
const (
	FakeAppID  = "wx-demo"
	FakeSecret = "demo-app-secret"
)

// Fake is an HTTP handler that answers as WeChat documents, errors under HTTP 200 included.
type Fake struct {
	// ExpiresIn is the life of what it issues, in seconds; zero means 7,200.
	ExpiresIn int

	mu     sync.Mutex
	issued []Issue
	ends   map[string]time.Time // by token
	fail   []Error
}

// Issue is a token that a Fake gave out.
type Issue struct {
	Token string
	Time  time.Time
}

// Issued returns the tokens so far, oldest first.
func (f *Fake) Issued() []Issue {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.issued
}

// Fail answers the next calls with these codes, in turn. Zero lets a call through.
func (f *Fake) Fail(codes ...Error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fail = codes
}

func (f *Fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var out reply
	if len(f.fail) > 0 {
		out.Code, f.fail = f.fail[0], f.fail[1:]
	}
	switch q := r.URL.Query(); {
	case out.Code != 0:
	case r.URL.Path == "/cgi-bin/token" && q.Get("grant_type") == "client_credential":
		out = f.token(q.Get("appid"), q.Get("secret"))
	case r.URL.Path == "/cgi-bin/ticket/getticket" && q.Get("type") == "jsapi":
		out = f.ticket(q.Get("access_token"))
	default:
		http.NotFound(w, r)
		return
	}
	if out.Code != 0 {
		out.Message = meanings[out.Code]
	}
	_ = json.NewEncoder(w).Encode(out)
}

func (f *Fake) token(appID, secret string) reply {
	switch {
	case appID != FakeAppID:
		return reply{Code: 40013}
	case secret != FakeSecret:
		return reply{Code: 40125}
	}
	now, r := time.Now(), reply{Token: rand.Text(), ExpiresIn: cmp.Or(f.ExpiresIn, 7200)}
	if f.ends == nil {
		f.ends = map[string]time.Time{}
	}
	for old, end := range f.ends {
		if grace := now.Add(5 * time.Minute); end.After(grace) {
			f.ends[old] = grace
		}
	}
	f.ends[r.Token] = now.Add(time.Duration(r.ExpiresIn) * time.Second)
	f.issued = append(f.issued, Issue{r.Token, now})
	return r
}

func (f *Fake) ticket(token string) reply {
	switch end, known := f.ends[token]; {
	case !known:
		return reply{Code: 40001}
	case time.Now().After(end):
		return reply{Code: 42001}
	}
	return reply{Message: "ok", Ticket: "ticket-for-" + token, ExpiresIn: cmp.Or(f.ExpiresIn, 7200)}
}
