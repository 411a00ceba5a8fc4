package tasks

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/secret"
)

var (
	httpToken  = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
	secretName = regexp.MustCompile(`^\w{1,100}$`)
)

// HTTPArgs are the arguments of the http task. URL, Body and the values of
// Headers may refer to secrets.
type HTTPArgs struct {
	URL string `json:"url"`
	// Method defaults to POST if there is a Body, and otherwise to GET.
	Method  string            `json:"method,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	// Body is a JSON string, whose text is sent, or any other JSON, which is sent as it is.
	Body json.RawMessage `json:"body,omitempty"`
	// Secret names the key with which to sign as Standard Webhooks does: HOOK,
	// BELFRY_SECRET_HOOK and ${BELFRY_SECRET_HOOK} all mean that variable.
	Secret string `json:"secret,omitempty"`
}

// Validate refuses arguments that could not make a request.
func (a HTTPArgs) Validate() error {
	if address, _, _ := strings.Cut(a.URL, "?"); !secret.Mentioned(address) {
		if _, err := parseURL(a.URL); err != nil {
			return err
		}
	}
	if !httpToken.MatchString(a.method()) {
		return fmt.Errorf("method: %.40q is not a method, such as GET or POST", a.Method)
	}
	for _, name := range slices.Sorted(maps.Keys(a.Headers)) {
		if !httpToken.MatchString(name) {
			return fmt.Errorf("headers: %.40q is not a header's name", name)
		}
		if strings.ContainsFunc(strings.TrimSpace(a.Headers[name]), func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }) {
			return fmt.Errorf("headers: %s has a line break or another control character", name)
		}
	}
	if len(a.header()) != len(a.Headers) {
		return errors.New("headers: two names differ only in case; keep one")
	}
	if name := a.secretName(); a.Secret != "" && (!secretName.MatchString(name) || strings.HasPrefix(name, "whsec_")) {
		return errors.New("secret: give a name, not the key: put the key in the variable BELFRY_SECRET_HOOK, and write HOOK here")
	}
	return nil
}

func (a HTTPArgs) method() string {
	switch text, _ := a.body(); {
	case a.Method != "":
		return strings.ToUpper(a.Method)
	case text != "":
		return http.MethodPost
	}
	return http.MethodGet
}

func (a HTTPArgs) header() http.Header {
	h := http.Header{}
	for name, value := range a.Headers {
		h.Set(name, value)
	}
	return h
}

func (a HTTPArgs) secretName() string {
	return strings.TrimPrefix(strings.Trim(a.Secret, "${}"), secret.Prefix)
}

// signingSecret returns Secret as a reference, or "".
func (a HTTPArgs) signingSecret() string {
	if a.Secret == "" {
		return ""
	}
	return "${" + secret.Prefix + a.secretName() + "}"
}

func (a HTTPArgs) usesSecrets() bool {
	body, _ := a.body()
	return a.Secret != "" || slices.ContainsFunc(append(slices.Collect(maps.Values(a.Headers)), a.URL, body), secret.Mentioned)
}

// parseURL never quotes the URL, which may hold a password or a token.
func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	switch {
	case text == "":
		return nil, errors.New("url: is required")
	case err != nil:
		return nil, errors.New("url: cannot be read; check its host and port, and percent-encode special characters")
	case u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, errors.New("url: must start with http:// or https:// and a host")
	}
	u.RawQuery = escapeQuery(u.RawQuery)
	if addr, err := netip.ParseAddr(u.Hostname()); err == nil {
		if err := checkAddress(addr); err != nil {
			return nil, fmt.Errorf("url: %w", err)
		}
	}
	return u, nil
}

// escapeQuery encodes spaces and non-ASCII text, as a browser does with a typed address.
func escapeQuery(query string) string {
	var b strings.Builder
	for _, r := range query {
		if r == ' ' || r > '~' {
			b.WriteString(url.PathEscape(string(r)))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
