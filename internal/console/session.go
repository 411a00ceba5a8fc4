package console

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/access"
)

const (
	sessionCookie = "belfry_session"
	flashCookie   = "belfry_flash"
	langCookie    = "belfry_lang"
	themeCookie   = "belfry_theme"
)

var crossOrigin http.CrossOriginProtection

// sameOrigin reports whether a browser vouches that r comes from this origin.
// Unlike net/http, it refuses a request that does not say: scripts have the API.
func sameOrigin(r *http.Request) bool {
	return r.Header.Get("Sec-Fetch-Site")+r.Header.Get("Origin") != "" && crossOrigin.Check(r) == nil
}

// setCookie sets a cookie or, with a negative life, deletes it. Having no path,
// it is confined to the console's prefix.
func (p *page) setCookie(name, value string, life time.Duration) {
	http.SetCookie(p.w, &http.Cookie{
		Name: name, Value: value, MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		// The origin tells of TLS that ends at a proxy.
		Secure: p.r.TLS != nil || strings.HasPrefix(p.r.Header.Get("Origin"), "https://"),
	})
}

func (p *page) cookie(name string) string {
	if c, err := p.r.Cookie(name); err == nil {
		return c.Value
	}
	return ""
}

// identify sets p.Who, or returns access.ErrDenied.
func (c *console) identify(p *page) (err error) {
	if c.Auth != nil {
		if who, ok := c.Auth(p.r); ok {
			p.Who = who
			return nil
		}
	}
	if c.Tokens == nil {
		return access.ErrDenied
	}
	p.Who, err = c.Tokens.Session(p.ctx, p.cookie(sessionCookie))
	p.SignedIn = err == nil
	return err
}

func (p *page) require(role access.Role) error {
	if p.Who.Role < role {
		return refusal{http.StatusForbidden, p.T("This needs the role %s, and yours is %s.", p.T(role.String()), p.T(p.Who.Role.String()))}
	}
	return nil
}

func (p *page) toSignIn() error {
	back := p.Here()
	if p.r.Method == http.MethodPost && p.Query("back") != "" {
		back = p.back()
	}
	return p.redirect(link("signin", "back", back))
}

func signInForm(p *page) error { return p.render(http.StatusOK, "signin", "") }

func (c *console) signIn(p *page) error {
	cookie, _, err := c.Tokens.SignIn(p.r, p.r.PostFormValue("token"))
	switch {
	case errors.Is(err, access.ErrDenied):
		return p.render(http.StatusUnauthorized, "signin", p.T("That token is wrong or has been revoked."))
	case errors.Is(err, access.ErrTooMany):
		return p.render(http.StatusTooManyRequests, "signin", p.T("Too many wrong tokens have come from this address. Check the token and try again shortly."))
	case err != nil:
		return err
	}
	p.setCookie(sessionCookie, cookie, access.SessionLife)
	return p.redirect(p.back())
}

func (c *console) signOut(p *page) error {
	if err := c.Tokens.SignOut(p.ctx, p.cookie(sessionCookie)); err != nil {
		return err
	}
	p.setCookie(sessionCookie, "", -time.Second)
	return p.redirect("signin")
}

// prefer remembers a language or a theme.
func prefer(p *page) error {
	for field, cookie := range map[string]string{"lang": langCookie, "theme": themeCookie} {
		if value := p.r.PostFormValue(field); value != "" {
			p.setCookie(cookie, value, 365*24*time.Hour)
		}
	}
	return p.redirect(p.back())
}
