//go:build unix

package chaos

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/testenv"
)

var (
	stormSeed   = flag.Uint64("seed", 1, "seed of the chaos test's faults and load")
	stormRuns   = flag.Int("runs", 400, "timers that the chaos test runs, at least")
	stormFaults = flag.Int("faults", 10, "faults that the chaos test injects")
	stormNodes  = flag.Int("nodes", 4, "nodes in the chaos test")
)

const faultGap = 1500 * time.Millisecond

// A fault strikes a seat for some time, and returns once it has been mended.
type fault struct {
	name   string
	most   time.Duration // a short fault lasts any time up to this
	server bool          // it needs a database server
	strike func(*storm, *seat, time.Duration)
}

var faults = []fault{
	{"kill -9", time.Second, false, (*storm).kill},
	{"kill -9", time.Second, false, (*storm).kill},
	{"kill -9, back after the lease", pastLease, false, (*storm).kill},
	{"short freeze", 3 * time.Second, false, (*storm).freeze},
	{"freeze past the lease", pastLease, false, (*storm).freeze},
	{"cut", time.Second, true, (*storm).cut},
	{"lost replies to commits", 2 * time.Second, true, (*storm).loseReplies},
	{"short stall", 3 * time.Second, true, (*storm).stall},
	{"stall past the lease", pastLease, true, (*storm).stall},
	{"database kill -9 and clock step", time.Second, true, (*storm).crash},
}

// seat is the place of one node, through all its lives.
type seat struct {
	sync.Mutex // held during a fault
	node       *process
	proxy      *testenv.Proxy
}

type storm struct {
	*cluster
	seats       []*seat
	clientProxy *testenv.Proxy
	// A node refuses to start without its database, so none starts during a crash.
	databaseUp sync.RWMutex
}

// TestChaos throws every fault at a loaded cluster. The seed fixes the faults and
// the clients' choices, but not how the system interleaves them.
func TestChaos(t *testing.T) {
	eachDatabase(t, stores, func(t *testing.T, d database) {
		// A node that went by its own wall clock would run everything an hour early.
		s := &storm{cluster: ownCluster(t, d, testenv.Options{Durable: true, Skew: -time.Hour})}
		l := &load{s: s.seat()}
		if !s.local() {
			l.takes = 40 * time.Millisecond
		}
		s.putRecurring(&l.ledger, l.standing(s.local())...)

		var (
			calm    atomic.Bool
			loading sync.WaitGroup
		)
		start, pace := time.Now(), (time.Duration(*stormFaults)*faultGap+pastLease/2)/time.Duration(*stormRuns)
		loading.Go(func() {
			l.run(*stormSeed, pace, func() bool { return calm.Load() && (l.timers.Load() >= int64(*stormRuns) || t.Failed()) })
		})
		struck := s.rage(rand.New(rand.NewPCG(*stormSeed, 1<<32)))
		calm.Store(true)
		loading.Wait()

		testenv.Eventually(t, "the last resume", func() bool { return s.client().Resume(t.Context(), "paused") == nil })
		ev := s.verify(&l.ledger)
		job, err := s.client().Get(t.Context(), edited)
		s.must(err)
		sum, err := valueOf(job.Job)
		if least := int(l.edits.Load()); err != nil || sum < least || sum > least+int(l.doubtfulEdits.Load()) {
			t.Errorf("%d edits were acknowledged and %d in doubt, but they add up to %d (%v)", least, l.doubtfulEdits.Load(), sum, err)
		}

		if s.server != nil {
			d.name = s.server.Version
		}
		t.Logf("%s, seed %d, %d nodes, %v\nfaults:  %d %v\nclient:  %d timers acknowledged, %d removed, %d calls unanswered, %d edits\nhistory: %v\neffects: %d",
			d.name, *stormSeed, *stormNodes, time.Since(start).Round(time.Second), *stormFaults, struck,
			l.timers.Load(), l.removed.Load(), l.unanswered.Load(), l.edits.Load(),
			count(ev.history, func(r belfry.RunInfo) belfry.RunState { return r.State }), len(ev.effects))
	})
}

