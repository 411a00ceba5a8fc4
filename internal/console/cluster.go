package console

import (
	"errors"
	"net/http"
	"strings"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/access"
)

func (c *console) nodes(p *page) error {
	nodes, err := c.s.Nodes(p.ctx)
	if err != nil {
		return err
	}
	return p.render(http.StatusOK, "nodes", nodes)
}

func (c *console) tasks(p *page) error {
	tasks, err := c.s.Tasks(p.ctx)
	if err != nil {
		return err
	}
	return p.render(http.StatusOK, "tasks", tasks)
}

type tokensData struct {
	Tokens              []access.Token
	Name, Secret, Error string
}

func (c *console) tokens(p *page) error { return c.showTokens(p, http.StatusOK, tokensData{}) }

func (c *console) showTokens(p *page, status int, d tokensData) (err error) {
	if d.Tokens, err = c.Tokens.List(p.ctx); err != nil {
		return err
	}
	return p.render(status, "tokens", d)
}

// createToken shows the secret in its own answer, so that it passes through no URL or cookie.
func (c *console) createToken(p *page) error {
	d := tokensData{Name: strings.TrimSpace(p.r.PostFormValue("name"))}
	var role access.Role
	if err := role.UnmarshalText([]byte(p.r.PostFormValue("role"))); err != nil {
		return &belfry.FieldError{Field: "role", Err: err}
	}
	secret, err := c.Tokens.Create(p.ctx, d.Name, role)
	if _, invalid := errors.AsType[*belfry.FieldError](err); invalid || errors.Is(err, access.ErrTaken) {
		d.Error = p.Reason(err.Error())
		return c.showTokens(p, http.StatusUnprocessableEntity, d)
	} else if err != nil {
		return err
	}
	d.Secret = secret
	return c.showTokens(p, http.StatusOK, d)
}
