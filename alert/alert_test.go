package alert

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/engine"
)

func TestTenThousandFailuresAreOneMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, rc := alone(t)
		jobs := make([]belfry.Job, 10_000)
		for i := range jobs {
			jobs[i] = once(fmt.Sprint("sms-", i), "no credit")
			jobs[i].Schedule = belfry.After(time.Duration(1+i/250) * time.Second) // over 40 seconds
		}
		must(t, s.Put(t.Context(), jobs...))
		time.Sleep(20 * time.Minute)
		rc.want(t, "ops", "Belfry: 10000 runs failed · Task work\n• Task work failed 10000 times (such as job sms-")
	})
}

func TestOnlyTheFinalAttemptAlerts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, rc := alone(t)
		job := once("sms", "no credit")
		job.Attempts = 8 // the waits add up to between 95 and 127 seconds
		must(t, s.Put(t.Context(), job, once("fine", "")))
		time.Sleep(90 * time.Second)
		rc.want(t, "ops")
		time.Sleep(5 * time.Minute)
		rc.want(t, "ops", "Task work failed (job sms): no credit")
	})
}

func TestJobFailingEverySecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, rc := alone(t)
		must(t, s.Put(t.Context(), work.Job("a b/c", belfry.Every(time.Second), "down")))
		time.Sleep(20 * time.Second)
		rc.want(t, "ops", "https://belfry.example/ops/job?id=a+b%2Fc")
		time.Sleep(20*time.Minute - 20*time.Second - time.Second/2)
		rc.want(t, "ops", "Job a b/c failed", "Job a b/c failed")
		setArgs(t, s, "a b/c", "")
		time.Sleep(6 * time.Minute)
		rc.want(t, "ops", "failed", "failed", "Job a b/c succeeds again")
		n := 0
		for _, d := range rc.all("ops") {
			n += d.Data.Items[0].Count
		}
		if n != 1200 {
			t.Errorf("%d failures were told, of 1200", n)
		}
	})
}

func TestManyFailingJobsStayQuietAndRecover(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, rc := alone(t)
		put := func(failure string) {
			jobs := make([]belfry.Job, 1200)
			for i := range jobs {
				jobs[i] = work.Job(fmt.Sprint("j", i), belfry.Every(2*time.Minute), failure)
			}
			must(t, s.Put(t.Context(), jobs...))
		}
		put("down")
		time.Sleep(5 * time.Minute)
		rc.want(t, "ops", "1200 runs failed")
		put("")
		time.Sleep(5 * time.Minute)
		rc.want(t, "ops", "1200 runs failed", "Task work succeeds again")
	})
}

func TestRetriesThatAreAlwaysOvertaken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, rc := alone(t)
		job := work.Job("sync", belfry.Every(5*time.Second), "down")
		job.Attempts = 10
		must(t, s.Put(t.Context(), job))
		time.Sleep(5 * time.Minute)
		rc.want(t, "ops", "Job sync failed: down")
		setArgs(t, s, "sync", "")
		time.Sleep(2 * time.Minute)
		rc.want(t, "ops", "failed", "Job sync succeeds again")
	})
}

func TestRemovedJobDoesNotRecover(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, rc := alone(t)
		must(t, s.Put(t.Context(), work.Job("nightly", belfry.Every(24*time.Hour), "down")))
		time.Sleep(5 * time.Minute)
		_, err := s.Cancel(t.Context(), "nightly")
		must(t, err)
		time.Sleep(5 * time.Minute)
		rc.want(t, "ops", "Job nightly failed: down")
	})
}

func TestLateAndExpired(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, rc := alone(t)
		slow := belfry.NewTask[int]("slow")
		slow.Concurrency = 1
		slow.Handle(s, func(context.Context, *belfry.Run[int]) error { time.Sleep(5 * time.Minute); return nil })
		second := slow.Job("second", belfry.After(time.Second), 0)
		second.Expire = time.Minute
		must(t, s.Put(t.Context(), slow.Job("first", belfry.Now, 0), second))
		time.Sleep(time.Minute)
		rc.want(t, "ops")
		time.Sleep(10 * time.Minute)
		rc.want(t, "ops", "Task slow has a job waiting, due 2m", "Task slow had a run expire (job second)", "Task slow is no longer late")
	})
}

