package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// A report is all that a run found.
type report struct {
	Options  options
	Machine  string
	Versions []string
	Rows     []*row
	Skipped  []string `json:",omitempty"`
	Failed   []string `json:",omitempty"`
}

// A row is one figure of one workload, with a sample for each contender and round.
type row struct {
	Workload, Figure, Unit string
	Samples                map[string][]float64

	title      string
	contenders []string
	goal       goal
}

func (r *report) noteVersion(version string) {
	if version != "" && !slices.Contains(r.Versions, version) {
		r.Versions = append(r.Versions, version)
	}
}

func (r *report) find(workload, figure string) *row {
	if i := slices.IndexFunc(r.Rows, func(row *row) bool { return row.Workload == workload && row.Figure == figure }); i >= 0 {
		return r.Rows[i]
	}
	return nil
}

func (r *report) add(w workload, contender string, figures []figure) {
	for _, f := range figures {
		to := r.find(w.name, f.Name)
		if to == nil {
			to = &row{w.name, f.Name, f.Unit, map[string][]float64{}, w.title, w.contenders, w.goals[f.Name]}
			r.Rows = append(r.Rows, to)
		}
		to.Samples[contender] = append(to.Samples[contender], f.Value)
	}
}

// fail notes a failure by its first line, and logs the whole.
func (r *report) fail(what string, err error) {
	log.Printf("%s: %v", what, err)
	cause, _, _ := strings.Cut(err.Error(), "\n")
	r.Failed = append(r.Failed, what+": "+cause)
}

// save writes the files that were asked for.
func (r *report) save() error {
	var errs []error
	if r.Options.JSON != "" {
		data, err := json.MarshalIndent(r, "", "  ")
		errs = append(errs, err, os.WriteFile(r.Options.JSON, append(data, '\n'), 0o644))
	}
	if r.Options.SVG != "" {
		errs = append(errs, os.WriteFile(r.Options.SVG, []byte(r.chart()), 0o644))
	}
	return errors.Join(errs...)
}

// median is NaN if the contender has no sample.
func (r *row) median(contender string) float64 {
	s := slices.Sorted(slices.Values(r.Samples[contender]))
	if len(s) == 0 {
		return math.NaN()
	}
	return (s[(len(s)-1)/2] + s[len(s)/2]) / 2
}

func (r *row) moreIsBetter() bool { return strings.HasSuffix(r.Unit, "/s") }

func (r *report) markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s.\n%s.\n\nRounds: %d; scale: %g. Figures are medians, and a ratio above 1 is in Belfry's favour.\n\n",
		r.Machine, strings.Join(r.Versions, ", "), r.Options.Rounds, r.Options.Scale)
	b.WriteString("| Workload | Figure | Belfry | Compared with | Ratio | Target | Aim |\n|---|---|--:|---|---|---|---|\n")
	for _, row := range r.Rows {
		var others []string
		for _, c := range row.contenders {
			if c != self && len(row.Samples[c]) > 0 {
				others = append(others, c+" "+r.cell(row, c))
			}
		}
		var against string
		if ratio, peer := r.ratio(row); peer != "" {
			against = rounded(ratio) + "× " + peer
			if in := row.goal.peerIn; in != "" && in != row.Workload {
				against += " in " + in
			}
		}
		fmt.Fprintf(&b, "| %s | %s | %s | %s | %s | %s | %s |\n", row.Workload, row.Figure, r.cell(row, self),
			strings.Join(others, ", "), against, r.verdict(row, row.goal.target), r.verdict(row, row.goal.aim))
	}
	for _, line := range r.Skipped {
		b.WriteString("\nSkipped " + line + "\n")
	}
	for _, line := range r.Failed {
		b.WriteString("\n**Failed** " + line + "\n")
	}
	return b.String()
}

// cell shows a median, and says so if some rounds gave no sample.
func (r *report) cell(row *row, contender string) string {
	n := len(row.Samples[contender])
	if n == 0 {
		return ""
	}
	text := withUnit(row.median(contender), row.Unit)
	if n < r.Options.Rounds {
		text += fmt.Sprintf(" (%d of %d rounds)", n, r.Options.Rounds)
	}
	return text
}

func withUnit(v float64, unit string) string {
	if unit == "" || unit == "%" || unit == "/s" {
		return rounded(v) + unit
	}
	return rounded(v) + " " + unit
}

// rounded keeps three significant digits.
func rounded(v float64) string {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'e', 2, 64), 64)
	return humanize.Commaf(v)
}
