package web_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/testenv"
	"github.com/belfry/belfry/postgres"
	"github.com/belfry/belfry/web"
)

func TestJobLife(t *testing.T) {
	w := newSite(t)
	w.want(404, "GET jobs/a", "").has(t, `"code":"not_found"`)
	w.want(200, "PUT jobs/a", `{"task":"quick","schedule":"0 0 1 1 *","args":{"text":"hi"},"timeout":"90s"}`).
		has(t, `"id":"a"`, `"state":"scheduled"`, `-01-01T00:00:00Z"`, `"timeout":"1m30s"`)
	w.want(200, "PATCH jobs/a", `{"description":"d","timeout":null}`).has(t, `"description":"d"`, `"args":{"text":"hi"}`).lacks(t, "timeout")
	w.want(200, "POST jobs/a/pause", "").has(t, `"state":"paused"`).lacks(t, `"next"`)
	w.want(200, "POST jobs/a/resume", "").has(t, `"state":"scheduled"`)
	w.want(200, "POST jobs/a/run", "")
	run := w.await("a", "succeeded")
	w.want(200, "GET jobs/a/runs/"+run.Key+"?attempt=1", "").has(t, "said hi", `"node":"one"`, `"shard":0`, `"due":`, `"started":`)
	w.want(404, "GET jobs/a/runs/"+run.Key+"?attempt=2", "")
	w.want(400, "POST jobs/a/reset", "").has(t, "only declared jobs")
	w.want(200, "GET audit?job=a", "").has(t, `"actor":"admin"`, `"verb":"pause"`, `"verb":"update"`)
	w.want(200, "DELETE jobs/a", "").has(t, `{"outcome":"removed"}`)
	w.want(404, "DELETE jobs/a", "")
	w.want(404, "PATCH jobs/a", "{}")
	w.want(200, "PUT jobs/b", `{"task":"nobody's","schedule":"@daily"}`).has(t, `"problem":"`)
}

func TestEditedCronFires(t *testing.T) {
	w := newSite(t)
	w.want(200, "PUT jobs/a", yearly)
	w.want(200, "PATCH jobs/a", `{"schedule":"* * * * * *"}`)
	w.await("a", "succeeded")
}

func TestOneOffThatHasStarted(t *testing.T) {
	w := newSite(t)
	const job = `{"task":"slow","schedule":"@at 2020-01-01T00:00:00Z"}`
	w.want(200, "PUT jobs/a", job)
	w.await("a", "running")
	w.want(409, "PATCH jobs/a", `{"description":"late"}`).has(t, `"code":"started"`)
	w.want(409, "PUT jobs/a", job).has(t, `"code":"done"`)
	w.want(409, "POST /schedule/cancel/a", "")
	w.want(200, "DELETE jobs/a", "").has(t, `{"outcome":"interrupted"}`)

	w.want(200, "PUT jobs/b", job)
	w.await("b", "running")
	w.want(200, "POST jobs/b/stop", "")
	w.await("b", "interrupted")
}

func TestDeclaredJob(t *testing.T) {
	s := newScheduler(nil)
	testenv.Require(t, s.Declare(quick.Job("d", "@yearly", note{"a & b"})))
	w := serve(t, s, web.Options{Token: adminToken})
	w.want(409, "PUT jobs/d", yearly).has(t, `"code":"declared"`)
	w.want(409, "DELETE jobs/d", "")
	edited := w.want(200, "PATCH jobs/d", `{"schedule":"@monthly"}`).has(t, `"edited":["schedule"]`)
	w.want(200, "PUT jobs/d", edited.body, "If-Match", edited.header.Get("ETag")).has(t, `"edited":["schedule"]`)
	w.want(200, "POST jobs/d/reset", "").has(t, "@yearly").lacks(t, "edited")
}

