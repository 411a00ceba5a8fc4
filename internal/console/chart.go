package console

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/policy"
)

// percent is a coordinate in an SVG, which so fits any box without stretching its text.
type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

func share[N int | int64 | time.Duration](part, whole N) percent {
	return percent(100 * float64(part) / float64(max(whole, 1)))
}

type label struct {
	At   percent
	Text string
}

// sums adds up some history.
type sums struct {
	Total, Succeeded, Failed, Other int64
	Worst                           time.Duration
	timed                           int64
	late                            float64
}

// Mean returns the mean lateness of first attempts.
func (s sums) Mean() time.Duration { return time.Duration(s.late / float64(max(s.timed, 1))) }

// Rate returns the share of successes among the attempts that succeeded or failed. It never rounds up to 100%.
func (s sums) Rate() string {
	if s.Succeeded+s.Failed == 0 {
		return "–"
	}
	return fmt.Sprintf("%g%%", float64(1000*s.Succeeded/(s.Succeeded+s.Failed))/10)
}

type block struct {
	Class     string
	Y, Height percent
}

type bar struct {
	sums
	Time       time.Time
	X          percent
	Runs, Late []block
}

// history is the overview's figures and its two charts.
type history struct {
	sums
	Range                    string
	Bars                     []bar
	Width                    percent
	Times, RunAxis, LateAxis []label
}

func (c *console) history(ctx context.Context, name string) (history, error) {
	which := max(0, slices.IndexFunc(spans[:], func(s span) bool { return s.name == name }))
	sp, now := spans[which], c.now().In(c.zone())
	_, seconds := now.Zone()
	offset := time.Duration(seconds) * time.Second // bars start on the zone's round hours
	first := now.Add(offset).Truncate(sp.width).Add(-offset - time.Duration(sp.bars-1)*sp.width)
	buckets, err := c.tallies[which].read(ctx, c.e.Tally, first, now, sp.width)
	h := history{Range: sp.name, Bars: make([]bar, sp.bars), Width: share(1, sp.bars) * 0.76}
	for _, b := range buckets {
		since := time.Duration(b.Start - first.UnixNano())
		if since < 0 || int(since/sp.width) >= sp.bars {
			continue
		}
		for _, s := range []*sums{&h.sums, &h.Bars[since/sp.width].sums} {
			switch s.Total += b.Count; {
			case b.State == policy.Succeeded:
				s.Succeeded += b.Count
			case policy.Troubled(b.State):
				s.Failed += b.Count
			default:
				s.Other += b.Count
			}
			s.timed, s.late = s.timed+b.Timed, s.late+float64(b.LateSum)*float64(time.Microsecond)
			s.Worst = max(s.Worst, time.Duration(b.LateMost)*time.Microsecond)
		}
	}
	var most int64
	for _, b := range h.Bars {
		most = max(most, b.Total)
	}
	most = roundUp(most)
	h.RunAxis = []label{{0, count(most)}, {50, count(most / 2)}, {100, "0"}}
	top, lateAxis := lateScale(h.Worst)
	h.LateAxis = lateAxis
	for i := range h.Bars {
		b := &h.Bars[i]
		b.Time, b.X = first.Add(time.Duration(i)*sp.width), share(i, sp.bars)
		b.Runs = stack(block{Class: "bad", Height: share(b.Failed, most)}, block{Class: "idle", Height: share(b.Other, most)}, block{Class: "good", Height: share(b.Succeeded, most)})
		mean := lateHeight(b.Mean(), top)
		b.Late = stack(block{Class: "mean", Height: mean}, block{Class: "worst", Height: lateHeight(b.Worst, top) - mean})
		if local := b.Time.Add(offset); local.Truncate(time.Duration(sp.label)*sp.width).Equal(local) && b.X < 96 {
			h.Times = append(h.Times, label{b.X, b.Time.Format(sp.layout)})
		}
	}
	return h, err
}

// stack piles blocks up from the axis. One failure among a million runs stays visible.
func stack(blocks ...block) (piled []block) {
	top := percent(100)
	for _, b := range blocks {
		if b.Height > 0 {
			b.Height = max(b.Height, 1.5)
			top -= b.Height
			piled = append(piled, block{b.Class, top, b.Height})
		}
	}
	return piled
}

// roundUp returns a round, even number that is at least n.
func roundUp(n int64) int64 {
	for unit := int64(1); ; unit *= 10 {
		for _, step := range []int64{2, 3, 4, 5, 6, 8, 10} {
			if step*unit >= n && step*unit%2 == 0 {
				return step * unit
			}
		}
	}
}

// Lateness runs from under a millisecond to hours, so its scale is logarithmic, from lateFloor up.
const lateFloor = 100 * time.Microsecond

func lateHeight(d, top time.Duration) percent {
	if d <= 0 {
		return 0
	}
	return percent(max(1, 100*math.Log(float64(d)/float64(lateFloor))/math.Log(float64(top)/float64(lateFloor))))
}

func lateScale(worst time.Duration) (top time.Duration, axis []label) {
	marks := []time.Duration{time.Millisecond, 10 * time.Millisecond, 100 * time.Millisecond, time.Second, 10 * time.Second, time.Minute, 10 * time.Minute, time.Hour, day}
	last, _ := slices.BinarySearch(marks, max(worst, 100*time.Millisecond))
	last = min(last, len(marks)-1)
	top = max(marks[last], worst)
	for i := last; i >= 0; i -= 1 + last/5 {
		axis = append(axis, label{100 - lateHeight(marks[i], top), brief(marks[i])})
	}
	return top, axis
}
