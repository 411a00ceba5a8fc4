package main

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

type goals map[string]goal

// A goal is what Belfry must reach in one figure, and what it aims for.
type goal struct {
	target, aim bound
	// Ratios are against the best contender whose name begins with peer. Its
	// figure comes from the workload peerIn, if that is set.
	peer, peerIn string
}

// A bound is a least ratio or a limit. The zero value asks nothing.
type bound struct {
	value        float64
	ratio, limit bool
}

func times(ratio float64) bound  { return bound{value: ratio, ratio: true} }
func atMost(limit float64) bound { return bound{value: limit, limit: true} }

// advantage says how many times better a is than b.
func (r *row) advantage(a, b float64) float64 {
	if r.moreIsBetter() {
		return a / b
	}
	return b / a
}

// ratio says how many times better Belfry's median is than a peer's. Without one, peer is empty.
func (r *report) ratio(row *row) (ratio float64, peer string) {
	theirs := r.find(cmp.Or(row.goal.peerIn, row.Workload), row.Figure)
	if theirs == nil {
		return 0, ""
	}
	for _, c := range theirs.contenders {
		x := row.advantage(row.median(self), theirs.median(c))
		eligible := c != self && strings.HasPrefix(c, row.goal.peer) && x > 0 && !math.IsInf(x, 0)
		if eligible && (peer == "" || x < ratio) {
			ratio, peer = x, c
		}
	}
	return ratio, peer
}

// verdict judges the median, except that a limit of zero must hold in every round.
func (r *report) verdict(row *row, b bound) string {
	var (
		text    string
		reached bool
		rounds  = len(row.Samples[self])
		judged  = r.Options.Scale == 1 && rounds > 0
	)
	switch {
	case b.ratio:
		ratio, peer := r.ratio(row)
		text, reached, judged = rounded(b.value)+"×", ratio >= b.value, judged && peer != ""
	case b.limit && b.value == 0:
		text, reached = "none", !slices.ContainsFunc(row.Samples[self], func(v float64) bool { return v > 0 })
	case b.limit:
		text, reached = "≤ "+withUnit(b.value, row.Unit), row.median(self) <= b.value
	default:
		return ""
	}
	switch {
	case !judged:
		return text + ": not judged"
	case reached && rounds == r.Options.Rounds:
		return text + ": reached"
	}
	return text + ": **missed**"
}
