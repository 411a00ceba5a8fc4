package main

import (
	"fmt"
	"html"
	"strings"
)

// chart draws, as SVG, each figure that has a goal and a peer. It has no
// background, and uses mid-tones that can be read on white and on black.
func (r *report) chart() string {
	const (
		columns, column = 2, 440
		label, bar      = 56, 270
		line, panel     = 18, 88
	)
	var b strings.Builder
	panels := 0
	for _, row := range r.Rows {
		if _, peer := r.ratio(row); peer == "" || row.goal == (goal{}) || len(row.Samples) < 2 {
			continue
		}
		x, y := panels%columns*column+8, panels/columns*panel+line
		panels++
		better, longest := "less", 0.0
		if row.moreIsBetter() {
			better = "more"
		}
		for c := range row.Samples {
			longest = max(longest, row.median(c))
		}
		fmt.Fprintf(&b, `<text x="%d" y="%d"><tspan font-weight="bold">%s</tspan> (%s is better)</text>`+"\n",
			x, y, html.EscapeString(row.Workload+": "+row.Figure), better)
		for _, c := range row.contenders {
			if len(row.Samples[c]) == 0 {
				continue
			}
			y += line
			width, fill := max(1, int(bar*row.median(c)/longest)), "#8c959f"
			if c == self {
				fill = "#2f81f7"
			}
			fmt.Fprintf(&b, `<text x="%d" y="%d">%s</text><rect x="%d" y="%d" width="%d" height="12" rx="2" fill="%s"/><text x="%d" y="%[2]d">%[9]s</text>`+"\n",
				x, y, c, x+label, y-11, width, fill, x+label+width+6, withUnit(row.median(c), row.Unit))
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="system-ui, sans-serif" font-size="13" fill="#737b85">`+
		"\n<title>Belfry and its peers on %[3]s</title>\n%[4]s</svg>\n", columns*column, (panels+columns-1)/columns*panel, html.EscapeString(r.Machine), b.String())
}
