package cron

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

var englishUnits = [...]string{second: "second", minute: "minute", hour: "hour"}

var english = &language{
	comma:    ", ",
	and:      " and ",
	through:  "%s to %s",
	at:       "at %s",
	window:   "from %s to %s",
	within:   "%s %s",
	narrowed: "%s, %s",
	every: func(n int, u unit) string {
		return "every " + strings.TrimPrefix(plural(n, englishUnits[u]), "1 ")
	},
	stepped:        "%[3]s from %[1]s to %[2]s of %[4]s",
	hourlyAt:       "every hour at %s",
	hourlyAtSecond: "every hour at minute %d, second %d",
	minutelyAt:     "every minute at %s",
	atSecond:       "%s, at second %d",
	duringMinutes:  "%s, during %s of each hour",
	inHours:        "during %s",
	noun: func(values string, n int, u unit) string {
		if n == 1 {
			return englishUnits[u] + " " + values
		}
		return englishUnits[u] + "s " + values
	},
}

func (e *Expr) inEnglish() string {
	text, listed := english.timeOfDay(e)
	days := e.englishDays()
	switch {
	case days == "" && listed:
		text += " every day"
	case days == "":
	case listed && strings.HasPrefix(days, "on "):
		text += " " + days
	default:
		text += ", " + days
	}
	d, in := e.days, " in "
	if d.weekdays != allWeekdays && !d.weekly() {
		in = ", in " // the months and years bind every part, not just the last
	}
	if e.months != allMonths && (d.either || d.dates == allDates && d.weekdays != 0) {
		text += in + englishMonths(e.months)
	}
	if e.years != nil {
		text += in + englishYears(e.years)
	}
	if e.zone != nil {
		text += " (" + e.zone.String() + ")"
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// englishDays describes the day fields, and the months too where the days can
// be said to be "of" them.
func (e *Expr) englishDays() string {
	d := e.days
	of := " of every month"
	if e.months != allMonths {
		of = " of " + englishMonths(e.months)
	}
	weekdays := "on " + englishWeekdays(d)
	switch {
	case d.countsWeeks():
		weekdays += " of the month"
	case len(spansOf(weekOrder(d.weekdays).all)) == 1 && d.weekdays.len() > 2:
		weekdays = englishWeekdays(d) // "Monday to Friday" needs no "on"
	}
	switch {
	case d.dates == allDates && d.weekdays == allWeekdays:
		return ""
	case d.dates == allDates && d.weekdays == 0:
		return "on " + englishWeekdays(d) + of
	case d.dates == allDates:
		return weekdays
	case d.weekdays == allWeekdays:
		return "on " + englishDates(d) + of
	case d.either:
		return "on " + englishDates(d) + " of the month and also " + weekdays
	}
	return "on " + englishDates(d) + of + ", but only " + weekdays
}

func englishDates(d days) string {
	date := func(n int) string { return "the " + ordinal(n) }
	fromEnd := func(n int) string {
		if n == 0 {
			return "the last day"
		}
		return "the " + ordinal(n+1) + "-to-last day"
	}
	items := english.items(d.dates.all, date)
	if step := longStep(d.dates.all); step > 0 {
		items = []string{fmt.Sprintf("every %s day from %s to %s", ordinal(step), date(d.dates.first()), date(d.dates.last()))}
	}
	for n := range set(d.nearest).all {
		items = append(items, "the weekday nearest "+date(n))
	}
	for n := range set(d.nearestFromEnd).all {
		if n == 0 {
			items = append(items, "the last weekday")
		} else {
			items = append(items, "the weekday nearest "+fromEnd(n))
		}
	}
	for n := range set(d.fromEnd).all {
		items = append(items, fromEnd(n))
	}
	return english.join(items)
}

func englishWeekdays(d days) string {
	if d.weekdays == allWeekdays {
		return "every day"
	}
	items := english.items(weekOrder(d.weekdays).all, func(n int) string { return sundayFirst[n%7] })
	for i, item := range items {
		if slices.Contains(sundayFirst, item) {
			items[i] += "s"
		}
	}
	weeks := [...]string{"first", "second", "third", "fourth", "fifth", "last"}
	for week, weekdays := range append(d.nth[:], d.last) {
		for n := range set(weekdays).all {
			items = append(items, "the "+weeks[week]+" "+sundayFirst[n])
		}
	}
	return english.join(items)
}

func englishMonths(months set) string {
	return english.list(months.all, func(n int) string { return monthNames[n-1] })
}

func englishYears(years *yearSet) string {
	if step := longStep(years.all); step > 0 {
		all := slices.Collect(years.all)
		return fmt.Sprintf("every %s year from %d to %d", ordinal(step), all[0], all[len(all)-1])
	}
	return english.list(years.all, strconv.Itoa)
}

func ordinal(n int) string {
	suffix := "th"
	if n%10 >= 1 && n%10 <= 3 && n%100/10 != 1 {
		suffix = [...]string{"st", "nd", "rd"}[n%10-1]
	}
	return strconv.Itoa(n) + suffix
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
