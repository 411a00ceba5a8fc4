package main

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/examples/internal/demotest"
	"github.com/belfry/belfry/examples/internal/wechat"
	"github.com/belfry/belfry/internal/testenv"
)

const refreshNow = "POST /api/v1/jobs/wechat/run"

func TestMain(m *testing.M) { demotest.Main(m, main) }

// cluster is what nodes share: a database, a real Redis and a fake WeChat.
type cluster struct {
	*wechat.Fake
	t      *testing.T
	server *httptest.Server
	redis  *redis.Client
	db     string
	secret string
}

func newCluster(t *testing.T, expiresIn int) *cluster {
	t.Parallel()
	c := &cluster{Fake: &wechat.Fake{ExpiresIn: expiresIn}, t: t, db: filepath.Join(t.TempDir(), "wechat.db"), secret: wechat.FakeSecret}
	c.server = httptest.NewServer(c)
	c.redis = redis.NewClient(&redis.Options{Addr: testenv.Own(t, testenv.StartRedis, testenv.Options{}).Addr})
	t.Cleanup(func() { c.server.Close(); c.redis.Close() })
	return c
}

func (c *cluster) start(node string, args ...string) *demotest.Process {
	return demotest.Start(c.t, []string{"WECHAT_APPID=" + wechat.FakeAppID, "WECHAT_SECRET=" + c.secret},
		append(args, "-node", node, "-db", c.db, "-api", c.server.URL, "-redis", c.redis.Options().Addr)...)
}

// expect checks that n tokens were issued, and that Redis has the last, with its ticket.
func (c *cluster) expect(n int) {
	c.t.Helper()
	issued := c.Issued()
	if len(issued) != n {
		c.t.Fatalf("%d tokens were fetched, want %d", len(issued), n)
	}
	for key, want := range map[string]string{"wechat:wx-demo:access_token": issued[n-1].Token, "wechat:wx-demo:jsapi_ticket": "ticket-for-" + issued[n-1].Token} {
		got, ttl := c.redis.Get(c.t.Context(), key).Val(), c.redis.TTL(c.t.Context(), key).Val()
		if life := time.Duration(c.ExpiresIn) * time.Second; got != want || ttl > life || ttl < life-5*time.Minute {
			c.t.Errorf("%s is %q for %v, want %q for %v", key, got, ttl, want, life)
		}
	}
}

func TestOneOfThreeNodesFetches(t *testing.T) {
	c := newCluster(t, 3000)
	nodes := map[string]*demotest.Process{"a": c.start("a"), "b": c.start("b"), "c": c.start("c")}
	first := nodes["c"].AwaitRuns("wechat", belfry.RunSucceeded, 1)[0]
	c.expect(1)

	testenv.Eventually(t, "the next time", func() bool { return !nodes["c"].Job("wechat").Next.IsZero() })
	if wait := nodes["c"].Job("wechat").Next.Sub(first.Ended); wait.Round(5*time.Minute) != 1500*time.Second {
		t.Errorf("the next refresh is after %v, want half of 3,000 s", wait)
	}

	// On demand, and without the node that fetched.
	nodes[first.Node].Kill()
	delete(nodes, first.Node)
	fetches := 1
	for _, node := range nodes {
		node.Call(http.StatusOK, refreshNow, "")
		fetches++
		node.AwaitRuns("wechat", belfry.RunSucceeded, fetches)
		c.expect(fetches)
	}
}

func TestNodesFollowAShortLifeAndNeverFetchTogether(t *testing.T) {
	c := newCluster(t, 2)
	c.start("a")
	c.start("b")
	c.start("c").AwaitRuns("wechat", belfry.RunSucceeded, 4)
	issued := c.Issued()
	for i := 1; i < len(issued); i++ {
		if gap := issued[i].Time.Sub(issued[i-1].Time); gap < 700*time.Millisecond {
			t.Errorf("token %d came %v after the one before", i, gap)
		}
	}
}

func TestErrorsUnderHTTP200AreRetried(t *testing.T) {
	c := newCluster(t, 7200)
	c.Fail(-1, 0, 40001) // the token call is busy; then the ticket call finds the token superseded
	p := c.start("a")
	if run := p.AwaitRuns("wechat", belfry.RunSucceeded, 1)[0]; run.Attempt != 3 {
		t.Errorf("attempt %d succeeded, want 3", run.Attempt)
	}
	c.expect(2)
}

func TestCodeAndOperatorsBothKeepTheirEdits(t *testing.T) {
	c := newCluster(t, 7200)
	c.start("a", "-schedule", "0 0 * * * ?").Stop()
	a := c.start("a", "-schedule", "0 0/30 * * * ?")
	if got := a.Job("wechat").Schedule; got != "0 0/30 * * * ?" {
		t.Errorf("after a change in the program, the schedule is %q", got)
	}

	a.Call(http.StatusOK, "PATCH /api/v1/jobs/wechat", `{"schedule": "0 0/20 * * * ?"}`)
	b := c.start("b", "-schedule", "0 0/30 * * * ?")
	b.Call(http.StatusOK, refreshNow, "")
	b.AwaitRuns("wechat", belfry.RunSucceeded, 1)
	if got := b.Job("wechat").Schedule; got != "0 0/20 * * * ?" {
		t.Errorf("after another node started, the operator's schedule is %q", got)
	}
}

func TestTheJobCanBeExcluded(t *testing.T) {
	newCluster(t, 7200).start("a", "-schedule", "-").Call(http.StatusNotFound, refreshNow, "")
}

func TestTheSecretIsInNoError(t *testing.T) {
	c := newCluster(t, 7200)
	c.secret = "a-mistyped-secret"
	p := c.start("a")
	if run := p.AwaitRuns("wechat", belfry.RunFailed, 1)[0]; !strings.Contains(run.Error, "40125") || !run.Retry.IsZero() {
		t.Errorf("want a final failure with errcode 40125, got %+v", run)
	}

	c.server.Close() // the errors of net/http quote the URL
	p.Call(http.StatusOK, refreshNow, "")
	if run := p.AwaitRuns("wechat", belfry.RunFailed, 2)[0]; !strings.Contains(run.Error, "wechat: /cgi-bin/token: ") {
		t.Errorf("want the failure of the token call, got %q", run.Error)
	}
	if all := p.Output() + p.Call(http.StatusOK, "GET /api/v1/runs", "") + p.Call(http.StatusOK, "GET /api/v1/jobs", ""); strings.Contains(all, c.secret) {
		t.Errorf("the secret shows in:\n%s", all)
	}
}

func TestWithNothingConfigured(t *testing.T) {
	t.Parallel()
	p := demotest.Start(t, nil)
	p.Await("using a fake WeChat")
	p.AwaitRuns("wechat", belfry.RunSucceeded, 1)
	p.Stop()
}
