package web

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/belfry/belfry/internal/access"
	"github.com/belfry/belfry/internal/policy"
)

// identify returns who a request is from. The console's cookie counts for nothing here.
func (h *server) identify(r *http.Request) (access.Identity, error) {
	if h.opts.Auth != nil {
		if who, ok := h.ownAuth(r); ok {
			// A browser adds cookies and passwords by itself, whichever site asks.
			if h.origins.Check(r) != nil {
				return access.Identity{}, refuse(http.StatusForbidden, "a page of another site cannot make changes")
			}
			return who, nil
		}
	}
	if h.tokens == nil {
		return access.Identity{}, refuse(http.StatusUnauthorized, "sign in to the application first")
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return access.Identity{}, refuse(http.StatusUnauthorized, `a token is required; send the header "Authorization: Bearer TOKEN"`)
	}
	return h.tokens.Verify(r, token)
}

// ownAuth asks Options.Auth. Everyone gets a name, as changes without one are not audited.
func (h *server) ownAuth(r *http.Request) (access.Identity, bool) {
	name, role, ok := h.opts.Auth(r)
	return access.Identity{Name: cmp.Or(name, "unnamed"), Role: role}, ok
}

func (c *call) need(role Role) error {
	if c.who.Role < role {
		return refuse(http.StatusForbidden, "this needs the role %v, and %q has the role %v", role, c.who.Name, c.who.Role)
	}
	return nil
}

func whoAmI(c *call) (access.Identity, error) { return c.who, nil }

type tokenList struct {
	Tokens []access.Token `json:"tokens"`
}

func (h *server) listTokens(c *call) (tokenList, error) {
	tokens, err := h.tokens.List(c.ctx)
	return tokenList{tokens}, err
}

type tokenRequest struct {
	Name string `json:"name"`
	Role string `json:"role" enum:"viewer,operator,admin"`
}

type newToken struct {
	access.Identity
	Token string `json:"token" doc:"The secret. It is shown this once."`
}

func (h *server) createToken(c *call) (out newToken, err error) {
	var in tokenRequest
	if err := c.decode(&in); err != nil {
		return out, err
	}
	if err := out.Role.UnmarshalText([]byte(in.Role)); err != nil {
		return out, &policy.FieldError{Field: "role", Err: err}
	}
	out.Name, c.status = in.Name, http.StatusCreated
	out.Token, err = h.tokens.Create(c.ctx, out.Name, out.Role)
	return out, err
}
