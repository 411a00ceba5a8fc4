//go:build unix

package chaos

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/engine"
)

// load is a client that makes and edits jobs, and keeps a ledger of its answers.
type load struct {
	ledger
	s     *belfry.Scheduler
	takes time.Duration // the longest that a timer holds its transaction

	timers, removed, unanswered atomic.Int64
	// Editors add one to the value of one job, so a lost edit shows in the sum.
	edits, doubtfulEdits atomic.Int64
}

const edited = "edited"

// standing returns the recurring jobs. One keeps every node in the middle of a
// run, in a transaction unless there is only one writer.
func (l *load) standing(oneWriter bool) []belfry.Job {
	first := l.now().Truncate(time.Second).Add(2 * time.Second)
	cron := l.recurring("cron", first, time.Second, 0)
	cron.Schedule = belfry.Cron("* * * * * *")
	slow := l.recurring("slow", first, 300*time.Millisecond, 0)
	slow.Args, slow.Overlap = book.Job("", "", order{Takes: 30 * time.Millisecond}).Args, belfry.OverlapQueue
	plain := l.recurring("plain", first, 500*time.Millisecond, 0)
	plain.Task, plain.Args = call.Name(), call.Job("", "", order{Takes: 700 * time.Millisecond}).Args
	busy := l.recurring("busy", first, 500*time.Millisecond, 8)
	if busy.Args = book.Job("", "", order{Takes: 400 * time.Millisecond}).Args; oneWriter {
		busy.Task = call.Name()
	}
	return []belfry.Job{
		cron, slow, plain, busy,
		l.recurring("shards", first, time.Second, 4),
		l.recurring("paused", first, 500*time.Millisecond, 0),
		l.recurring(edited, first, 500*time.Millisecond, 0),
	}
}

func (l *load) now() time.Time { return time.Unix(0, engine.Of(l.s).Now()) }

// run keeps up a pace of timers, and edits, until enough reports true.
func (l *load) run(seed uint64, pace time.Duration, enough func() bool) {
	clients := max(16, int(400*time.Millisecond/pace)) // so many that slow commits do not set the pace
	var wg sync.WaitGroup
	repeat := func(stream int, every time.Duration, step func(context.Context, *rand.Rand, int)) {
		wg.Go(func() {
			rng, ticker := rand.New(rand.NewPCG(seed, uint64(stream))), time.NewTicker(every)
			defer ticker.Stop()
			time.Sleep(time.Duration(rng.Int64N(int64(every))))
			for i := 0; !enough(); i++ {
				ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
				step(ctx, rng, i)
				cancel()
				<-ticker.C
			}
		})
	}
	for n := range clients {
		repeat(n, time.Duration(clients)*pace, func(ctx context.Context, rng *rand.Rand, i int) { l.timer(ctx, rng, fmt.Sprintf("t%d-%d", n, i)) })
	}
	repeat(clients, 300*time.Millisecond, l.edit)
	repeat(clients+1, 300*time.Millisecond, l.edit)
	repeat(clients+2, 700*time.Millisecond, l.meddle)
	wg.Wait()
}

// timer puts a timer, and now and then replaces, edits or cancels it just as it comes due.
func (l *load) timer(ctx context.Context, rng *rand.Rand, id string) {
	verb, soon := rng.IntN(12), time.Duration(rng.IntN(1500))*time.Millisecond
	if verb < 3 {
		soon /= 50
	} else if verb == 3 {
		soon = 24 * time.Hour
	}
	first := promise{due: l.now().Add(soon), least: 1, most: 1}
	second := promise{due: l.now().Add(200*time.Millisecond + 1), least: 1, most: 1}
	takes := time.Duration(rng.Int64N(int64(l.takes) + 1))
	job := func(value int, p promise) belfry.Job {
		return book.Job(id, belfry.At(p.due), order{Value: value, Takes: takes})
	}
	defer func() { l.promise(id, 1, first) }()
	if err := l.s.Put(ctx, job(1, first)); err != nil {
		l.unanswered.Add(1)
		first.least = 0
		return
	}

	var err error
	switch verb {
	case 0:
		var outcome belfry.Outcome
		if outcome, err = l.s.Cancel(ctx, id); outcome == belfry.Removed {
			first.least, first.most = 0, 0
			l.removed.Add(1)
		} else if outcome == belfry.Interrupted {
			first.least = 0
		}
	case 1:
		if err = l.s.Update(ctx, id, func(j *belfry.Job) error { *j = job(2, second); return nil }); err == nil {
			first.least, first.most = 0, 0
		}
	case 2, 3:
		// The first version runs too if it had begun.
		if err, first.least = l.s.Put(ctx, job(2, second)), 0; verb == 3 {
			first.most = 0
		}
	}
	switch {
	case errors.Is(err, belfry.ErrNotFound) || errors.Is(err, belfry.ErrStarted):
		second.least, second.most = 0, 0
	case err != nil:
		l.unanswered.Add(1)
		first.least, second.least = 0, 0
	}
	if verb >= 1 && verb <= 3 {
		l.promise(id, 2, second)
	}
	if err == nil && verb != 0 {
		l.timers.Add(1)
	}
}

func valueOf(j belfry.Job) (int, error) {
	var o order
	err := json.Unmarshal(j.Args, &o)
	return o.Value, err
}

func (l *load) edit(ctx context.Context, _ *rand.Rand, _ int) {
	err := l.s.Update(ctx, edited, func(j *belfry.Job) error {
		value, err := valueOf(*j)
		j.Args = book.Job("", "", order{Value: value + 1}).Args
		return err
	})
	if err == nil {
		l.edits.Add(1)
	} else {
		l.doubtfulEdits.Add(1)
	}
}

// meddle uses the verbs after which, whatever their answer, every due time is still accounted for.
func (l *load) meddle(ctx context.Context, rng *rand.Rand, _ int) {
	switch rng.IntN(5) {
	case 0:
		_ = l.s.Pause(ctx, "paused")
	case 1, 2:
		_ = l.s.Resume(ctx, "paused")
	case 3:
		_ = l.s.RunNow(ctx, []string{"cron", "shards"}[rng.IntN(2)])
	case 4:
		_ = l.s.Stop(ctx, []string{"plain", "slow", "shards"}[rng.IntN(3)])
	}
}
