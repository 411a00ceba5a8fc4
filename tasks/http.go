package tasks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/secret"
	"github.com/belfry/belfry/internal/webhook"
)

const (
	httpTimeout   = time.Minute
	maxRetryAfter = 24 * time.Hour
	maxReply      = 1 << 20 // read; the rest is left unread
	keptReply     = 4 << 10 // in the run's log
	maxExcerpt    = 200     // characters of a reply or of output in an error
)

// HTTPJob returns a job that sends a request.
func HTTPJob(id string, schedule belfry.Schedule, args HTTPArgs) belfry.Job {
	return belfry.NewTask[HTTPArgs](HTTP).Job(id, schedule, args)
}

// HandleHTTP lets s run the http task.
//
// A request carries the headers Belfry-Job, Belfry-Due, Belfry-Attempt,
// Belfry-Shard, Belfry-Shards and Idempotency-Key. Only a 2xx reply succeeds.
// Retry-After sets the wait before the next attempt, and 410 ends the attempts.
// Redirects are not followed, link-local addresses are refused, and a job without
// a timeout gets a minute.
func (p Policy) HandleHTTP(s *belfry.Scheduler) {
	transport := newTransport()
	belfry.NewTask[HTTPArgs](HTTP).Handle(s, func(ctx context.Context, r *belfry.Run[HTTPArgs]) error {
		if err := p.permitHTTP(r.JobID, r.Args); err != nil {
			return decline(err)
		}
		if _, bounded := ctx.Deadline(); !bounded {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, httpTimeout, errors.New("timed out after 1m; give the job a longer timeout"))
			defer cancel()
		}
		c := call{run: r}
		req, err := c.request(ctx)
		if err != nil {
			return errors.New(c.secrets.Hide(err.Error()))
		}
		return c.send(transport, req)
	})
}

// call is one attempt at a request.
type call struct {
	run     *belfry.Run[HTTPArgs]
	secrets secret.Resolver
}

func (c *call) request(ctx context.Context) (*http.Request, error) {
	args := c.run.Args
	address, query, hasQuery := strings.Cut(args.URL, "?")
	if address = c.secrets.Expand(address, nil); hasQuery {
		address += "?" + c.secrets.Expand(query, url.QueryEscape)
	}
	text, isJSON := args.body()
	var escape func(string) string
	if isJSON {
		escape = secret.InJSON
	}
	body := []byte(c.secrets.Expand(text, escape))
	key := c.secrets.Expand(args.signingSecret(), nil)
	header := args.header()
	for _, values := range header {
		values[0] = strings.TrimSpace(c.secrets.Expand(values[0], nil))
	}
	if err := c.secrets.Err(); err != nil {
		return nil, err
	}
	u, err := parseURL(address)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, args.method(), u.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header, req.Host = header, cmp.Or(header.Get("Host"), req.Host)
	if password, _ := u.User.Password(); u.User != nil && header.Get("Authorization") == "" {
		req.SetBasicAuth(u.User.Username(), password)
		c.secrets.Conceal(password)
		c.secrets.Conceal(u.User.Username() + ":" + password)
	}
	if strings.Contains(u.RawQuery, "=") {
		c.secrets.Conceal(u.RawQuery)
	}
	if isJSON {
		setDefault(header, "Content-Type", "application/json")
	} else if len(body) > 0 {
		setDefault(header, "Content-Type", "text/plain; charset=utf-8")
	}
	setDefault(header, "User-Agent", "Belfry")
	c.describeRun(header)
	if key == "" {
		return req, nil
	}
	signer, err := webhook.NewSigner(key)
	if err == nil {
		signer.Sign(header, c.run.Key, time.Now(), body)
	}
	return req, err
}

func setDefault(h http.Header, name, value string) { h.Set(name, cmp.Or(h.Get(name), value)) }

