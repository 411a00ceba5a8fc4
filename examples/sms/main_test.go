package main

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry/belfry/examples/internal/aliyun"
	"github.com/belfry/belfry/examples/internal/demotest"
	"github.com/belfry/belfry/internal/testenv"
)

func TestMain(m *testing.M) { demotest.Main(m, main) }

// service is a database and a fake Aliyun, which servers share.
type service struct {
	t     *testing.T
	db    string
	poll  bool
	url   string
	mu    sync.Mutex
	calls map[string][]aliyun.Message // by id
}

// bothWays runs a test with timers and with the poll.
func bothWays(t *testing.T, test func(*testing.T, *service)) {
	t.Parallel()
	for _, way := range []string{"timers", "poll"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			test(t, &service{t: t, db: filepath.Join(t.TempDir(), "sms.db"), poll: way == "poll", calls: map[string][]aliyun.Message{}})
		})
	}
}

func accept(aliyun.Message) string { return "OK" }

// fake starts an Aliyun that notes each call, and then gives answer's code.
func (s *service) fake(answer aliyun.Fake) *service {
	server := httptest.NewServer(aliyun.Fake(func(m aliyun.Message) string {
		s.mu.Lock()
		s.calls[m.ID] = append(s.calls[m.ID], m)
		s.mu.Unlock()
		return answer(m)
	}))
	s.t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *service) start() server {
	return server{demotest.Start(s.t, nil, "-db", s.db, "-api", s.url, fmt.Sprint("-poll=", s.poll)), s.t}
}

func (s *service) callsFor(id string) []aliyun.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[id]
}

// expect checks the texts that reached Aliyun for a message.
func (s *service) expect(id string, want ...string) {
	s.t.Helper()
	var got []string
	for _, m := range s.callsFor(id) {
		got = append(got, m.Text)
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("Aliyun got %q for message %s, want %q", got, id, want)
	}
}

type server struct {
	*demotest.Process
	t *testing.T
}

const soon = 300 * time.Millisecond

func (p server) put(status int, id, text string, in time.Duration) {
	p.t.Helper()
	at := time.Now().Add(in).Format(time.RFC3339Nano)
	p.Call(status, "PUT /messages/"+id, fmt.Sprintf(`{"text": %q, "to": ["13800000001", "13800000002"], "at": %q}`, text, at))
}

// burst puts n messages, which all start once sending is turned on.
func (p server) burst(n int) {
	p.Call(http.StatusOK, "PUT /sending/off", "")
	for i := range n {
		p.put(http.StatusOK, fmt.Sprint(i), "hi", soon)
	}
}

func (p server) states() map[string]string {
	var list []struct{ ID, State, Error string }
	p.Get("/messages", &list)
	states := map[string]string{}
	for _, m := range list {
		states[m.ID] = m.State
		if (m.State == "unknown" || m.State == "failed") && m.Error == "" {
			p.t.Errorf("message %s is %s, and does not say why", m.ID, m.State)
		}
	}
	return states
}

func (p server) await(state string, ids ...string) {
	p.t.Helper()
	for _, id := range ids {
		testenv.Eventually(p.t, "message "+id+" to be "+state, func() bool { return p.states()[id] == state })
	}
}

// settled waits until no message is unsent or sending.
func (p server) settled() (states map[string]string) {
	p.t.Helper()
	testenv.Eventually(p.t, "all messages to be settled", func() bool {
		states = p.states()
		for _, state := range states {
			if state == "unsent" || state == "sending" {
				return false
			}
		}
		return true
	})
	return states
}

func TestSendEditCancel(t *testing.T) {
	bothWays(t, func(t *testing.T, s *service) {
		p := s.fake(accept).start()
		p.Call(http.StatusOK, "PUT /messages/now", `{"text": "你好", "to": ["13800000001", "13800000002"]}`)
		p.await("sent", "now")
		if to := s.callsFor("now")[0].To; len(to) != 2 {
			t.Errorf("sent to %v, want two numbers", to)
		}
		p.put(http.StatusConflict, "now", "again", 0)
		p.Call(http.StatusConflict, "DELETE /messages/now", "")
		p.Call(http.StatusBadRequest, "PUT /messages/typo", `{"text": "hi", "to": ["13800000001"], "when": "2100-01-01T00:00:00Z"}`)
		for _, number := range []string{"", "+86 138 0000 0001", "13800000001,13800000002"} {
			p.Call(http.StatusBadRequest, "PUT /messages/typo", fmt.Sprintf(`{"text": "hi", "to": [%q]}`, number))
		}
		p.Call(http.StatusBadRequest, "PUT /messages/"+strings.Repeat("x", 300), `{"text": "hi", "to": ["13800000001"]}`)

		p.Call(http.StatusOK, "PUT /sending/off", "") // so that the edits are in time on the slowest machine
		p.put(http.StatusOK, "postponed", "old", soon)
		p.put(http.StatusOK, "postponed", "new", time.Hour)
		p.put(http.StatusOK, "cancelled", "old", soon)
		p.Call(http.StatusOK, "DELETE /messages/cancelled", "")
		p.put(http.StatusOK, "sooner", "old", time.Hour)
		p.Call(http.StatusOK, "PUT /sending/on", "")
		earliest := time.Now().Add(time.Second)
		p.put(http.StatusOK, "sooner", "new", time.Second)
		if p.await("sent", "sooner"); time.Now().Before(earliest) {
			t.Error("a message was sent early")
		}

		if got, want := fmt.Sprint(p.states()), "map[cancelled:cancelled now:sent postponed:unsent sooner:sent]"; got != want {
			t.Errorf("the list is %s, want %s", got, want)
		}
		p.Stop()
		s.expect("now", "你好")
		s.expect("sooner", "new")
		s.expect("postponed")
		s.expect("cancelled")
	})
}