func TestWhatIsGotCanBePut(t *testing.T) {
	w := newSite(t)
	for _, schedule := range []string{"@daily", "@in 1h", "@every 1h", "CRON_TZ=Asia/Shanghai 0 9 * * *"} {
		const args = `{"text":"a > b && 中"}`
		w.want(200, "PUT jobs/a", `{"task":"quick","schedule":"`+schedule+`","args":`+args+`,"start":"2100-01-01 09:00","run_on":"elsewhere"}`)
		got := w.want(200, "GET jobs/a", "").has(t, `"problem"`)
		if put := w.want(200, "PUT jobs/a", got.body); put.body != got.body {
			t.Errorf("got\n%s and then\n%s", got.body, put.body)
		}
		w.want(200, "POST jobs", w.want(200, "GET jobs", "").body)
		if stored := must(w.s.Get(t.Context(), "a")).Args; string(stored) != args {
			t.Errorf("the arguments have become %s", stored)
		}
	}
}

func TestAnyTextIsAnID(t *testing.T) {
	w := newSite(t)
	for _, id := range []string{"a/b", "/", "//", "a/pause", "a b", "100%", "%2F", ".", "..", "../x", "a.json", "订单/42", "a+b?c#d", "<b>", "a\nb"} {
		path := "jobs/" + url.PathEscape(id)
		w.want(200, "PUT "+path, yearly)
		if job := decode[belfry.JobInfo](w.want(200, "POST "+path+"/pause", "")); job.ID != id || !must(w.s.Get(t.Context(), id)).Paused {
			t.Errorf("%q came back as %q", id, job.ID)
		}
		w.want(200, "DELETE "+path, "")
	}
	w.want(404, "PUT jobs/a/b", yearly).has(t, "%2F")
	w.want(400, "PUT jobs/"+strings.Repeat("x", 256), yearly).has(t, `"field":"id"`)
	w.want(400, "PUT jobs/%FF", yearly).has(t, `"field":"id"`)

	// Some clients escape the slash and nothing else.
	req, rec := httptest.NewRequest("PUT", "/api/v1/jobs/订单%2F7", strings.NewReader(yearly)), httptest.NewRecorder()
	req.Header.Set("Authorization", "bearer "+adminToken)
	must(web.Handler(w.s, web.Options{Token: adminToken})).ServeHTTP(rec, req)
	answer{body: rec.Body.String()}.has(t, `"id":"订单/7"`)
}

func TestBodyAsPeopleSendIt(t *testing.T) {
	w := newSite(t)
	w.want(200, "PUT jobs/a", yearly, "Content-Type", "application/x-www-form-urlencoded")
	w.want(200, "PUT jobs/a", "\ufeff\r\n"+yearly+"\r\n", "Content-Type", "text/plain")
	w.want(200, "PATCH jobs/a", `{"paused":true}`, "Content-Type", "application/merge-patch+json")
}