func (c *call) describeRun(h http.Header) {
	r := c.run
	h.Set("Belfry-Job", headerText(r.JobID))
	h.Set("Belfry-Due", r.Due.Format(time.RFC3339Nano))
	h.Set("Belfry-Attempt", strconv.Itoa(r.Attempt))
	h.Set("Belfry-Shard", strconv.Itoa(r.Shard))
	h.Set("Belfry-Shards", strconv.Itoa(r.Shards))
	if r.ShardArg != "" {
		h.Set("Belfry-Shard-Arg", headerText(r.ShardArg))
	}
	h.Set("Idempotency-Key", r.Key)
}

// headerText percent-encodes what a header would not carry intact, and the percent sign.
func headerText(s string) string {
	var b strings.Builder
	for i, c := range []byte(s) {
		if c < ' ' || c > '~' || c == '%' || c == ' ' && (i == 0 || i == len(s)-1) {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}

// send uses the transport itself, which follows no redirect and quotes no URL.
func (c *call) send(transport http.RoundTripper, req *http.Request) error {
	fail := func(what any) error {
		return errors.New(c.secrets.Hide(fmt.Sprintf("%s %s: %v", req.Method, c.shown(req.URL), what)))
	}
	// The end of the context stays recognisable, or the engine would report it twice.
	broke := func(when string, err error) error {
		if cause := context.Cause(req.Context()); cause != nil {
			return fmt.Errorf("%w: %w", fail(when), cause)
		}
		return fail(fmt.Sprintf("%s: %v", when, err))
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return broke("no reply", err)
	}
	defer resp.Body.Close()
	status := strings.TrimSpace(fmt.Sprint(resp.StatusCode, " ", http.StatusText(resp.StatusCode)))
	reply, err := c.readReply(resp.Body)
	c.run.Log.Debug(status, "reply", reply)
	switch resp.StatusCode / 100 {
	case 2:
		if err != nil {
			return broke(status+", but the reply did not end", err)
		}
		return nil
	case 3:
		status += "; redirects are not followed, so give the final URL"
	default:
		if reply != "" {
			status += fmt.Sprintf(": %.*s", maxExcerpt, strings.Join(strings.Fields(reply), " "))
		}
	}
	if resp.StatusCode == http.StatusGone {
		return belfry.Permanent(fail(status))
	}
	if wait := webhook.RetryAfter(resp.Header, time.Now()); wait > 0 {
		return belfry.RetryAfter(min(wait, maxRetryAfter), fail(status))
	}
	return fail(status)
}

// shown returns a URL without its password and query, and without a path that may be part of a secret.
func (c *call) shown(u *url.URL) string {
	if address, _, _ := strings.Cut(c.run.Args.URL, "?"); secret.Mentioned(address) {
		return u.Scheme + "://" + u.Host
	}
	return u.Scheme + "://" + u.Host + u.EscapedPath()
}

// readReply returns the start of a reply. It reads on, as a receiver may take a hang-up for a cancellation.
func (c *call) readReply(body io.Reader) (string, error) {
	limit := keptReply + c.secrets.Longest()
	start, err := io.ReadAll(io.LimitReader(body, int64(limit)))
	text := c.secrets.Hide(string(start))
	if err == nil && len(start) < limit {
		return strings.ToValidUTF8(text, "?"), nil
	}
	if err == nil {
		if _, err = io.CopyN(io.Discard, body, maxReply); errors.Is(err, io.EOF) {
			err = nil
		}
	}
	// The cut may have left the first part of a secret.
	return strings.ToValidUTF8(text[:max(0, len(text)-c.secrets.Longest())], "?") + "…", err
}

// body returns the text to send, and whether it is JSON.
func (a HTTPArgs) body() (text string, isJSON bool) {
	if len(a.Body) == 0 {
		return "", false
	}
	if json.Unmarshal(a.Body, &text) != nil {
		return string(a.Body), true
	}
	start := strings.TrimSpace(text)
	return text, (strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[")) && json.Valid([]byte(text))
}