// seat starts the nodes, and returns a client. With a server, each has a proxy of its own.
func (s *storm) seat() *belfry.Scheduler {
	for i := range *stormNodes {
		place, name := new(seat), "n"+strconv.Itoa(i)
		if s.local() {
			place.node = s.start(name)
		} else {
			place.node, place.proxy = s.startBehindProxy(name)
		}
		s.seats = append(s.seats, place)
	}
	if s.local() {
		return s.client()
	}
	s.wantSkew(-time.Hour)
	s.clientProxy = testenv.NewProxy(s.t, s.url)
	return s.connect(s.clientProxy.URL())
}

// rage deals faults from shuffled decks, so that even a short run has one of each. They overlap.
func (s *storm) rage(rng *rand.Rand) map[string]int {
	var (
		deck   []fault
		active sync.WaitGroup
		struck = map[string]int{}
	)
	defer active.Wait()
	for range *stormFaults {
		if len(deck) == 0 {
			deck = slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return f.server && s.local() })
			rng.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		}
		f, lasts := deck[0], pastLease
		if deck = deck[1:]; f.most < pastLease {
			lasts = time.Duration(rng.Int64N(int64(f.most)))
		}
		time.Sleep(faultGap/2 + time.Duration(rng.Int64N(int64(faultGap))))
		place := s.freeSeat(rng.IntN(len(s.seats)))
		struck[f.name]++
		active.Go(func() {
			defer place.Unlock()
			f.strike(s, place, lasts)
		})
	}
	return struck
}

func (s *storm) freeSeat(from int) *seat {
	for i := from; ; i++ {
		if place := s.seats[i%len(s.seats)]; place.TryLock() {
			return place
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (s *storm) kill(place *seat, lasts time.Duration) {
	place.node.kill()
	time.Sleep(lasts)
	s.databaseUp.RLock()
	defer s.databaseUp.RUnlock()
	p, err := s.launch(place.node.settings)
	if err != nil {
		s.t.Error(err)
		return
	}
	place.node = p
	p.release()
	for deadline := time.Now().Add(2 * time.Minute); len(p.said(started)) == 0; time.Sleep(20 * time.Millisecond) {
		if p.ended() || time.Now().After(deadline) {
			s.t.Errorf("node %s did not come back", p.Name)
			return
		}
	}
}

func (s *storm) freeze(place *seat, lasts time.Duration) {
	place.node.freeze()
	time.Sleep(lasts)
	place.node.thaw()
}

func (s *storm) cut(place *seat, lasts time.Duration) {
	place.proxy.Refuse(true)
	place.proxy.Cut()
	s.clientProxy.Cut()
	time.Sleep(lasts)
	place.proxy.Refuse(false)
}

func (s *storm) loseReplies(place *seat, lasts time.Duration) {
	for _, proxy := range []*testenv.Proxy{place.proxy, s.clientProxy} {
		commits := 0
		proxy.CutAfter(func(message []byte) bool {
			if isCommit(message) {
				commits++
			}
			return isCommit(message) && commits%3 == 1
		})
		defer proxy.CutAfter(nil)
	}
	time.Sleep(lasts)
}

func (s *storm) stall(place *seat, lasts time.Duration) {
	place.proxy.Stall(true)
	time.Sleep(lasts)
	place.proxy.Stall(false)
}

// crash only steps the clock forward, so that it can still tell what was early.
func (s *storm) crash(_ *seat, lasts time.Duration) {
	s.databaseUp.Lock()
	defer s.databaseUp.Unlock()
	err := s.server.Kill()
	if time.Sleep(lasts); err == nil {
		s.server.StepClock(2 * time.Second)
		err = s.server.Start()
	}
	if err != nil {
		s.t.Error(err)
	}
}

// wantSkew makes sure that the database's clock really is off.
func (c *cluster) wantSkew(want time.Duration) {
	c.t.Helper()
	if got := time.Until(time.Unix(0, int64(c.number("SELECT "+clockOf(c.url))))); (got - want).Abs() > time.Minute {
		c.t.Fatalf("the database's clock is off by %v, want %v", got, want)
	}
}
