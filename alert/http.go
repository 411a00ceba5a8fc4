package alert

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/webhook"
)

// The sizes of a text, in bytes.
const (
	weComLimit = 2048
	// chatLimit is readable, and under Feishu's 20 KB even if JSON escapes every byte.
	chatLimit = 3000
	longLimit = 30_000
)

type object = map[string]any

// exchange posts JSON, and returns the body of a 2xx reply.
func (s *sender) exchange(ctx context.Context, address string, payload any, sign func(http.Header, []byte)) ([]byte, time.Duration, error) {
	body, err := json.Marshal(payload)
	if err != nil {
		return nil, 0, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, 0, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "Belfry")
	if sign != nil {
		sign(req.Header, body)
	}
	client := http.Client{
		Transport:     s.cfg.Transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, 0, err
	}
	defer resp.Body.Close()
	// A reply that is cut short fails the checks of those who need it.
	reply, _ := io.ReadAll(io.LimitReader(resp.Body, 16<<10))
	if resp.StatusCode/100 != 2 {
		return nil, webhook.RetryAfter(resp.Header, time.Now()), fmt.Errorf("HTTP %d %s", resp.StatusCode, reply)
	}
	return reply, 0, nil
}

func (s *sender) postWebhook(ctx context.Context, m *message, now time.Time) (time.Duration, error) {
	payload := object{"type": "belfry.alert", "timestamp": m.Time, "data": object{
		"title": s.words.title(m), "text": s.text(m, longLimit, strings.NewReplacer()), "link": m.link(s.cfg.BaseURL), "items": m.Items,
	}}
	_, wait, err := s.exchange(ctx, s.url.String(), payload, func(h http.Header, body []byte) { s.signer.Sign(h, m.ID, now, body) })
	return wait, err
}

func (s *sender) postSlack(ctx context.Context, m *message, _ time.Time) (time.Duration, error) {
	text := s.text(m, chatLimit, strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "＠"))
	reply, wait, err := s.exchange(ctx, s.url.String(), object{"text": text, "mrkdwn": false, "unfurl_links": false}, nil)
	if err == nil && string(bytes.TrimSpace(reply)) != "ok" {
		err = fmt.Errorf("the reply is not Slack's; check the url: %s", reply)
	}
	return wait, err
}

// noMentions is for services that have no way to escape: it swaps in look-alikes.
func noMentions() *strings.Replacer { return strings.NewReplacer("<", "＜", "@", "＠") }

func (s *sender) postDingTalk(ctx context.Context, m *message, now time.Time) (time.Duration, error) {
	u := s.url.Clone()
	if s.Secret != "" {
		stamp, query := strconv.FormatInt(now.UnixMilli(), 10), u.Query()
		query.Set("timestamp", stamp)
		query.Set("sign", mac(s.Secret, stamp+"\n"+s.Secret))
		u.RawQuery = query.Encode()
	}
	payload := object{"msgtype": "text", "text": object{"content": s.text(m, chatLimit, noMentions())}}
	return s.postCoded(ctx, u.String(), payload, map[int]time.Duration{410100: 10 * time.Minute, 130101: 10 * time.Minute})
}

func (s *sender) postWeCom(ctx context.Context, m *message, _ time.Time) (time.Duration, error) {
	payload := object{"msgtype": "text", "text": object{"content": s.text(m, weComLimit, noMentions())}}
	return s.postCoded(ctx, s.url.String(), payload, map[int]time.Duration{45009: time.Minute})
}

func (s *sender) postFeishu(ctx context.Context, m *message, now time.Time) (time.Duration, error) {
	payload := object{"msg_type": "text", "content": object{"text": s.text(m, chatLimit, noMentions())}}
	if s.Secret != "" {
		stamp := strconv.FormatInt(now.Unix(), 10)
		payload["timestamp"], payload["sign"] = stamp, mac(stamp+"\n"+s.Secret, "")
	}
	return s.postCoded(ctx, s.url.String(), payload, map[int]time.Duration{11232: time.Minute})
}

// postCoded is for services that refuse with HTTP 200 and a code. Throttled
// gives the pause that each code for "too often" calls for.
func (s *sender) postCoded(ctx context.Context, address string, payload object, throttled map[int]time.Duration) (time.Duration, error) {
	reply, wait, err := s.exchange(ctx, address, payload, nil)
	if err != nil {
		return wait, err
	}
	var r struct {
		ErrCode, Code *int
		ErrMsg, Msg   string
	}
	if json.Unmarshal(reply, &r) != nil || r.ErrCode == nil && r.Code == nil {
		return 0, fmt.Errorf("the reply has no result code; check the url: %s", reply)
	}
	if r.Code == nil {
		r.Code, r.Msg = r.ErrCode, r.ErrMsg
	}
	if *r.Code != 0 {
		return throttled[*r.Code], fmt.Errorf("refused with code %d: %s", *r.Code, r.Msg)
	}
	return 0, nil
}

func mac(key, text string) string {
	h := hmac.New(sha256.New, []byte(key))
	h.Write([]byte(text))
	return base64.StdEncoding.EncodeToString(h.Sum(nil))
}
