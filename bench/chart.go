package main

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"
)

// The chart's measures, in pixels.
const (
	chartColumns, chartColumn = 2, 420
	chartMargin, chartLine    = 20, 19
	chartLabel, chartBar      = 84, 230
)

// The chart has a background of its own, as a page's theme need not be the system's.
const chartStyle = `<style>
svg { font: 13px system-ui, sans-serif; fill: #1f2328 }
.back { fill: #fff } .title, .own { font-weight: 600 } .note { fill: #59636e } .bar { fill: #afb8c1 } .bar.own { fill: #0969da }
@media (prefers-color-scheme: dark) {
svg { fill: #f0f6fc } .back { fill: #0d1117 } .note { fill: #9198a1 } .bar { fill: #59636e } .bar.own { fill: #4493f8 }
}
</style>`

var chartNames = map[string]string{self: "Belfry", "river": "River", "robfig": "robfig/cron"}

// chart draws, as SVG, each figure that has a goal and a peer, in a workload with a title.
func (r *report) chart() string {
	var b strings.Builder
	panels, top, bottom := 0, 0, chartMargin/2
	for _, row := range r.Rows {
		if _, peer := r.ratio(row); peer == "" || row.title == "" || row.goal == (goal{}) || len(row.Samples) < 2 {
			continue
		}
		column := panels % chartColumns
		if panels++; column == 0 {
			top = bottom
		}
		bottom = max(bottom, row.draw(&b, chartMargin+column*chartColumn, top)+chartLine)
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">
<title>Belfry and its peers</title>
%[3]s
<rect class="back" width="100%%" height="100%%" rx="6"/>
%[4]s<text class="note" x="%[5]d" y="%[6]d">Medians on %[7]s.</text>
</svg>
`, chartColumns*chartColumn+chartMargin, bottom+2*chartLine, chartStyle, b.String(), chartMargin, bottom+chartLine, html.EscapeString(r.Machine))
}

// draw writes the row's bars below y, and returns where they end.
func (r *row) draw(b *strings.Builder, x, y int) int {
	text := func(class string, x int, words string) {
		fmt.Fprintf(b, "<text class=%q x=\"%d\" y=\"%d\">%s</text>\n", class, x, y, html.EscapeString(words))
	}
	better, longest := "less", 0.0
	if r.moreIsBetter() {
		better = "more"
	}
	shown := r.bestTunings()
	for _, c := range shown {
		longest = max(longest, r.median(c))
	}
	y += chartLine
	text("title", x, r.title)
	y += chartLine
	text("note", x, r.Figure+"; "+better+" is better")
	for _, c := range shown {
		y += chartLine
		width, class, name := max(2, int(chartBar*r.median(c)/longest)), "peer", cmp.Or(chartNames[c], c)
		if c == self {
			class = "own"
		} else if isQuartz(c) {
			name = "Quartz"
		}
		text(class, x, name)
		fmt.Fprintf(b, `<rect class="bar %s" x="%d" y="%d" width="%d" height="13" rx="2"/>`+"\n", class, x+chartLabel, y-11, width)
		text(class, x+chartLabel+width+6, withUnit(r.median(c), r.Unit))
	}
	return y
}

// bestTunings returns the contenders that have a sample, with Quartz once, at its best.
func (r *row) bestTunings() []string {
	measured := slices.DeleteFunc(slices.Clone(r.contenders), func(c string) bool { return len(r.Samples[c]) == 0 })
	return slices.DeleteFunc(slices.Clone(measured), func(c string) bool {
		return isQuartz(c) && slices.ContainsFunc(measured, func(other string) bool {
			return isQuartz(other) && r.advantage(r.median(other), r.median(c)) > 1
		})
	})
}
