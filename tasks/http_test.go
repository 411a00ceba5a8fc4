package tasks_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/testenv"
	"github.com/belfry/belfry/tasks"
)

func receiver(t *testing.T, handle http.HandlerFunc) string {
	srv := httptest.NewServer(handle)
	t.Cleanup(srv.Close)
	return srv.URL
}

type request struct {
	*http.Request
	body string
}

func recorder(t *testing.T) (string, chan request) {
	got := make(chan request, 10)
	return receiver(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got <- request{r, string(body)}
	}), got
}

func TestHTTPSendsTheRunsFacts(t *testing.T) {
	address, got := recorder(t)
	due := time.Date(2026, 1, 2, 3, 4, 5, 600_000_000, time.UTC)
	args := tasks.HTTPArgs{URL: address + "/p?q=a b中", Body: json.RawMessage(`{"n":1}`), Headers: map[string]string{"x-team": "ops", "host": "app.test"}}
	run := startNode(t, tasks.Policy{}).runOnce(t, tasks.HTTPJob("日\r\nX: 5%", belfry.At(due), args))
	if run.State != belfry.RunSucceeded {
		t.Fatalf("%+v", run)
	}
	r := <-got
	if r.Method != "POST" || r.body != `{"n":1}` || r.URL.Query().Get("q") != "a b中" || r.Host != "app.test" {
		t.Errorf("got %s %s %s %q", r.Method, r.Host, r.URL, r.body)
	}
	for name, want := range map[string]string{
		"Belfry-Job": "%E6%97%A5%0D%0AX: 5%25", "Belfry-Due": "2026-01-02T11:04:05.6+08:00", "Belfry-Attempt": "1", "Belfry-Shard": "0",
		"Belfry-Shards": "1", "Idempotency-Key": run.Key, "Content-Type": "application/json", "X-Team": "ops", "Webhook-Signature": "",
	} {
		if have := r.Header.Get(name); have != want {
			t.Errorf("%s: got %q, want %q", name, have, want)
		}
	}
}

func TestHTTPSignsAndFillsInSecrets(t *testing.T) {
	const key, token = "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", `a&b"c d`
	t.Setenv("BELFRY_SECRET_HOOK", "whsec_"+key)
	t.Setenv("BELFRY_SECRET_T", token)
	address, got := recorder(t)
	job := tasks.HTTPJob("a", belfry.Now, tasks.HTTPArgs{
		URL: address + "?t=${BELFRY_SECRET_T}", Secret: "HOOK", Body: json.RawMessage(`{"t":"${BELFRY_SECRET_T}"}`),
		Headers: map[string]string{"Authorization": "Bearer ${BELFRY_SECRET_T}"},
	})
	if run := startNode(t, written(job)).runOnce(t, job); run.State != belfry.RunSucceeded {
		t.Fatalf("%+v", run)
	}
	r := <-got
	var body struct{ T string }
	if json.Unmarshal([]byte(r.body), &body) != nil || body.T != token || r.URL.Query().Get("t") != token || r.Header.Get("Authorization") != "Bearer "+token {
		t.Errorf("got %s %v %s", r.URL, r.Header, r.body)
	}
	raw, _ := base64.StdEncoding.DecodeString(key)
	mac := hmac.New(sha256.New, raw)
	fmt.Fprintf(mac, "%s.%s.%s", r.Header.Get("Idempotency-Key"), r.Header.Get("Webhook-Timestamp"), r.body)
	if want := "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)); r.Header.Get("Webhook-Signature") != want {
		t.Errorf("got %v, want the signature %s", r.Header, want)
	}
}

