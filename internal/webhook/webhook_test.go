package webhook

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

// The vector that the Standard Webhooks libraries publish.
const (
	secret    = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	id        = "msg_p5jXN8AQM9LWM0D4loKWxJek"
	body      = `{"test": 2432232314}`
	signature = "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="
)

func TestSign(t *testing.T) {
	for _, c := range []struct{ secret, id, want string }{
		{secret, id, signature},
		{strings.TrimPrefix(secret, "whsec_") + "\n", id, signature},
		{secret + " " + secret, id, signature + " " + signature},
		{secret, strings.Replace(id, "_", ".", 1), signature},
		{"", id, ""},
	} {
		s, err := NewSigner(c.secret)
		if err != nil {
			t.Fatal(err)
		}
		h := http.Header{}
		s.Sign(h, c.id, time.Unix(1614265330, 0), []byte(body))
		if h.Get("webhook-signature") != c.want || h.Get("webhook-id") != id || h.Get("webhook-timestamp") != "1614265330" {
			t.Errorf("secret %q, id %q: got %v", c.secret, c.id, h)
		}
	}
}

func TestBadSecretIsRefusedUnquoted(t *testing.T) {
	for _, bad := range []string{"hunter2!", "whsec_c2hvcnQ="} {
		if _, err := NewSigner(bad); err == nil || strings.Contains(err.Error(), bad) {
			t.Errorf("%q: got %v", bad, err)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)
	for text, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "90": 90 * time.Second,
		"Sat, 02 Jan 2027 03:05:05 GMT": time.Minute,
		"Sat, 02 Jan 2027 03:00:00 GMT": 0,
	} {
		if got := RetryAfter(http.Header{"Retry-After": {text}}, now); got != want {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}
