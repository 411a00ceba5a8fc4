package main

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	runTrialIfChild()
	os.Exit(m.Run())
}

// Each workload checks its own work, so a sample means that it was done.
func TestWorkloadsRun(t *testing.T) {
	for group, names := range map[string]string{
		"peers":      "burst/sqlite|edit/memory|expressions",
		"growth":     "long-runs/sqlite",
		"interfaces": "(in-tx-1|table-10)/sqlite",
	} {
		t.Run(group, func(t *testing.T) {
			t.Parallel()
			o := options{Group: group, Workloads: regexp.MustCompile(names), Contenders: regexp.MustCompile(""), Rounds: 1, Scale: 0.001}
			chosen := o.choose()
			r := measure(t.Context(), o, chosen)
			if len(r.Rows) == 0 || len(r.Failed) > 0 {
				t.Fatal(r.markdown())
			}
			for _, row := range r.Rows {
				if len(row.Samples) != len(row.contenders) {
					t.Errorf("%s, %s: samples %v, want one for each of %v", row.Workload, row.Figure, row.Samples, row.contenders)
				}
			}
			if err := xml.Unmarshal([]byte(r.chart()), new(struct{})); err != nil {
				t.Errorf("chart: %v", err)
			}
		})
	}
}

func TestPeerIsJudgedAtItsBestTuning(t *testing.T) {
	w := workload{name: "w", title: "W", contenders: []string{self, "river", "quartz-1", "quartz-20"}, goals: goals{"delay": {peer: quartzPrefix, aim: times(2)}}}
	r := &report{Options: options{Rounds: 1, Scale: 1}}
	for i, ms := range []float64{2, 1, 40, 3} {
		r.add(w, w.contenders[i], []figure{{"delay", "ms", ms}})
	}
	if got, want := r.markdown(), "| 1.5× quartz-20 |  | 2×: **missed** |"; !strings.Contains(got, want) {
		t.Errorf("want %q in\n%s", want, got)
	}
	if got := r.chart(); !strings.Contains(got, ">3 ms<") || strings.Contains(got, ">40 ms<") {
		t.Errorf("want only the better Quartz in\n%s", got)
	}
}

func TestFailureLosesNoOtherResult(t *testing.T) {
	o := options{Group: "peers", Workloads: regexp.MustCompile("expressions"), Contenders: regexp.MustCompile(self),
		Rounds: 1, Scale: 0.001, JSON: filepath.Join(t.TempDir(), "found.json")}
	measure(t.Context(), o, append([]workload{{name: "unknown", contenders: []string{self}}}, o.choose()...))
	var saved struct {
		Rows   []row
		Failed []string
	}
	check(json.Unmarshal(must(os.ReadFile(o.JSON)), &saved))
	if len(saved.Rows) == 0 || len(saved.Failed) != 1 {
		t.Errorf("saved %+v, want figures and one failure", saved)
	}
}

func TestFailedPartIsAFault(t *testing.T) {
	var trial trial
	if trial.try(func() { expectCount("rows", 1, 2) }) || !trial.try(func() {}) || !slices.Equal(trial.found.Faults, []string{"rows: found 1, want 2"}) {
		t.Errorf("faults %q, want that of the first part alone", trial.found.Faults)
	}
}

func TestVerdicts(t *testing.T) {
	w := workload{name: "w", contenders: []string{self, "quick", "slow"}, goals: goals{
		"rate":   {target: times(2), aim: times(4)},
		"delay":  {peer: "slow", target: times(5), aim: atMost(1)},
		"missed": {target: atMost(0)},
	}}
	r := &report{Options: options{Rounds: 3, Scale: 1}}
	for _, own := range [][3]float64{{100, 2, 0}, {9000, 1, 1}, {300, 3, 0}} {
		r.add(w, self, []figure{{"rate", "/s", own[0]}, {"delay", "ms", own[1]}, {"missed", "%", own[2]}})
		r.add(w, "quick", []figure{{"rate", "/s", 100}, {"delay", "ms", 1}})
		r.add(w, "slow", []figure{{"rate", "/s", 10}, {"delay", "ms", 10}})
	}
	for _, want := range []string{
		"| w | rate | 300/s | quick 100/s, slow 10/s | 3× quick | 2×: reached | 4×: **missed** |",
		"| w | delay | 2 ms | quick 1 ms, slow 10 ms | 5× slow | 5×: reached | ≤ 1 ms: **missed** |",
		"| w | missed | 0% |  |  | none: **missed** |  |",
	} {
		if got := r.markdown(); !strings.Contains(got, want) {
			t.Errorf("want the row\n%s\nin\n%s", want, got)
		}
	}
}