func TestBadInputChangesNothing(t *testing.T) {
	w := newSite(t)
	before := w.want(200, "PUT jobs/a", yearly).body
	for _, c := range []struct{ line, body, want string }{
		{"PATCH jobs/a", `{"schedule":"0 25 * * *"}`, `"field":"schedule"`},
		{"PATCH jobs/a", `{"schedule":null}`, `"field":"schedule"`},
		{"PATCH jobs/a", `{"scedule":"@daily"}`, `did you mean \"schedule\"`},
		{"PATCH jobs/a", `{"state":"paused"}`, `"field":"state"`},
		{"PATCH jobs/a", `{"timeout":5}`, `"field":"timeout"`},
		{"PATCH jobs/a", `{"args":{"text":5}}`, `"field":"args"`},
		{"PATCH jobs/a", `{"id":"b"}`, `"field":"id"`},
		{"PATCH jobs/a", `null`, "JSON object"},
		{"PATCH jobs/a", ``, "JSON object"},
		{"PATCH jobs/a", "{\n\"paused\":true,}", "line 2"},
		{"PATCH jobs/a", `{"paused":true} x`, "not JSON"},
		{"PATCH jobs/a", "{\"description\":\"\xd6\xd0\"}", "UTF-8"},
		{"PATCH jobs/a", `{"args":` + strings.Repeat("[", 20_000), "not JSON"},
		{"PUT jobs/a", `{"id":"b","task":"quick","schedule":"@daily"}`, `"field":"id"`},
		{"PUT jobs/a", `{"schedule":"@daily"}`, `"field":"task"`},
		{"PUT jobs/a", `{"task":"quick","schedule":"@daily","next":7}`, `"field":"next"`},
		{"PUT jobs/a", `{"task":"quick","schedule":"@daily","state":"idle","zoen":"UTC"}`, `"field":"zoen"`},
		{"PUT jobs/a", `{"task":"quick","schedule":"@daily","calendar":"none"}`, `"field":"calendar"`},
		{"POST jobs", `{"jobs":[{"id":"b","task":"quick","schedule":"@daily"},{"id":"a","task":"quick","schedule":"x"}]}`, `"job":"a"`},
		{"POST jobs", `{"jobs":[{"id":"b","task":"quick","schedule":"@daily"},{"task":"quick"}]}`, `jobs[1]: id`},
		{"POST jobs", `{"jobs":[7]}`, `jobs[0]`},
		{"POST jobs", `{"jobs":[],"more":1}`, `"field":"more"`},
		{"POST jobs", `{"jobs":{}}`, `"field":"jobs"`},
		{"POST jobs", `{}`, `"field":"jobs"`},
		{"POST jobs", yearly, `"field":"task"`},
		{"GET jobs?tsak=quick", "", `did you mean \"task\"`},
		{"GET jobs?only=odd", "", `"field":"only"`},
		{"GET jobs?limit=0", "", `"field":"limit"`},
		{"GET jobs?cursor=!", "", `"field":"cursor"`},
		{"GET jobs?cursor=AA", "", `"field":"cursor"`},
		{"GET jobs?search=100%", "", `escaped`},
		{"GET runs?cursor=eHg", "", `"field":"cursor"`},
		{"GET runs?state=odd", "", `"field":"state"`},
		{"GET runs?trouble=odd", "", `"field":"trouble"`},
		{"GET audit?cursor=eHg", "", `"field":"cursor"`},
		{"GET audit?job=%00", "", `"field":"job"`},
	} {
		w.want(400, c.line, c.body).has(t, c.want)
	}
	w.want(200, "GET jobs", "").has(t, `{"jobs":[`+strings.TrimSpace(before)+`],"cursor":""}`)
	if allow := w.want(405, "POST jobs/a", "").header.Get("Allow"); allow != "DELETE, GET, PATCH, PUT" {
		t.Errorf("Allow is %q", allow)
	}
}

func TestConditions(t *testing.T) {
	w := newSite(t)
	w.want(412, "PUT jobs/a", yearly, "If-Match", "*")
	old := w.want(201, "PUT jobs/a", yearly, "If-None-Match", "*").header.Get("ETag")
	w.want(412, "PUT jobs/a", yearly, "If-None-Match", "*").has(t, `"code":"exists"`)
	w.want(412, "POST jobs", batchOf("a", "b"), "If-None-Match", "*")
	w.want(404, "GET jobs/b", "")
	w.want(400, "PUT jobs/a", yearly, "If-None-Match", old)
	tag := w.want(200, "PATCH jobs/a", `{"attempts":2}`, "If-Match", `"other", W/`+old).header.Get("ETag")
	for _, method := range []string{"PUT", "PATCH"} {
		w.want(412, method+" jobs/a", yearly, "If-Match", old).has(t, `"code":"changed"`)
	}
	// A condition that would not be kept is refused, not passed over.
	for _, line := range []string{"DELETE jobs/a", "POST jobs/a/pause", "POST jobs", "POST /schedule/cancel/a"} {
		w.want(400, line, batchOf("a"), "If-Match", tag).has(t, `"field":"If-Match"`)
	}
	w.want(400, "PATCH jobs/a", `{"attempts":3}`, "If-None-Match", "*").has(t, `"field":"If-None-Match"`)
	w.want(400, "PUT jobs/a", yearly, "If-Match", tag, "If-None-Match", "*")
	w.want(200, "GET jobs/a", "", "If-None-Match", old).has(t, `"attempts":2`).lacks(t, "paused")

	var (
		editors sync.WaitGroup
		won     atomic.Int32
	)
	for i := range 8 {
		editors.Go(func() {
			if w.do("PATCH jobs/a", fmt.Sprintf(`{"description":"by %d"}`, i), "If-Match", tag).status == 200 {
				won.Add(1)
			}
		})
	}
	if editors.Wait(); won.Load() != 1 {
		t.Errorf("%d edits of one revision went through", won.Load())
	}
}