func TestProblems(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, rc := alone(t)
		orphan := belfry.NewTask[int]("orphan")
		// More than one listing reads, and all before "row" by id.
		jobs := make([]belfry.Job, 2*maxListed)
		for i := range jobs {
			jobs[i] = orphan.Job(fmt.Sprint("o", i), belfry.After(time.Hour), 0)
		}
		must(t, s.Put(t.Context(), jobs...))
		table := belfry.Source{Name: "table", Jobs: []belfry.Job{work.Job("row", belfry.Every(time.Hour), "")}}
		must(t, s.DeclareSource(t.Context(), table))
		must(t, s.DeclareSource(t.Context(), belfry.Source{Name: "table", Problems: map[string]string{"row": "bad cron"}}))
		time.Sleep(5 * time.Minute)
		rc.want(t, "ops", "• Task orphan has a problem: no live node has task \"orphan\"\n• Job row has a problem: bad cron")

		orphan.Handle(s, func(context.Context, *belfry.Run[int]) error { return nil })
		must(t, s.DeclareSource(t.Context(), table))
		time.Sleep(5 * time.Minute)
		rc.want(t, "ops", "2 problems", "• Task orphan no longer has a problem\n• Job row no longer has a problem")
	})
}

func TestJobOfAMissingHostIsNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, rc := alone(t)
		job := work.Job("settle", "@daily", "")
		job.RunOn = []string{"beta"}
		must(t, s.Put(t.Context(), job))
		time.Sleep(2 * time.Minute)
		rc.want(t, "ops", `Task work has a problem (job settle): no live node has task "work" and matches run_on beta`)
	})
}

func TestQuietWhenAllIsWell(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, rc := alone(t)
		held, soon := belfry.NewTask[int]("held"), belfry.NewTask[int]("soon")
		must(t, s.PauseTask(t.Context(), "held"))
		must(t, s.Put(t.Context(), held.Job("h", belfry.Now, 0), soon.Job("s", belfry.Now, 0), work.Job("ok", belfry.Every(time.Minute), "")))
		time.Sleep(40 * time.Second) // a deploy brings the task
		soon.Handle(s, func(context.Context, *belfry.Run[int]) error { return nil })
		time.Sleep(3 * time.Minute)
		before := stored(t, s)
		time.Sleep(10 * time.Minute)
		rc.want(t, "ops")
		if after := stored(t, s); after != before {
			t.Errorf("the state changed from\n%s\nto\n%s", before, after)
		}
	})
}

func stored(t *testing.T, s *belfry.Scheduler) string {
	docs, err := engine.Of(s).Docs(t.Context(), docKind)
	must(t, err)
	return docs[docName]
}

func TestNewChannelsHearNoOldHistory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, rc := run(t, newScheduler(t, belfry.Config{})), new(receiver)
		must(t, s.Put(t.Context(), work.Job("old", belfry.Every(time.Hour), "down")))
		time.Sleep(time.Second)
		a := watchOver(t, s, rc.config("ops"))
		time.Sleep(time.Minute + time.Second)
		rc.want(t, "ops")

		must(t, a.Configure(Config{}))
		must(t, s.Put(t.Context(), once("between", "down")))
		time.Sleep(time.Minute)
		must(t, a.Configure(rc.config("ops", "new")))
		if a.Configure(Config{Channels: []Channel{{Type: "pigeon"}}}) == nil {
			t.Error("a bad configuration was taken")
		}
		setArgs(t, s, "old", "")
		must(t, s.RunNow(t.Context(), "old"))
		time.Sleep(5 * time.Minute)
		rc.want(t, "ops", "1 run failed · Task work\n• Task work failed (job between)")
		rc.want(t, "new")
	})
}

