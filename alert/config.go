package alert

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/duration"
	"github.com/belfry/belfry/internal/spell"
)

const maxChannels = 20

// Config says where alerts go. The zero value sends none. In JSON, durations
// are text such as "90s". Give all nodes of a cluster the same.
type Config struct {
	Channels []Channel `json:"channels"`
	// BaseURL is the console's address. With it, messages end with a link.
	BaseURL string `json:"base_url,omitempty"`
	// Language is "en", the default, or "zh".
	Language string `json:"language,omitempty"`
	// Late is how long a due job may wait for a worker; zero means a minute.
	Late time.Duration `json:"late,omitempty"`
	// Repeat is how long more failures of the same job or task are saved up
	// after a message about it; zero means 15 minutes.
	Repeat time.Duration `json:"repeat,omitempty"`

	// Transport makes the HTTP requests; nil means http.DefaultTransport.
	Transport http.RoundTripper `json:"-"`
	// MailTLS is for mail servers with a private authority; nil means the system's roots.
	MailTLS *tls.Config `json:"-"`
}

// Channel is one place that gets every alert. In URL, Secret, Username and
// Password, ${BELFRY_SECRET_NAME} stands for that environment variable.
type Channel struct {
	// Type is "webhook", "email", "slack", "dingtalk", "wecom" or "feishu".
	Type string `json:"type"`
	// Name tells channels apart, in logs and in the store. The default is Type.
	Name string `json:"name,omitempty"`
	// URL is the webhook's address or the mail server's: smtp://HOST for
	// STARTTLS, smtps://HOST for implicit TLS, smtp+insecure://HOST for neither.
	URL string `json:"url"`
	// Secret signs the requests to a webhook, DingTalk or Feishu.
	Secret string `json:"secret,omitempty"`
	// Language overrides Config.Language.
	Language string `json:"language,omitempty"`

	// The rest is for email.
	From     string   `json:"from,omitempty"`
	To       []string `json:"to,omitempty"`
	Username string   `json:"username,omitempty"`
	Password string   `json:"password,omitempty"`
}

// Check returns what New would refuse, but passes secrets that are not set here.
func (c Config) Check() error {
	_, err := c.open(true)
	return err
}

// open checks c and returns its channels, ready to send unless lenient.
func (c Config) open(lenient bool) ([]*sender, error) {
	if u, err := url.Parse(c.BaseURL); c.BaseURL != "" && (err != nil || !isHTTP(u) || u.User != nil || len(c.BaseURL) > 200) {
		return nil, errors.New("base_url: must be the console's address, such as https://belfry.example.com, in up to 200 bytes")
	}
	if c.Late < 0 || c.Repeat < 0 {
		return nil, errors.New("late and repeat must not be negative")
	}
	if len(c.Channels) > maxChannels {
		return nil, fmt.Errorf("channels: there are %d, and the limit is %d", len(c.Channels), maxChannels)
	}
	var senders []*sender
	for _, ch := range c.Channels {
		ch.Name, ch.Language = cmp.Or(ch.Name, ch.Type), cmp.Or(ch.Language, c.Language, "en")
		if slices.ContainsFunc(senders, func(s *sender) bool { return s.Name == ch.Name }) {
			return nil, fmt.Errorf("two channels are called %q; give each a name", ch.Name)
		}
		s, err := newSender(c, ch, lenient)
		if err != nil {
			return nil, fmt.Errorf("channel %q: %w", ch.Name, err)
		}
		senders = append(senders, s)
	}
	return senders, nil
}

func isHTTP(u *url.URL) bool { return (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" }

// UnmarshalJSON refuses unknown fields, naming the nearest known one.
func (c *Config) UnmarshalJSON(data []byte) error { return decode(data, c) }

// UnmarshalJSON refuses unknown fields. "to" may be one address instead of a list.
func (c *Channel) UnmarshalJSON(data []byte) error { return decode(data, c) }

// decode fills a struct field by field. Its errors quote no value that could be a secret.
func decode[T any](data []byte, into *T) error {
	var given map[string]json.RawMessage
	names := spell.Fields(reflect.TypeFor[T]())
	if json.Unmarshal(data, &given) != nil {
		return fmt.Errorf("must be an object, with fields such as %s", names[0])
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		i := slices.Index(names, name)
		if i < 0 {
			return fmt.Errorf("%.60s: %w", name, spell.Unknown(name, names))
		}
		if err := decodeField(given[name], reflect.ValueOf(into).Elem().Field(i).Addr().Interface()); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func decodeField(raw json.RawMessage, field any) (err error) {
	if string(raw) == "null" {
		return nil
	}
	text := string(raw)
	isText := json.Unmarshal(raw, &text) == nil
	switch to := field.(type) {
	case *time.Duration:
		*to, err = duration.Parse(text)
	case *string:
		if *to = text; !isText {
			err = errors.New("must be text; put it in quotes")
		}
	case *[]string:
		if *to = []string{text}; !isText && json.Unmarshal(raw, to) != nil {
			err = errors.New("must be a list of addresses")
		}
	default:
		if raw[0] != '[' {
			return errors.New("must be a list")
		}
		err = json.Unmarshal(raw, to)
	}
	return err
}
