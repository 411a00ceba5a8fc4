package alert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/webhook"
)

const sendTimeout = 15 * time.Second

// sender is a channel with its secrets filled in.
type sender struct {
	Channel
	cfg     Config
	words   *language
	url     *url.URL
	signer  webhook.Signer
	secrets []string // what no error may show
	// post makes one attempt. With an error, wait is the pause that the other side wants.
	post func(ctx context.Context, m *message, now time.Time) (wait time.Duration, err error)
}

func newSender(cfg Config, ch Channel, lenient bool) (*sender, error) {
	s := &sender{Channel: ch, cfg: cfg, words: languageOf(ch.Language)}
	if s.words == nil {
		return nil, fmt.Errorf("language: %.20q is not en or zh", ch.Language)
	}
	switch ch.Type {
	case "webhook":
		s.post = s.postWebhook
	case "email":
		s.post = s.postMail
	case "slack":
		s.post = s.postSlack
	case "dingtalk":
		s.post = s.postDingTalk
	case "wecom":
		s.post = s.postWeCom
	case "feishu":
		s.post = s.postFeishu
	default:
		return nil, fmt.Errorf("type: %.20q is not one of webhook, email, slack, dingtalk, wecom, feishu", ch.Type)
	}
	switch {
	case ch.Secret != "" && !slices.Contains([]string{"webhook", "dingtalk", "feishu"}, ch.Type):
		return nil, fmt.Errorf("secret: %s has no signatures; remove it", ch.Type)
	case ch.Type != "email" && (ch.From+ch.Username+ch.Password != "" || len(ch.To) > 0):
		return nil, errors.New("from, to, username and password are for email only")
	case ch.Type == "email":
		if _, err := s.envelope(); err != nil {
			return nil, err
		}
	}
	unset, err := s.fillSecrets()
	switch {
	case err != nil:
		return nil, err
	case unset == "":
		return s, s.address()
	case lenient:
		return s, nil
	}
	return nil, fmt.Errorf("%s is not set in this process's environment", unset)
}

var secretName = regexp.MustCompile(`\$\{BELFRY_SECRET_\w+\}`)

// fillSecrets replaces names with values, and returns a name that has none.
func (s *sender) fillSecrets() (unset string, _ error) {
	for _, field := range []*string{&s.URL, &s.Secret, &s.Username, &s.Password} {
		if rest := secretName.ReplaceAllString(*field, ""); strings.Contains(rest, "${") || strings.Contains(rest, "BELFRY_SECRET_") {
			return "", errors.New("a variable must be written as ${BELFRY_SECRET_NAME}")
		}
		*field = secretName.ReplaceAllStringFunc(*field, func(ref string) string {
			name := ref[2 : len(ref)-1]
			value := strings.TrimRight(os.Getenv(name), "\r\n")
			if value == "" {
				unset = name
			}
			s.secrets = append(s.secrets, value)
			return value
		})
	}
	return unset, nil
}

// address reads the URL and the signing secret.
func (s *sender) address() error {
	u, err := url.Parse(strings.TrimSpace(s.URL))
	switch {
	case s.Type == "email":
		if err != nil || mailPort(u) == 0 || u.Hostname() == "" || u.User != nil {
			return errors.New("url: must be smtp://HOST:PORT for STARTTLS, smtps:// for implicit TLS or smtp+insecure:// for neither, with username and password in their own fields")
		}
	case err != nil || !isHTTP(u):
		return errors.New("url: must be the webhook's whole address, starting with https:// or http://")
	default:
		// A token can be in any part of a webhook's address, and a reply can echo any.
		password, _ := u.User.Password()
		s.secrets = append(s.secrets, s.URL, password)
		for _, part := range strings.FieldsFunc(u.RequestURI()+"/"+u.Path, func(r rune) bool { return strings.ContainsRune("/?&", r) }) {
			if _, value, _ := strings.Cut(part, "="); len(part) >= 8 {
				s.secrets = append(s.secrets, cmp.Or(value, part))
			}
		}
		if net.ParseIP(u.Hostname()) == nil {
			s.secrets = append(s.secrets, u.Hostname())
		}
	}
	s.url, s.secrets = u, append(s.secrets, s.Secret, s.Password)
	slices.SortFunc(s.secrets, func(a, b string) int { return len(b) - len(a) })
	if s.Type == "webhook" {
		if s.signer, err = webhook.NewSigner(s.Secret); err != nil {
			return fmt.Errorf("secret: %w", err)
		}
	}
	return nil
}

// send makes one attempt. Its error is one short line that shows no secret.
func (s *sender) send(ctx context.Context, m *message, now time.Time) (wait time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	if wait, err = s.post(ctx, m, now); err == nil {
		return 0, nil
	}
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err
	}
	text := err.Error()
	for _, secret := range s.secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[hidden]")
		}
	}
	return wait, errors.New(oneLine(text, 300))
}
