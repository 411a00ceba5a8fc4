package cron_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/cron"
)

// A row is one line of a file in testdata.
type row struct {
	dialect, expr string
	from          time.Time
	want          string
}

func readRows(t *testing.T, file string) (rows []row) {
	t.Helper()
	data, err := os.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	zones := map[string]*time.Location{}
	for _, line := range strings.Split(strings.TrimSpace(string(data)), "\n")[1:] {
		cells := strings.Split(strings.TrimSuffix(line, "\r"), "\t")
		if zones[cells[2]] == nil {
			zones[cells[2]] = zone(t, cells[2])
		}
		rows = append(rows, row{cells[0], cells[1], instant(t, cells[3]).In(zones[cells[2]]), cells[4]})
	}
	return rows
}

// answer gives the next five times in the form that the files use.
func answer(text string, from time.Time) string {
	e, err := cron.Parse(text)
	if err != nil {
		return "invalid"
	}
	var times []string
	for t := e.Next(from); !t.IsZero() && len(times) < 5; t = e.Next(t) {
		times = append(times, t.UTC().Format(time.RFC3339))
	}
	if len(times) == 0 {
		return "none"
	}
	return strings.Join(times, ",")
}

func TestReferenceAnswers(t *testing.T) {
	for _, file := range []string{"expressions.tsv", "dst.tsv"} {
		for _, r := range readRows(t, file) {
			if got := answer(r.dialect+":"+r.expr, r.from); got != r.want {
				t.Errorf("%s:%s from %v\n got %s\nwant %s", r.dialect, r.expr, r.from, got, r.want)
			}
		}
	}
}

// Whatever dialect it came from, an expression without its prefix keeps its
// meaning or is refused as ambiguous.
func TestNoPrefixNeverMisreads(t *testing.T) {
	for _, r := range readRows(t, "expressions.tsv") {
		if r.want == "invalid" {
			continue
		}
		if _, err := cron.Parse(r.expr); err != nil && strings.Contains(err.Error(), "Quartz") && strings.Contains(r.expr, "?") {
			continue
		}
		if got := answer(r.expr, r.from); got != r.want {
			t.Errorf("%s (%s) from %v\n got %s\nwant %s", r.expr, r.dialect, r.from, got, r.want)
		}
	}
}

func parse(t testing.TB, text string) *cron.Expr {
	t.Helper()
	e, err := cron.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func zone(t testing.TB, name string) *time.Location {
	t.Helper()
	loc, err := cron.LoadZone(name)
	if err != nil {
		t.Fatal(err)
	}
	return loc
}

func instant(t testing.TB, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}
