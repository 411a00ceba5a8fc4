package alert

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/wneessen/go-mail"
)

// mailPort returns the port of a mail server's URL, or zero if it is not one.
func mailPort(u *url.URL) int {
	usual := map[string]int{"smtp": 587, "smtps": 465, "smtp+insecure": 25}[u.Scheme]
	if usual == 0 || u.Port() == "" {
		return usual
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	if err != nil {
		return 0
	}
	return int(port)
}

// envelope returns a mail with only its addresses.
func (s *sender) envelope() (*mail.Msg, error) {
	msg := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if (s.Username == "") != (s.Password == "") {
		return nil, errors.New("username and password go together")
	}
	if err := msg.From(s.From); err != nil {
		return nil, fmt.Errorf("from: %.80q is not an address such as belfry@example.com", s.From)
	}
	if len(s.To) == 0 {
		return nil, errors.New("to: name at least one address")
	}
	for _, to := range s.To {
		if err := msg.AddTo(to); err != nil {
			return nil, fmt.Errorf("to: %.80q is not one address; write several as a list", to)
		}
	}
	return msg, nil
}

func (s *sender) postMail(ctx context.Context, m *message, _ time.Time) (time.Duration, error) {
	msg, err := s.envelope()
	if err != nil {
		return 0, err
	}
	msg.Subject(s.words.title(m))
	msg.SetDateWithValue(m.Time)
	msg.SetMessageIDWithValue(m.ID + "@belfry")
	msg.SetGenHeader("Auto-Submitted", "auto-generated")
	msg.SetBodyString(mail.TypeTextPlain, s.text(m, longLimit, strings.NewReplacer()))

	options := []mail.Option{mail.WithPort(mailPort(s.url)), mail.WithTimeout(sendTimeout), mail.WithoutNoop(), mail.WithoutRset()}
	switch s.url.Scheme {
	case "smtps":
		options = append(options, mail.WithSSL())
	case "smtp+insecure":
		options = append(options, mail.WithTLSPolicy(mail.NoTLS))
	default:
		options = append(options, mail.WithTLSPolicy(mail.TLSMandatory))
	}
	if s.cfg.MailTLS != nil {
		conf := s.cfg.MailTLS.Clone()
		conf.ServerName = s.url.Hostname()
		options = append(options, mail.WithTLSConfig(conf))
	}
	if s.Username != "" {
		options = append(options, mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover), mail.WithUsername(s.Username), mail.WithPassword(s.Password))
	}
	client, err := mail.NewClient(s.url.Hostname(), options...)
	if err != nil {
		return 0, err
	}
	if err := client.DialAndSendWithContext(ctx, msg); err != nil && !msg.IsDelivered() {
		return 0, err
	}
	return 0, nil
}