func TestBrokenChannelsHarmNoOther(t *testing.T) {
	t.Setenv("BELFRY_SECRET_HOOK", "tok3n-of-the-hook")
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		s := run(t, newScheduler(t, belfry.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))}))
		rc := &receiver{answer: func(w http.ResponseWriter, r *http.Request, n int) {
			switch {
			case r.URL.Path == "/hangs":
				<-r.Context().Done()
			case r.URL.Path == "/busy" && n == 1:
				w.Header().Set("Retry-After", "120")
				w.WriteHeader(http.StatusTooManyRequests)
			case r.URL.Path == "/flaky" && n <= 3:
				http.Error(w, "cannot serve "+r.URL.String(), http.StatusBadGateway)
			}
		}}
		cfg := rc.config("hangs", "busy", "flaky", "good")
		cfg.Channels[2].URL += "?key=${BELFRY_SECRET_HOOK}"
		a, err := New(s, cfg)
		must(t, err)
		stop := background(t, a.Run)
		time.Sleep(time.Second)
		must(t, s.Put(t.Context(), once("x", "down")))
		time.Sleep(20 * time.Second)
		rc.want(t, "good", "down")
		stop() // what is owed outlives the alerter
		if shown := log.String() + stored(t, s); strings.Contains(shown, "tok3n") || !strings.Contains(shown, "HTTP 502") {
			t.Errorf("the log and the store hold:\n%s", shown)
		}
		watchOver(t, s, cfg)
		time.Sleep(10 * time.Minute)

		rc.want(t, "good", "down")
		rc.want(t, "busy", "down", "down")
		rc.want(t, "flaky", "down", "down", "down", "down")
		if got := rc.all("busy"); got[1].at.Sub(got[0].at) < 2*time.Minute {
			t.Error("Retry-After was not heeded")
		}
		got := rc.all("flaky")
		for i, least := range []time.Duration{10 * time.Second, 20 * time.Second, 40 * time.Second} {
			if wait := got[i+1].at.Sub(got[i].at); wait < least || got[i+1].id != got[0].id {
				t.Errorf("retry %d came after %v with id %s, want %v and %s", i+1, wait, got[i+1].id, least, got[0].id)
			}
		}
	})
}

func TestRefusedMessageDoesNotBlockForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScheduler(t, belfry.Config{})
		rc := &receiver{answer: func(w http.ResponseWriter, _ *http.Request, _ int) { w.WriteHeader(http.StatusBadRequest) }}
		a, err := New(s, rc.config("ops"))
		must(t, err)
		set, st := a.settings.Load(), a.decode("")
		st.enrol(set, a.now())
		st.happened(item{Kind: lost, Task: "work", Count: 1, Time: a.now()}, a.now())
		for _, wantKept := range []bool{true, false} {
			time.Sleep(time.Minute)
			o := st.Outboxes["ops"]
			claimed := o.claim(set.repeat, a.now())
			_, err = a.swap(t.Context(), stored(t, s), st)
			must(t, err)
			a.deliver(t.Context(), set.senders[0], o)
			if st = a.decode(stored(t, s)); !claimed || (st.Outboxes["ops"].Message != nil) != wantKept {
				t.Fatalf("claimed %v, want the message kept %v: %s", claimed, wantKept, stored(t, s))
			}
			time.Sleep(stale)
		}
	})
}

func TestMessagesKeepTheirDistance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, rc := alone(t)
		for i := range 20 {
			must(t, s.Put(t.Context(), work.Job(fmt.Sprint("j", i), belfry.Every(time.Hour), "down")))
			time.Sleep(16 * time.Second)
		}
		time.Sleep(time.Minute)
		told, got := 0, rc.all("ops")
		for i, d := range got {
			if told += len(d.Data.Items); i > 0 && d.at.Sub(got[i-1].at) < 30*time.Second {
				t.Errorf("message %d came %v after the last", i, d.at.Sub(got[i-1].at))
			}
		}
		if told != 20 {
			t.Errorf("%d jobs were told of, want 20", told)
		}
	})
}