func TestHTTPOutcomes(t *testing.T) {
	var followed, dropped atomic.Int32
	address := receiver(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/target", http.StatusFound)
		case "/target":
			followed.Add(1)
		case "/busy":
			w.Header().Set("Retry-After", "3600")
			http.Error(w, "come back\nlater", http.StatusTooManyRequests)
		case "/gone":
			w.WriteHeader(http.StatusGone)
		case "/drop":
			dropped.Add(1)
			panic(http.ErrAbortHandler)
		case "/endless":
			for r.Context().Err() == nil {
				_, _ = io.WriteString(w, strings.Repeat("x", 1<<16))
			}
		case "/stall":
			w.(http.Flusher).Flush()
			fallthrough
		case "/hang":
			<-r.Context().Done()
		}
	})
	n := startNode(t, tasks.Policy{})
	try := func(path string, attempts int, timeout time.Duration) belfry.RunInfo {
		job := tasks.HTTPJob(path, belfry.Now, tasks.HTTPArgs{URL: address + path})
		job.Attempts, job.Timeout = attempts, timeout
		return n.runOnce(t, job)
	}
	if run := try("/moved", 1, 0); !strings.Contains(run.Error, "302 Found; redirects are not followed") || followed.Load() > 0 {
		t.Errorf("redirect: %+v", run)
	}
	if run := try("/busy", 2, 0); run.Retry.Sub(run.Ended).Round(time.Minute) != time.Hour || !strings.Contains(run.Error, "429 Too Many Requests: come back later") {
		t.Errorf("Retry-After: %+v", run)
	}
	if run := try("/gone", 5, 0); run.State != belfry.RunFailed || !run.Retry.IsZero() {
		t.Errorf("410: %+v", run)
	}
	if run := try("/drop", 1, 0); run.State != belfry.RunFailed || dropped.Load() != 1 {
		t.Errorf("one attempt made %d requests: %+v", dropped.Load(), run)
	}
	if run := try("/endless", 1, 0); run.State != belfry.RunSucceeded || len(run.Log) > 5<<10 {
		t.Errorf("endless reply: %s, %d bytes of log", run.State, len(run.Log))
	}
	for _, path := range []string{"/hang", "/stall"} {
		if run := try(path, 1, 200*time.Millisecond); !strings.Contains(run.Error, "timed out after 200ms") {
			t.Errorf("%s: %+v", path, run)
		}
	}
}

func TestHTTPShowsNoSecretQueryOrPassword(t *testing.T) {
	t.Setenv("BELFRY_SECRET_T", "s3cr3t/value")
	echo := receiver(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, r.URL, r.Header, strings.Repeat("s3cr3t/value", 1000))
	})
	broken := receiver(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	for _, address := range []string{echo, broken} {
		job := tasks.HTTPJob("a", belfry.Now, tasks.HTTPArgs{
			URL:     strings.Replace(address, "://", "://me:hunter2@", 1) + "/p?key=literal&t=${BELFRY_SECRET_T}",
			Headers: map[string]string{"X-Key": "${BELFRY_SECRET_T}"},
		})
		n := startNode(t, written(job))
		run := n.runOnce(t, job)
		shown := run.Error + run.Log + n.logged()
		if !strings.Contains(run.Error, "GET "+address+"/p: ") {
			t.Errorf("the error does not name the receiver: %s", run.Error)
		}
		for _, leak := range []string{"s3c", "hunter2", "literal", base64.RawStdEncoding.EncodeToString([]byte("me:hunter2"))} {
			if strings.Contains(shown, leak) {
				t.Errorf("%q is shown in %.600s", leak, shown)
			}
		}
	}
}

