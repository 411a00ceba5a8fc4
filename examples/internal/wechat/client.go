// Package wechat is a client for WeChat's access token and JSAPI ticket, and a fake of that API.
package wechat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"
)

// URL is the address of the real service.
const URL = "https://api.weixin.qq.com"

// Client calls the API at BaseURL. Its errors hold neither the secret nor a token.
type Client struct {
	BaseURL, AppID, Secret string
}

// Credential is a token or a ticket, and how long it lasts.
type Credential struct {
	Value string
	Life  time.Duration
}

// Error is WeChat's errcode, which comes with HTTP 200. The errmsg beside it is
// left out, as it may quote the request.
type Error int

var meanings = map[Error]string{
	-1:    "WeChat is busy",
	40001: "the secret is wrong, or the token has been superseded",
	40013: "the app id is wrong",
	40014: "the token is invalid",
	40125: "the secret is wrong",
	40164: "this address is not on the account's allow list",
	42001: "the token has expired",
	45009: "the daily quota is used up",
	45011: "the calls are too frequent",
	89503: "the account's administrator must confirm the call",
}

func (e Error) Error() string {
	if meanings[e] == "" {
		return fmt.Sprintf("errcode %d", int(e))
	}
	return fmt.Sprintf("errcode %d: %s", int(e), meanings[e])
}

// Hopeless reports whether an error from Token is one that a prompt retry cannot cure.
func Hopeless(err error) bool {
	code, _ := errors.AsType[Error](err)
	return slices.Contains([]Error{40001, 40013, 40125, 40164, 45009, 45011, 89503}, code)
}

// Token fetches a new access token. The one before lasts five more minutes at most.
func (c Client) Token(ctx context.Context) (Credential, error) {
	return c.get(ctx, "/cgi-bin/token", url.Values{"grant_type": {"client_credential"}, "appid": {c.AppID}, "secret": {c.Secret}})
}

// Ticket fetches the JSAPI ticket.
func (c Client) Ticket(ctx context.Context, token string) (Credential, error) {
	return c.get(ctx, "/cgi-bin/ticket/getticket", url.Values{"access_token": {token}, "type": {"jsapi"}})
}

type reply struct {
	Code      Error  `json:"errcode,omitempty"`
	Message   string `json:"errmsg,omitempty"`
	Token     string `json:"access_token,omitempty"`
	Ticket    string `json:"ticket,omitempty"`
	ExpiresIn int    `json:"expires_in,omitempty"`
}

func (c Client) get(ctx context.Context, path string, query url.Values) (_ Credential, err error) {
	defer func() {
		if u, ok := errors.AsType[*url.Error](err); ok {
			err = u.Err // without the URL, which holds the secret
		}
		if err != nil {
			err = fmt.Errorf("wechat: %s: %w", path, err)
		}
	}()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.BaseURL+path+"?"+query.Encode(), nil)
	if err != nil {
		return Credential{}, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return Credential{}, err
	}
	defer resp.Body.Close()
	var r reply
	err = json.NewDecoder(resp.Body).Decode(&r)
	got := Credential{r.Token + r.Ticket, time.Duration(r.ExpiresIn) * time.Second}
	switch {
	case r.Code != 0:
		return Credential{}, r.Code
	case err != nil || got.Value == "" || got.Life <= 0:
		return Credential{}, fmt.Errorf("HTTP %d without a credential and its expires_in", resp.StatusCode)
	}
	return got, nil
}
