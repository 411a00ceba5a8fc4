package console

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"iter"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/access"
)

// pageSize is how many rows a listing shows at once.
const pageSize = 50

// page is one request, and what its template sees.
type page struct {
	*language
	c   *console
	w   http.ResponseWriter
	r   *http.Request
	ctx context.Context

	Who      access.Identity
	SignedIn bool   // with a session, which can be ended here
	Theme    string // "light", "dark", or "" for the system's
	Name     string // of the template
	Flash    note
	Data     any
}

// note is something to tell the operator. Its tone is "good", "info", "warn" or "bad".
type note struct {
	Tone, Title, Detail, Link string
}

func (c *console) newPage(w http.ResponseWriter, r *http.Request) *page {
	p := &page{c: c, w: w, r: r, ctx: r.Context()}
	p.language = chooseLanguage(p.cookie(langCookie), r.Header.Get("Accept-Language"))
	if theme := p.cookie(themeCookie); theme == "light" || theme == "dark" {
		p.Theme = theme
	}
	return p
}

// link returns the relative URL of a page, given names and values in turn. Empty values are left out.
func link(name string, pairs ...string) string { return linkFrom(name, url.Values{}, pairs) }

func linkFrom(name string, query url.Values, pairs []string) string {
	for i := 0; i < len(pairs); i += 2 {
		if query.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" {
			query.Del(pairs[i])
		}
	}
	return strings.TrimSuffix(cmp.Or(name, "./")+"?"+query.Encode(), "?")
}

// Query returns a parameter of the URL.
func (p *page) Query(name string) string { return p.r.URL.Query().Get(name) }

// Here returns the link to this page, with the given parameters changed.
func (p *page) Here(pairs ...string) string {
	return linkFrom(strings.TrimPrefix(p.r.URL.Path, "/"), p.r.URL.Query(), pairs)
}

var ownLink = regexp.MustCompile(`^(\./|[a-z]+)(\?[\w%+=&.~-]*)?$`)

// back returns the page that the request asks to return to, if it is the console's own.
func (p *page) back() string {
	if to := p.Query("back"); ownLink.MatchString(to) && !strings.HasPrefix(to, "act") {
		return to
	}
	return "./"
}

// Operator reports whether the person may change jobs.
func (p *page) Operator() bool { return p.Who.Role >= access.Operator }

// Admin reports whether the person may manage nodes, calendars and tokens.
func (p *page) Admin() bool { return p.Who.Role >= access.Admin }

// HasTokens reports whether there is a page of tokens for this person.
func (p *page) HasTokens() bool { return p.Admin() && p.c.Tokens != nil }

// redirect leaves to relative; http.Redirect would resolve it without the prefix.
func (p *page) redirect(to string) error {
	p.w.Header().Set("Location", to)
	p.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// tell redirects, and has the next page show n.
func (p *page) tell(to string, n note) error {
	// Escaping can make a character twelve bytes long, and a cookie holds 4,096.
	v := url.Values{"tone": {n.Tone}, "title": {clip(80, n.Title)}, "detail": {clip(240, n.Detail)}}
	p.setCookie(flashCookie, v.Encode(), time.Minute)
	return p.redirect(to)
}

func (p *page) render(status int, name string, data any) error {
	p.Name, p.Data = name, data
	// A refresh in another tab must not take the message.
	if v, _ := url.ParseQuery(p.cookie(flashCookie)); len(v) > 0 && p.r.Header.Get("Belfry-Refresh") == "" {
		p.Flash = note{Tone: v.Get("tone"), Title: v.Get("title"), Detail: v.Get("detail")}
		p.setCookie(flashCookie, "", -time.Second)
	}
	var body bytes.Buffer
	if err := p.c.views[view{p.Lang, name}]().Execute(&body, p); err != nil {
		return err
	}
	p.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	p.w.WriteHeader(status)
	_, _ = p.w.Write(reveal(body.Bytes())) // fails only if the browser has gone
	return nil
}

// refusal is an error with its HTTP status.
type refusal struct {
	Status int
	Text   string
}

func (r refusal) Error() string { return r.Text }

func (p *page) fail(err error) {
	r, ok := errors.AsType[refusal](err)
	_, invalid := errors.AsType[*belfry.FieldError](err)
	switch {
	case ok:
	case invalid:
		r = refusal{http.StatusBadRequest, err.Error()}
	case errors.Is(err, belfry.ErrNotFound):
		r = refusal{http.StatusNotFound, p.Reason(err.Error())}
	default:
		r = refusal{http.StatusServiceUnavailable, err.Error()}
		if p.Who.Role == anyone { // a driver's error may name hosts and users
			r.Text = p.T("The store cannot be reached. Try again shortly.")
		}
	}
	if err := p.render(r.Status, "error", r); err != nil {
		http.Error(p.w, err.Error(), http.StatusInternalServerError)
	}
}

// listing is the start of a sequence.
type listing[T any] struct {
	Items []T
	More  bool
}

// Last returns the item that the next page follows.
func (l listing[T]) Last() T { return l.Items[len(l.Items)-1] }

// take reads no further into seq than it needs to.
func take[T any](seq iter.Seq2[T, error], n int) (l listing[T], _ error) {
	for item, err := range seq {
		if l.More = len(l.Items) == n; l.More || err != nil {
			return l, err
		}
		l.Items = append(l.Items, item)
	}
	return l, nil
}
