package cron_test

import (
	"os"
	"testing"
	"time"

	"github.com/belfry/belfry/cron"
)

func TestNextInOwnZone(t *testing.T) {
	e, berlin := parse(t, "CRON_TZ=Asia/Shanghai 0 9 * * *"), zone(t, "Europe/Berlin")
	from := instant(t, "2027-01-01T12:00:00Z").In(berlin)
	_, last := e.Count(from, from.AddDate(0, 0, 1))
	for _, got := range []time.Time{e.Next(from), last} {
		if got.Format(time.RFC3339) != "2027-01-02T02:00:00+01:00" || got.Location() != berlin {
			t.Errorf("got %v; want 02:00 on 2 January in Berlin", got)
		}
	}
	if e.Zone().String() != "Asia/Shanghai" || parse(t, "@daily").Zone() != nil {
		t.Error("Zone is not the one named in the text")
	}
}

func TestNextAcrossTheLongestGap(t *testing.T) {
	got := parse(t, "spring:0 0 0 29 2 MON").Next(instant(t, "2072-03-01T00:00:00Z"))
	if want := instant(t, "2112-02-29T00:00:00Z"); !got.Equal(want) {
		t.Errorf("got %v; want %v", got, want)
	}
}

// In compact zone data, such as package time/tzdata, the table can end with a
// change that the rule for later years does not explain.
func TestRepeatAtTheEndOfAZoneTable(t *testing.T) {
	data, err := os.ReadFile("testdata/Metlakatla.tzif")
	if err != nil {
		t.Fatal(err)
	}
	loc, err := time.LoadLocationFromTZData("America/Metlakatla", data)
	if err != nil {
		t.Fatal(err)
	}
	secondPass := instant(t, "2019-01-20T01:10:00-09:00").In(loc)
	want := instant(t, "2019-01-21T01:30:00-09:00")
	wantFirings(t, parse(t, "30 1 * * *"), secondPass, want, []time.Time{want})
}

func TestCountEverySecondForTenYears(t *testing.T) {
	from := instant(t, "2027-01-01T00:00:00Z").In(zone(t, "America/New_York"))
	to := from.AddDate(10, 0, 0)
	if n, last := parse(t, "* * * * * *").Count(from, to); n != to.Unix()-from.Unix() || !last.Equal(to) {
		t.Errorf("got %d, %v; want %d, %v", n, last, to.Unix()-from.Unix(), to)
	}
}

var benchmarks = []struct{ name, text string }{
	{"every5s", "*/5 * * * * *"},
	{"weekdays", "0 0 9 * * MON-FRI"},
	{"leapDay", "0 0 0 29 2 *"},
}

func TestAllocations(t *testing.T) {
	from := instant(t, "2057-03-01T00:00:00Z").In(zone(t, "Europe/Berlin"))
	for _, c := range benchmarks {
		e := parse(t, c.text)
		if n := testing.AllocsPerRun(10, func() { e.Next(from) }); n != 0 {
			t.Errorf("%s: Next allocates %v times", c.text, n)
		}
		if n := testing.AllocsPerRun(10, func() { _, _ = cron.Parse(c.text) }); n > 1 {
			t.Errorf("%s: Parse allocates %v times", c.text, n)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for _, c := range benchmarks {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				_, _ = cron.Parse(c.text)
			}
		})
	}
}

func BenchmarkNext(b *testing.B) {
	for _, name := range []string{"UTC", "America/New_York"} {
		from := time.Now().In(zone(b, name))
		for _, c := range benchmarks {
			e := parse(b, c.text)
			b.Run(name+"/"+c.name, func(b *testing.B) {
				for b.Loop() {
					e.Next(from)
				}
			})
		}
	}
}
