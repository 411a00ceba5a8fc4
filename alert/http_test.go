package alert

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

// request is what a fake service got.
type request struct {
	*http.Request
	body []byte
}

// field returns the value at a path of the JSON body, as text.
func (r request) field(path ...string) string {
	var v any
	if json.Unmarshal(r.body, &v) != nil {
		return ""
	}
	for _, name := range path {
		object, _ := v.(map[string]any)
		v = object[name]
	}
	text, _ := v.(string)
	return text
}

// post sends m at the time 1700000000 to a local service that gives one reply.
func post(t *testing.T, ch Channel, m *message, status int, reply string) (request, time.Duration, error) {
	t.Helper()
	got := make(chan request, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json" || r.URL.Query().Get("key") != "s3cret-token" {
			t.Errorf("got %s %s %v", r.Method, r.URL, r.Header)
		}
		got <- request{r, body}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		fmt.Fprint(w, reply)
	}))
	defer server.Close()
	ch.URL = server.URL + "/hook/s3cret-path?key=s3cret-token"
	senders, err := Config{Channels: []Channel{ch}, BaseURL: "https://belfry.example"}.open(false)
	must(t, err)
	wait, err := senders[0].send(t.Context(), m, time.Unix(1700000000, 0))
	return <-got, wait, err
}

func failures(n int, job, detail string) *message {
	items := make([]item, n)
	for i := range items {
		items[i] = item{Kind: failed, Task: "t", Job: fmt.Sprint(job, i), Count: 1, Detail: detail}
	}
	return newMessage(items, time.Unix(1700000000, 0))
}

var chats = []struct {
	service, ok string
	text        []string
	limit       int
}{
	{"slack", "ok", []string{"text"}, 4000},
	{"dingtalk", `{"errcode":0,"errmsg":"ok"}`, []string{"text", "content"}, 20_000},
	{"wecom", `{"errcode":0,"errmsg":"ok"}`, []string{"text", "content"}, 2048},
	{"feishu", `{"StatusCode":0,"code":0,"data":{},"msg":"success"}`, []string{"content", "text"}, 20_000},
}

func TestChatsFitTheirLimitsAndMentionNobody(t *testing.T) {
	const hostile = `<!channel> <at user_id="all"> <@all> @所有人 &`
	for _, c := range chats {
		for _, m := range []*message{failures(1, hostile, hostile), failures(500, "作业", strings.Repeat("错>", 50)), failures(1, strings.Repeat("@", 254), strings.Repeat("&", 200))} {
			r, _, err := post(t, Channel{Type: c.service, Language: "zh"}, m, 200, c.ok)
			must(t, err)
			text := r.field(c.text...)
			if len(text) > c.limit || len(r.body) > 20_000 || !utf8.ValidString(text) || strings.ContainsAny(text, "<@") ||
				!strings.HasPrefix(text, fmt.Sprintf("Belfry：%d 次运行失败", len(m.Items))) || !strings.Contains(text, "\nhttps://belfry.example/") {
				t.Errorf("%s got %d bytes: %s", c.service, len(text), text)
			}
			if left := len(m.Items) - strings.Count(text, "•"); left > 0 && !strings.Contains(text, fmt.Sprintf("另有 %d 项", left)) {
				t.Errorf("%s does not say that %d are left out: %s", c.service, left, text)
			}
			if c.service != "slack" && r.field("msgtype")+r.field("msg_type") != "text" {
				t.Errorf("%s got %s", c.service, r.body)
			}
		}
	}
}

// The DingTalk and Feishu signatures were computed apart from this package.
func TestSignatures(t *testing.T) {
	m := failures(1, "j", "down")
	r, _, err := post(t, Channel{Type: "dingtalk", Secret: "demo"}, m, 200, `{"errcode":0}`)
	if q := r.URL.Query(); err != nil || q.Get("timestamp") != "1700000000000" || q.Get("sign") != "xfnlAuOK5y01v9a1lNRpnLkBRS0dfla0aOWLQMANQuE=" {
		t.Errorf("dingtalk: %v, %v", q, err)
	}
	r, _, err = post(t, Channel{Type: "feishu", Secret: "demo"}, m, 200, `{"code":0}`)
	if err != nil || r.field("timestamp") != "1700000000" || r.field("sign") != "8oT2n3SMKFfEnDoiwer8BUM/SjKLwe9SqoEIHlhDTKo=" {
		t.Errorf("feishu: %s, %v", r.body, err)
	}
	key := []byte("twenty-four bytes of key")
	r, _, err = post(t, Channel{Type: "webhook", Secret: "whsec_" + base64.StdEncoding.EncodeToString(key)}, m, 204, "")
	h := hmac.New(sha256.New, key)
	fmt.Fprintf(h, "%s.1700000000.%s", m.ID, r.body)
	if err != nil || r.Header.Get("webhook-id") != m.ID || r.Header.Get("webhook-signature") != "v1,"+base64.StdEncoding.EncodeToString(h.Sum(nil)) {
		t.Errorf("webhook: %v, %v", r.Header, err)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		service     string
		status      int
		reply, want string
		wait        time.Duration
	}{
		{"dingtalk", 200, `{"errcode":310000,"errmsg":"sign not match"}`, "310000: sign not match", 0},
		{"dingtalk", 200, `{"errcode":410100,"errmsg":"send too fast"}`, "410100", 10 * time.Minute},
		{"wecom", 200, `{"errcode":93000,"errmsg":"invalid webhook url s3cret-token"}`, "93000", 0},
		{"wecom", 200, `{"errcode":45009,"errmsg":"api freq out of limit"}`, "45009", time.Minute},
		{"wecom", 200, `<html>Sign in</html>`, "no result code", 0},
		{"feishu", 200, `{"code":19021,"msg":"sign match fail"}`, "19021: sign match fail", 0},
		{"feishu", 200, `{"code":11232,"msg":"frequency limited"}`, "11232", time.Minute},
		{"feishu", 200, `{}`, "no result code", 0},
		{"slack", 404, "channel_not_found", "HTTP 404 channel_not_found", 0},
		{"slack", 200, "<html>", "not Slack's", 0},
		{"webhook", 307, "", "HTTP 307", 0},
		{"webhook", 404, "Cannot POST /hook/s3cret-path?key=s3cret-token", "HTTP 404", 0},
	} {
		_, wait, err := post(t, Channel{Type: c.service}, failures(1, "j", ""), c.status, c.reply)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "s3cret") || wait != c.wait {
			t.Errorf("%s, %s: got %v and %v", c.service, c.reply, err, wait)
		}
	}
}

func TestTestNamesTheChannelThatFails(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			panic(http.ErrAbortHandler)
		}
	}))
	defer server.Close()
	err := Test(t.Context(), Config{Channels: []Channel{{Type: "webhook", URL: server.URL}, {Type: "slack", URL: server.URL + "/s3cret"}}})
	if err == nil || !strings.HasPrefix(err.Error(), `channel "slack": `) || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v", err)
	}
	if Test(t.Context(), Config{}) == nil {
		t.Error("a test of no channels passed")
	}
}
