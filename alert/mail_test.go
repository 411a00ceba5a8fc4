package alert

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http/httptest"
	"net/mail"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// letter is one SMTP session.
type letter struct {
	secure   bool
	user     string
	to       []string
	data     string
	received chan<- letter
}

func (l *letter) AuthMechanisms() []string { return []string{sasl.Plain} }

func (l *letter) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if l.user = user; password != "hunter2" {
			return errors.New("wrong password " + password)
		}
		return nil
	}), nil
}

func (l *letter) Mail(string, *smtp.MailOptions) error { return nil }
func (l *letter) Reset()                               {}
func (l *letter) Logout() error                        { return nil }

func (l *letter) Rcpt(to string, _ *smtp.RcptOptions) error {
	l.to = append(l.to, to)
	return nil
}

func (l *letter) Data(r io.Reader) error {
	data, err := io.ReadAll(r)
	l.data = string(data)
	l.received <- *l
	return err
}

// mailServer starts a local server of the kind that scheme names.
func mailServer(t *testing.T, scheme string) (address string, trust *tls.Config, _ <-chan letter) {
	certs := httptest.NewTLSServer(nil) // only for its certificate
	certs.Close()
	trust = &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AddCert(certs.Certificate())
	conf, received := &tls.Config{Certificates: certs.TLS.Certificates}, make(chan letter, 1)

	server := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) {
		_, secure := c.TLSConnectionState()
		return &letter{secure: secure, received: received}, nil
	}))
	server.AllowInsecureAuth, server.ErrorLog = true, log.New(io.Discard, "", 0)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	switch scheme {
	case "smtp":
		server.TLSConfig = conf
	case "smtps":
		l = tls.NewListener(l, conf)
	}
	go func() { _ = server.Serve(l) }() // ends with Close
	t.Cleanup(func() { server.Close() })
	return l.Addr().String(), trust, received
}

func sendMail(t *testing.T, url, password string, trust *tls.Config, m *message) error {
	ch := Channel{Type: "email", URL: url, Language: "zh", From: "Belfry <belfry@example.com>", To: []string{"a@example.com", "b@example.com"}}
	if password != "" {
		ch.Username, ch.Password = "belfry", password
	}
	senders, err := Config{Channels: []Channel{ch}, MailTLS: trust}.open(false)
	must(t, err)
	_, err = senders[0].send(t.Context(), m, time.Now())
	return err
}

func TestMail(t *testing.T) {
	const hostile = "x\r\nBcc: c@example.com\r\n\r\n.\r\n"
	for scheme, password := range map[string]string{"smtp": "hunter2", "smtps": "hunter2", "smtp+insecure": ""} {
		address, trust, received := mailServer(t, scheme)
		must(t, sendMail(t, scheme+"://"+address, password, trust, failures(1, hostile, "磁盘已满")))
		l := <-received
		if l.secure != (password != "") || l.secure != (l.user == "belfry") || !slices.Equal(l.to, []string{"a@example.com", "b@example.com"}) {
			t.Errorf("%s: got %+v", scheme, l)
		}
		msg, err := mail.ReadMessage(strings.NewReader(l.data))
		must(t, err)
		subject, err := new(mime.WordDecoder).DecodeHeader(msg.Header.Get("Subject"))
		must(t, err)
		body, err := io.ReadAll(quotedprintable.NewReader(msg.Body))
		must(t, err)
		if subject != "Belfry：1 次运行失败 · 作业 x Bcc: c@example.com . 0" || msg.Header.Get("Bcc") != "" || !strings.Contains(string(body), "运行失败：磁盘已满") {
			t.Errorf("%s: got subject %q in\n%s", scheme, subject, l.data)
		}
	}
}

func TestMailIsRefusedRatherThanExposed(t *testing.T) {
	for _, c := range []struct {
		server, client, password, want string
		trusted                        bool
	}{
		{"smtp+insecure", "smtp", "hunter2", "STARTTLS", true},
		{"smtp+insecure", "smtp+insecure", "hunter2", "authentication", true},
		{"smtp", "smtp", "hunter2", "certificate", false},
		{"smtps", "smtps", "hunter2", "certificate", false},
		{"smtps", "smtps", "hunter3", "wrong password [hidden]", true},
	} {
		address, trust, received := mailServer(t, c.server)
		if !c.trusted {
			trust = nil
		}
		err := sendMail(t, c.client+"://"+address, c.password, trust, failures(1, "j", ""))
		if err == nil || !strings.Contains(err.Error(), c.want) || len(received) > 0 {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
