package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"syscall"
	"time"
)

// certCheck is how long a certificate is used before its files are read again.
const certCheck = 10 * time.Second

func listen(cfg Config) (net.Listener, error) {
	cert := &certificate{certFile: cfg.TLSCert, keyFile: cfg.TLSKey, log: cfg.Scheduler.Logger}
	if (cfg.TLSCert == "") != (cfg.TLSKey == "") {
		return nil, errors.New("TLS needs both --tls-cert and --tls-key")
	}
	if cfg.TLSCert != "" {
		if err := cert.load(); err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
	}
	if _, _, err := net.SplitHostPort(cfg.Listen); err != nil {
		return nil, fmt.Errorf("--listen: %q is not HOST:PORT; write 127.0.0.1:7070, or :7070 for every interface", cfg.Listen)
	}
	l, err := net.Listen("tcp", cfg.Listen)
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, fmt.Errorf("cannot listen on %s: the address is already in use; stop the program that has it, or give another with --listen", cfg.Listen)
	case err != nil:
		return nil, fmt.Errorf("--listen: %w", err)
	case cfg.TLSCert == "":
		return l, nil
	}
	return tls.NewListener(l, &tls.Config{GetCertificate: cert.get, NextProtos: []string{"h2", "http/1.1"}}), nil
}

// certificate follows a pair of files, so that a renewal needs no restart.
type certificate struct {
	certFile, keyFile string
	log               *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	checked time.Time
}

func (c *certificate) load() error {
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if c.checked = time.Now(); err == nil {
		c.current = &pair
	}
	return err
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.checked) > certCheck {
		if err := c.load(); err != nil {
			c.log.Warn("cannot read the certificate again; the last good one is in use", "error", err)
		}
	}
	return c.current, nil
}
