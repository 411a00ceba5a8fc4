// Package webhook signs requests as Standard Webhooks 1.0.0 describes.
package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// minKey is the shortest key that the specification allows, in bytes.
const minKey = 24

// Signer holds the keys that sign. The zero value has none, and leaves out the signature.
type Signer struct{ keys [][]byte }

// NewSigner reads a secret: "whsec_", which may be left out, and a key in
// base64. Several, separated by spaces, all sign, so that a receiver can change
// keys without a gap. No error quotes the secret.
func NewSigner(secret string) (Signer, error) {
	const advice = `make one with: echo "whsec_$(openssl rand -base64 32)"`
	var s Signer
	for one := range strings.FieldsSeq(secret) {
		key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(one, "whsec_"), "="))
		if err != nil {
			return Signer{}, errors.New("the signing secret is not whsec_ followed by base64; " + advice)
		}
		if len(key) < minKey {
			return Signer{}, fmt.Errorf("the signing secret holds %d bytes and needs %d; %s", len(key), minKey, advice)
		}
		s.keys = append(s.keys, key)
	}
	return s, nil
}

// Sign sets Webhook-Id, Webhook-Timestamp and Webhook-Signature for one attempt
// at sending body. Give every attempt at a message the same id. A full stop in
// it becomes an underscore, as full stops separate the parts that are signed.
func (s Signer) Sign(h http.Header, id string, now time.Time, body []byte) {
	id = strings.ReplaceAll(id, ".", "_")
	stamp := strconv.FormatInt(now.Unix(), 10)
	h.Set("Webhook-Id", id)
	h.Set("Webhook-Timestamp", stamp)
	if len(s.keys) == 0 {
		return
	}
	signatures := make([]string, len(s.keys))
	for i, key := range s.keys {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(id + "." + stamp + "."))
		mac.Write(body)
		signatures[i] = "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	h.Set("Webhook-Signature", strings.Join(signatures, " "))
}

// RetryAfter returns how long a reply's Retry-After header asks to wait, in
// either of its forms, or zero.
func RetryAfter(h http.Header, now time.Time) time.Duration {
	text := h.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if t, err := http.ParseTime(text); err == nil {
		return max(t.Sub(now), 0)
	}
	return 0
}