func batchOf(ids ...string) string {
	jobs := make([]string, len(ids))
	for i, id := range ids {
		jobs[i] = fmt.Sprintf(`{"id":%q,"task":"quick","schedule":"0 0 1 1 *"}`, id)
	}
	return `{"jobs":[` + strings.Join(jobs, ",") + `]}`
}

func numbered(n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprintf("号 &/%06d", i))
	}
	return ids
}

// walk follows the cursors of a listing, and returns the sizes of its pages and one field of each item.
func walk(w *site, path, key, field string) (sizes []int, values []string) {
	for cursor := ""; ; {
		page := decode[map[string]any](w.want(200, "GET "+path+"&cursor="+cursor, ""))
		items := page[key].([]any)
		sizes = append(sizes, len(items))
		for _, item := range items {
			values = append(values, item.(map[string]any)[field].(string))
		}
		if cursor = page["cursor"].(string); cursor == "" {
			return sizes, values
		}
	}
}

func TestPaging(t *testing.T) {
	w := newSite(t)
	w.want(200, "GET jobs", "").has(t, `{"jobs":[],"cursor":""}`)
	ids := numbered(250)
	w.want(200, "POST jobs", batchOf(ids...)).has(t, `{"count":250}`)
	if sizes, got := walk(w, "jobs?", "jobs", "id"); !slices.Equal(got, ids) || !slices.Equal(sizes, []int{100, 100, 50}) {
		t.Errorf("pages of %v gave %q", sizes, got)
	}
	if sizes, got := walk(w, "jobs?search=00024&task=quick&limit=11", "jobs", "id"); len(got) != 11 || len(sizes) != 1 {
		t.Errorf("pages of %v gave %q", sizes, got)
	}
	if _, got := walk(w, "audit?limit=77", "changes", "job"); !slices.Equal(slices.Sorted(slices.Values(got)), ids) {
		t.Errorf("the audit trail has %q", got)
	}
	for _, id := range ids[:7] {
		w.want(200, "POST jobs/"+url.PathEscape(id)+"/run", "")
		w.await(url.QueryEscape(id), "succeeded")
	}
	if _, got := walk(w, "runs?limit=3", "runs", "job"); !slices.Equal(slices.Sorted(slices.Values(got)), ids[:7]) {
		t.Errorf("the runs are of %q", got)
	}
}

func TestLargeJobsMakeShortPages(t *testing.T) {
	w := newSite(t)
	for _, id := range numbered(10) {
		testenv.Require(t, w.s.Put(t.Context(), quick.Job(id, belfry.Manual, note{strings.Repeat("x", 1_000_000)})))
	}
	if sizes, _ := walk(w, "jobs?", "jobs", "id"); !slices.Equal(sizes, []int{9, 1}) {
		t.Errorf("the pages hold %v", sizes)
	}
}

type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) { e.read += len(p); return len(p), nil }

