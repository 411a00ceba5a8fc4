package alert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/secret"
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
	secrets secret.Resolver // what no error may show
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
	for _, field := range []*string{&s.URL, &s.Secret, &s.Username, &s.Password} {
		if !secret.Mentioned(*field) && (strings.Contains(*field, secret.Prefix) || strings.HasPrefix(*field, "${")) {
			return nil, errors.New("a variable must be written as ${BELFRY_SECRET_NAME}")
		}
		*field = s.secrets.Expand(*field, strings.TrimSpace)
	}
	switch err := s.secrets.Err(); {
	case err == nil:
		return s, s.address()
	case lenient:
		return s, nil
	default:
		return nil, err
	}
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
		s.secrets.Conceal(password)
		for _, part := range strings.FieldsFunc(u.RequestURI()+"/"+u.Path, func(r rune) bool { return strings.ContainsRune("/?&", r) }) {
			if _, value, _ := strings.Cut(part, "="); len(part) >= 8 {
				s.secrets.Conceal(cmp.Or(value, part))
			}
		}
		if net.ParseIP(u.Hostname()) == nil {
			s.secrets.Conceal(u.Hostname())
		}
	}
	s.url = u
	s.secrets.Conceal(s.Secret)
	s.secrets.Conceal(s.Password)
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
	secrets := s.secrets // Hide writes to its receiver, and attempts may overlap
	return wait, errors.New(oneLine(secrets.Hide(err.Error()), 300))
}
