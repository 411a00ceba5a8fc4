// Package client has the commands that use a server's HTTP API from a shell.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

const (
	defaultListen = "127.0.0.1:7070"
	// timeout is longer than the server's own, so that its answer comes first.
	timeout   = 90 * time.Second
	maxAnswer = 256 << 20
)

// Commands returns jobs, runs, nodes, tasks, calendars, tokens and audit.
//
// DefaultToken is called only if no token is given and the server is on this machine.
func Commands(defaultToken func(server *url.URL) (string, error)) []*cobra.Command {
	c := &client{defaultToken: defaultToken}
	commands := []*cobra.Command{c.jobs(), c.runs(), c.nodes(), c.tasks(), c.calendars(), c.tokens(), c.audit()}
	for _, cmd := range commands {
		flags := cmd.PersistentFlags()
		flags.StringVar(&c.url, "url", "", "the server (default http://"+defaultListen+", or as BELFRY_LISTEN says)")
		flags.StringVar(&c.token, "token", "", "the token (default BELFRY_TOKEN, or a local server's token file)")
		flags.BoolVar(&c.json, "json", false, "print the API's JSON")
	}
	return commands
}

// A client is the flags that all commands share.
type client struct {
	url, token   string
	json         bool
	defaultToken func(server *url.URL) (string, error)
}

// A request is one call of the API.
type request struct {
	method  string
	path    []string // below api/v1, unescaped
	query   url.Values
	body    []byte
	onlyNew bool
}

func get(path ...string) request    { return request{method: http.MethodGet, path: path} }
func post(path ...string) request   { return request{method: http.MethodPost, path: path} }
func remove(path ...string) request { return request{method: http.MethodDelete, path: path} }

// server returns the address that the API is under.
func (c *client) server() (*url.URL, error) {
	text := cmp.Or(c.url, os.Getenv("BELFRY_URL"))
	if text == "" {
		text = cmp.Or(os.Getenv("BELFRY_LISTEN"), defaultListen)
		if host, port, err := net.SplitHostPort(text); err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
			text = net.JoinHostPort("127.0.0.1", port)
		}
		if os.Getenv("BELFRY_TLS_CERT") != "" {
			text = "https://" + text
		}
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(strings.TrimRight(text, "/"))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("--url must be like http://HOST:PORT or https://HOST/PREFIX")
	}
	return u, nil
}

// isLocal reports whether host is certainly this machine. It resolves no name.
func isLocal(host string) bool {
	addr, err := netip.ParseAddr(host)
	if err != nil || addr.IsLoopback() {
		return err == nil || strings.EqualFold(host, "localhost")
	}
	own, _ := net.InterfaceAddrs() // if they are unknown, none is local
	return slices.ContainsFunc(own, func(a net.Addr) bool {
		prefix, err := netip.ParsePrefix(a.String())
		return err == nil && prefix.Addr() == addr
	})
}

func (c *client) tokenFor(server *url.URL) (string, error) {
	if token := strings.TrimSpace(cmp.Or(c.token, os.Getenv("BELFRY_TOKEN"))); token != "" {
		return token, nil
	}
	if !isLocal(server.Hostname()) {
		return "", fmt.Errorf("%s needs a token: set BELFRY_TOKEN or give --token; this machine's token file is not sent to others", server.Host)
	}
	token, err := c.defaultToken(server)
	if err != nil {
		return "", fmt.Errorf("there is no token: start \"belfry serve\", which makes one, or set BELFRY_TOKEN (%w)", err)
	}
	return strings.TrimSpace(token), nil
}

func (c *client) prepare(ctx context.Context, server *url.URL, r request) (*http.Request, error) {
	token, err := c.tokenFor(server)
	if err != nil {
		return nil, err
	}
	address := server.String() + "/api/v1"
	for _, segment := range r.path {
		if segment == "" {
			return nil, errors.New("an id or name cannot be empty")
		}
		if segment = url.PathEscape(segment); segment == "." || segment == ".." {
			segment = strings.Repeat("%2E", len(segment))
		}
		address += "/" + segment
	}
	req, err := http.NewRequestWithContext(ctx, r.method, address, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	req.URL.RawQuery = r.query.Encode()
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	if r.onlyNew {
		req.Header.Set("If-None-Match", "*")
	}
	return req, nil
}

// do returns the body of a successful answer. Its errors are safe to print.
func (c *client) do(ctx context.Context, r request) ([]byte, error) {
	server, err := c.server()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := c.prepare(ctx, server, r)
	if err != nil {
		return nil, err
	}
	// A bare transport follows no redirect, so the token goes to no other server.
	transport := &http.Transport{DisableKeepAlives: true}
	if !isLocal(server.Hostname()) {
		transport.Proxy = http.ProxyFromEnvironment
	}
	resp, err := transport.RoundTrip(req)
	if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
		return nil, fmt.Errorf("the certificate of %s is from an unknown authority; add that to the system's or, on Linux, name its PEM file in SSL_CERT_FILE", server)
	} else if err != nil {
		return nil, fmt.Errorf("cannot reach %s: %s; is \"belfry serve\" running there? --url names another server", server, plain(err.Error()))
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	switch {
	case err != nil:
		return nil, fmt.Errorf("the answer of %s broke off: %w", server, err)
	case resp.StatusCode == http.StatusNoContent || resp.StatusCode/100 == 2 && json.Valid(body):
		return body, nil
	}
	return nil, refusal(server, resp.StatusCode, body)
}

func refusal(server *url.URL, status int, body []byte) error {
	var problem struct{ Detail string }
	switch {
	case server.Scheme == "http" && bytes.Contains(body, []byte("HTTP request to an HTTPS server")):
		return fmt.Errorf("%s uses TLS; give --url https://%[1]s", server.Host)
	case json.Unmarshal(body, &problem) != nil || problem.Detail == "":
		return fmt.Errorf("%s answered %d %s, and not as Belfry's API would; check --url", server, status, http.StatusText(status))
	case status == http.StatusUnauthorized:
		return fmt.Errorf("%s: %s; set BELFRY_TOKEN or give --token", server, plain(problem.Detail))
	}
	return errors.New(plain(problem.Detail))
}

// show makes a request and prints the answer: as it is for --json, or else with write.
func (c *client) show[T any](cmd *cobra.Command, r request, write func(io.Writer, T)) error {
	body, err := c.do(cmd.Context(), r)
	if err != nil {
		return err
	}
	if len(body) == 0 {
		body = []byte("{}\n")
	}
	if c.json {
		_, err := cmd.OutOrStdout().Write(plainJSON(body))
		return err
	}
	var answer T
	if err := json.Unmarshal(body, &answer); err != nil {
		return unreadable(err)
	}
	write(cmd.OutOrStdout(), answer)
	return nil
}

func unreadable(err error) error {
	return fmt.Errorf("cannot read the server's answer; if it is a newer release, upgrade or use --json: %s", plain(err.Error()))
}