func TestSizeLimits(t *testing.T) {
	w := newSite(t)
	h := must(web.Handler(w.s, web.Options{Token: adminToken}))
	for _, c := range []struct {
		method, path     string
		length, mostRead int
	}{
		{"PUT", "/api/v1/jobs/a", 4<<20 + 1, 0},
		{"PUT", "/api/v1/jobs/a", -1, 4<<20 + 1},
		{"POST", "/api/v1/jobs", 32<<20 + 1, 0},
		{"POST", "/api/v1/jobs", -1, 32<<20 + 1},
	} {
		var body endless
		req, rec := httptest.NewRequest(c.method, c.path, io.NopCloser(&body)), httptest.NewRecorder()
		req.ContentLength = int64(c.length)
		req.Header.Set("Authorization", "Bearer "+adminToken)
		if h.ServeHTTP(rec, req); rec.Code != 413 || body.read > c.mostRead {
			t.Errorf("%+v: got %d after reading %d bytes", c, rec.Code, body.read)
		}
	}
	w.want(413, "POST jobs", `{"jobs":[`+strings.Repeat(`{"id":"a"},`, 100_000)+`{}]}`).has(t, "100000 jobs")
	w.want(400, "PUT jobs/a", `{"task":"x","schedule":"@now","args":"`+strings.Repeat("x", 1<<20)+`"}`).has(t, `"field":"args"`)
}

func TestAllowSeesEveryPutAndEdit(t *testing.T) {
	w := serve(t, newScheduler(nil), web.Options{Token: adminToken, Allow: func(j belfry.Job) error {
		if j.Task == "exec" || j.Schedule == "@hourly" {
			return errors.New("not from the network")
		}
		return nil
	}})
	before := w.want(200, "PUT jobs/a", yearly).body
	const exec = `{"id":"a","task":"exec","schedule":"@now"}`
	w.want(403, "PUT jobs/a", exec).has(t, "not from the network")
	w.want(403, "PUT jobs/a", exec, "If-Match", "*")
	w.want(403, "PATCH jobs/a", `{"task":"exec"}`)
	w.want(403, "POST jobs", `{"jobs":[{"id":"b","task":"quick","schedule":"@daily"},`+exec+`]}`)
	w.want(403, "POST /schedule/update/a", "cron=@hourly")
	w.want(200, "GET jobs", "").has(t, `[`+strings.TrimSpace(before)+`]`)
}

func TestStoreOutage(t *testing.T) {
	proxy := testenv.NewProxy(t, testenv.Postgres(t))
	store := must(postgres.Open(t.Context(), proxy.URL()))
	t.Cleanup(func() { store.Close() })
	w := serve(t, newScheduler(store), web.Options{Token: adminToken})
	w.want(200, "PUT jobs/a", yearly)

	proxy.Refuse(true)
	proxy.Cut()
	for _, line := range []string{"GET jobs", "GET jobs/a", "PUT jobs/b", "GET runs", "GET nodes", "GET tokens"} {
		w.want(503, line, yearly).lacks(t, "127.0.0.1", "postgres", "connect")
	}
	testenv.Eventually(t, "the node to be unready", func() bool { return w.do("GET /readyz", "").status == 503 })
	w.as("").want(503, "GET /readyz", "").lacks(t, "127.0.0.1", "postgres", "connect")
	w.as("").want(200, "GET /healthz", "")

	proxy.Refuse(false)
	testenv.Eventually(t, "the API to recover", func() bool { return w.do("GET jobs/a", "").status == 200 })
}

func BenchmarkBatch(b *testing.B) {
	h := must(web.Handler(newScheduler(nil), web.Options{Token: adminToken}))
	var jobs []string
	for i := range 1000 {
		jobs = append(jobs, fmt.Sprintf(`{"id":"sms-%d","task":"quick","schedule":"@in 1h","args":{"text":"hello"}}`, i))
	}
	body := `{"jobs":[` + strings.Join(jobs, ",") + `]}`
	for b.Loop() {
		req, rec := httptest.NewRequestWithContext(context.Background(), http.MethodPost, "/api/v1/jobs", strings.NewReader(body)), httptest.NewRecorder()
		req.Header.Set("Authorization", "Bearer "+adminToken)
		if h.ServeHTTP(rec, req); rec.Code != 200 {
			b.Fatal(rec.Body)
		}
	}
}