func TestPolicy(t *testing.T) {
	const ref = "${BELFRY_SECRET_T}"
	get := func(id, address string, headers map[string]string) belfry.Job {
		return tasks.HTTPJob(id, belfry.Now, tasks.HTTPArgs{URL: address, Headers: headers})
	}
	run := func(id, command, stdin string) belfry.Job {
		return tasks.ExecJob(id, belfry.Now, tasks.ExecArgs{Command: command, Stdin: stdin})
	}
	p := written(get("mine", "http://a.test/?"+ref, nil), run("mine", "true", ref))
	p.SecretHost = func(u *url.URL) bool { return u.Host == "listed.test" }
	for i, c := range []struct {
		job                    belfry.Job
		allowed, withAllowExec bool
	}{
		{get("x", "http://a.test/", nil), true, true},
		{get("mine", "http://a.test/?"+ref, nil), true, true},
		{get("x", "http://a.test/?"+ref, nil), false, false},
		{get("mine", "http://b.test/?"+ref, nil), false, false},
		{get("x", "http://listed.test/"+ref, map[string]string{"A": ref}), true, true},
		{get("x", "http://listed.test"+ref, nil), false, false},
		{get("x", "http://listed.test@a.test/?"+ref, nil), false, false},
		{get("x", "http://listed.test/?"+ref, map[string]string{"host": "a.test"}), false, false},
		{tasks.HTTPJob("x", belfry.Now, tasks.HTTPArgs{URL: "http://a.test", Secret: "T"}), false, false},
		{tasks.HTTPJob("x", belfry.Now, tasks.HTTPArgs{URL: "http://a.test", Body: json.RawMessage(`"\u0024{BELFRY_SECRET_T}"`)}), false, false},
		{run("mine", "true", ref), true, true},
		{belfry.Job{ID: "mine", Task: "exec", Args: json.RawMessage(`{"stdin": "` + ref + `", "command": "true"}`)}, true, true},
		{run("mine", "false", ""), false, true},
		{run("x", "true", ref), false, false},
	} {
		for allowExec, want := range map[bool]bool{false: c.allowed, true: c.withAllowExec} {
			if p.AllowExec = allowExec; (p.Check(c.job) == nil) != want {
				t.Errorf("case %d, AllowExec %v: got %v", i, allowExec, p.Check(c.job))
			}
		}
	}
}

func TestUntrustedJobIsDeclined(t *testing.T) {
	t.Setenv("BELFRY_SECRET_T", "value")
	address, got := recorder(t)
	n := startNode(t, tasks.Policy{})
	n.put(t, tasks.HTTPJob("secret_hosts", belfry.Now, tasks.HTTPArgs{URL: address + "?${BELFRY_SECRET_T}"}))
	n.put(t, tasks.ExecJob("--allow-exec", belfry.Now, tasks.ExecArgs{Command: "true"}))
	for _, id := range []string{"secret_hosts", "--allow-exec"} {
		testenv.Eventually(t, "the problem of "+id, func() bool {
			job, _ := n.Get(t.Context(), id)
			return strings.Contains(job.Problem, id)
		})
	}
	if len(got) > 0 {
		t.Error("the request was sent")
	}
}

func TestValidate(t *testing.T) {
	for want, args := range map[string]interface{ Validate() error }{
		"url: is required":       tasks.HTTPArgs{},
		"url: must start with":   tasks.HTTPArgs{URL: "example.test/hunter2"},
		"url: cannot be read":    tasks.HTTPArgs{URL: "http://me:hunter2@a b/"},
		"link-local":             tasks.HTTPArgs{URL: "http://169.254.0.1/"},
		"method:":                tasks.HTTPArgs{URL: "http://a", Method: "GET /"},
		"line break":             tasks.HTTPArgs{URL: "http://a", Headers: map[string]string{"A": "hunter2\r\nB: c"}},
		"differ only in case":    tasks.HTTPArgs{URL: "http://a", Headers: map[string]string{"A": "1", "a": "2"}},
		"give a name":            tasks.HTTPArgs{URL: "http://a", Secret: "whsec_hunter2"},
		"command: is required":   tasks.ExecArgs{Command: " "},
		"pass it in env":         tasks.ExecArgs{Command: "x", Args: []string{"${BELFRY_SECRET_T}"}},
		"needs a name without =": tasks.ExecArgs{Command: "x", Env: map[string]string{"A=B": "hunter2"}},
	} {
		if err := args.Validate(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
