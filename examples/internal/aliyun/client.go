// Package aliyun is a client for Aliyun's SendSms, and a fake of that API.
package aliyun

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	// URL is the address of the real service.
	URL = "https://dysmsapi.aliyuncs.com"
	// MaxRecipients is the most that one call takes.
	MaxRecipients = 1000

	action, version = "SendSms", "2017-05-25"
)

// The errors after which a message has certainly not been sent. After any other
// it may have been, and as SendSms is not idempotent, another call could send it twice.
var (
	ErrRefused  = errors.New("refused")
	ErrTryLater = errors.New("not sent for now")
)

// Client calls the API at BaseURL. Aliyun sends no free text, so Template must
// name an approved one that has the variable ${text}.
type Client struct {
	BaseURL, KeyID, Secret string
	SignName, Template     string
}

type reply struct {
	Code, Message string
	BizID         string `json:"BizId,omitempty"`
	RequestID     string `json:"RequestId"`
}

// Send gives one message to Aliyun, within ten seconds. Nil means accepted, not delivered.
func (c Client) Send(ctx context.Context, id string, to []string, text string) error {
	if len(to) == 0 {
		return fmt.Errorf("%w: there are no recipients", ErrRefused)
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	param, _ := json.Marshal(map[string]string{"text": text})
	req, err := c.request(ctx, url.Values{
		"PhoneNumbers": {strings.Join(to, ",")}, "OutId": {id},
		"SignName": {c.SignName}, "TemplateCode": {c.Template}, "TemplateParam": {string(param)},
	})
	if err != nil {
		return fmt.Errorf("%w: %w", ErrRefused, errors.Unwrap(err))
	}
	resp, err := http.DefaultClient.Do(req)
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return fmt.Errorf("%w: %w", ErrTryLater, op)
	} else if err != nil {
		return fmt.Errorf("no reply: %w", errors.Unwrap(err)) // without the URL, which holds the text and the numbers
	}
	defer resp.Body.Close()

	var r reply
	switch err := json.NewDecoder(resp.Body).Decode(&r); {
	case err != nil || r.Code == "" || resp.StatusCode >= http.StatusInternalServerError:
		return fmt.Errorf("no clear reply: HTTP %d, code %q", resp.StatusCode, r.Code)
	case r.Code == "OK":
		return nil
	case r.Code == "isp.SYSTEM_ERROR" || r.Code == "isv.BUSINESS_LIMIT_CONTROL" || strings.HasPrefix(r.Code, "Throttling"):
		return fmt.Errorf("%w: %s: %s", ErrTryLater, r.Code, r.Message)
	}
	return fmt.Errorf("%w: %s: %s", ErrRefused, r.Code, r.Message)
}

func (c Client) request(ctx context.Context, query url.Values) (*http.Request, error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(c.BaseURL, "/")+"/?"+percent(query.Encode()), nil)
	if err != nil {
		return nil, err
	}
	r.Header.Set("x-acs-action", action)
	r.Header.Set("x-acs-version", version)
	r.Header.Set("x-acs-date", time.Now().UTC().Format(time.RFC3339))
	r.Header.Set("x-acs-signature-nonce", rand.Text())
	r.Header.Set("x-acs-content-sha256", emptyBodyHash)
	r.Header.Set("Authorization", authorization(r, c.KeyID, c.Secret))
	return r, nil
}