func TestTimersAndTheSwitchOutliveARestart(t *testing.T) {
	bothWays(t, func(t *testing.T, s *service) {
		p := s.fake(accept).start()
		p.burst(1)
		p.Kill()

		s.poll = !s.poll // nor does a change of way strand a message
		p = s.start()
		time.Sleep(2*time.Second + soon) // one poll's worth
		s.expect("0")
		p.Call(http.StatusOK, "PUT /sending/on", "")
		p.await("sent", "0")
		s.expect("0", "hi")
	})
}

func TestKillMidBurst(t *testing.T) {
	bothWays(t, func(t *testing.T, s *service) {
		const total, answered = 60, 20
		var calls atomic.Int64
		killed := make(chan struct{})
		p := s.fake(func(aliyun.Message) string {
			if calls.Add(1) > answered {
				select {
				case <-killed:
				case <-t.Context().Done():
				}
			}
			return "OK"
		}).start()
		p.burst(total)
		p.Call(http.StatusOK, "PUT /sending/on", "")
		testenv.Eventually(t, "a call in flight", func() bool { return calls.Load() > answered })
		p.Kill()
		close(killed)

		count := map[string]int{}
		for id, state := range s.start().settled() {
			count[state]++
			if n := len(s.callsFor(id)); n > 1 || n == 0 && state != "unknown" {
				t.Errorf("message %s is %s after %d calls", id, state, n)
			}
		}
		if n := count["unknown"]; n < 1 || n > callsAtOnce || count["sent"] != total-n {
			t.Errorf("%v, want the 1 to %d in flight unknown and the rest of %d sent", count, callsAtOnce, total)
		}
	})
}

func TestTwoServersSendOnce(t *testing.T) {
	bothWays(t, func(t *testing.T, s *service) {
		a, b := s.fake(accept).start(), s.start()
		a.burst(40)
		b.Call(http.StatusOK, "PUT /sending/on", "")
		b.settled()
		a.Stop()
		for i := range 40 {
			b.await("sent", fmt.Sprint(i))
			s.expect(fmt.Sprint(i), "hi")
		}
	})
}

func TestBadMessagesBlockNoOther(t *testing.T) {
	bothWays(t, func(t *testing.T, s *service) {
		p := s.fake(func(m aliyun.Message) string {
			switch {
			case m.ID == "0":
				return "isv.OUT_OF_SERVICE"
			case m.ID == "1" && len(s.callsFor("1")) == 1:
				return "isv.BUSINESS_LIMIT_CONTROL"
			case m.ID == "2":
				panic(http.ErrAbortHandler) // the reply is lost
			}
			return "OK"
		}).start()
		p.burst(5)

		// The API refuses a message without recipients, but SQL can make one.
		p.Call(http.StatusBadRequest, "PUT /messages/3", `{"text": "hi", "to": []}`)
		db, err := sql.Open("sqlite", s.db+"?_pragma=busy_timeout(60000)")
		demotest.Must(t, err)
		defer db.Close()
		_, err = db.Exec(`UPDATE messages SET recipients = '' WHERE id = '3'`)
		demotest.Must(t, err)

		p.Call(http.StatusOK, "PUT /sending/on", "")
		if got, want := fmt.Sprint(p.settled()), "map[0:failed 1:sent 2:unknown 3:failed 4:sent]"; got != want {
			t.Errorf("the list is %s, want %s", got, want)
		}
		s.expect("0", "hi")
		s.expect("1", "hi", "hi")
		s.expect("2", "hi")
		s.expect("3")
		s.expect("4", "hi")
	})
}

func TestAnEditDuringSendingIsRefused(t *testing.T) {
	bothWays(t, func(t *testing.T, s *service) {
		hold, release := context.WithCancel(t.Context())
		defer release()
		p := s.fake(func(aliyun.Message) string { <-hold.Done(); return "OK" }).start()
		p.put(http.StatusOK, "1", "old", soon)
		p.await("sending", "1")
		p.put(http.StatusConflict, "1", "new", 0)
		p.Call(http.StatusConflict, "DELETE /messages/1", "")
		release()
		p.await("sent", "1")
		p.Stop()
		s.expect("1", "old")
	})
}

func TestWithNothingConfigured(t *testing.T) {
	t.Parallel()
	p := server{demotest.Start(t, nil), t}
	p.Await("using a fake Aliyun")
	p.put(http.StatusOK, "1", "hello", 0)
	p.Await(`fake Aliyun: "hello" to ["13800000001" "13800000002"]`)
}
