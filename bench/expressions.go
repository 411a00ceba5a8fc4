package main

import (
	"testing"
	"time"

	robfig "github.com/robfig/cron/v3"

	"github.com/belfry/belfry/cron"
)

type schedule interface{ Next(time.Time) time.Time }

// expressions times parsing, and finding the next time in UTC and in a zone that changes its clocks.
func expressions(t *trial) {
	parse := func(expr string) schedule { return must(cron.Parse(expr)) }
	if t.Contender == "robfig" {
		parser := robfig.NewParser(robfig.Second | robfig.Minute | robfig.Hour | robfig.Dom | robfig.Month | robfig.Dow)
		parse = func(expr string) schedule { return must(parser.Parse(expr)) }
	}
	cases := []struct{ name, expr, want string }{
		{"every 5 s", "0/5 * * * * ?", "2026-03-06 10:17:25"},
		{"weekdays", "0 30 9 ? * MON-FRI", "2026-03-09 09:30:00"},
		{"29 February", "0 0 0 29 2 ?", "2028-02-29 00:00:00"},
	}
	from := time.Date(2026, time.March, 6, 10, 17, 23, 0, time.UTC)
	defer t.profile()()
	t.perCall("Parse", func(i int) { parse(cases[i%len(cases)].expr) })
	var allocations float64
	for _, c := range cases {
		s := parse(c.expr)
		got := s.Next(from).Format(time.DateTime)
		expect(got == c.want, "%s: next is %s, want %s", c.expr, got, c.want)
		t.perCall("Next, "+c.name, func(i int) { s.Next(from.Add(time.Duration(i%1024) * time.Second)) })
		allocations += testing.AllocsPerRun(100, func() { s.Next(from) })
	}
	weekdays, local := parse(cases[1].expr), from.In(must(time.LoadLocation("Europe/Berlin")))
	expect(weekdays.Next(local).Format(time.DateTime) == cases[1].want, "in Berlin, next is %v", weekdays.Next(local))
	t.perCall("Next, weekdays in Berlin", func(i int) { weekdays.Next(local.Add(time.Duration(i%1024) * time.Second)) })
	allocations += testing.AllocsPerRun(100, func() { weekdays.Next(local) })
	t.report("allocations in Next", allocations, "")
}

// perCall reports the mean time of f, over a fifth of a second.
func (t *trial) perCall(name string, f func(i int)) {
	began, calls := time.Now(), 0
	for calls == 0 || time.Since(began).Seconds() < 0.2*t.Scale {
		for range 1000 {
			f(calls)
			calls++
		}
	}
	t.report(name, float64(time.Since(began))/float64(calls), "ns")
}
