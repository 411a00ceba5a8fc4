package calendar

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	maxDates = 50_000 // in Off and Work together, with ranges counted day by day
	maxName  = 255    // bytes
	maxYear  = 9999
)

// Days is a compiled [Calendar]. It never changes and is safe to share between
// goroutines.
type Days struct {
	weekdays   [7]bool
	exceptions map[date]exception
	years      map[int]bool // empty means every year
}

type date struct {
	year  int
	month time.Month
	day   int
}

func dateOf(t time.Time) (d date) {
	d.year, d.month, d.day = t.Date()
	return d
}

type exception struct {
	works  bool
	reason string
}

// Works reports whether t's date, in t's location, is a working day. If it is
// not, the reason is a weekday, such as "Sunday", or "day off: " and the day's
// name. In a year that is not known, dates that are not listed go by the weekday.
func (d *Days) Works(t time.Time) (ok bool, reason string) {
	if e, listed := d.exceptions[dateOf(t)]; listed {
		return e.works, e.reason
	}
	if weekday := t.Weekday(); !d.weekdays[weekday] {
		return false, weekday.String()
	}
	return true, ""
}

// Knows reports whether the calendar lists all of a year's exceptions.
func (d *Days) Knows(year int) bool { return len(d.years) == 0 || d.years[year] }

// Years lists, in order, the years that the calendar knows. It is empty if it knows all.
func (d *Days) Years() []int { return slices.Sorted(maps.Keys(d.years)) }

// Compile checks c and returns its working days. A calendar can list up to
// 50,000 dates, and a name can have up to 255 bytes.
func (c Calendar) Compile() (*Days, error) {
	if len(c.Name) > maxName {
		return nil, fmt.Errorf("calendar name is %d bytes long; the limit is %d", len(c.Name), maxName)
	}
	b := builder{Days: &Days{exceptions: map[date]exception{}, years: map[int]bool{}}}
	if err := b.build(c); err != nil {
		return nil, fmt.Errorf("calendar %q: %w", c.Name, err)
	}
	return b.Days, nil
}

type builder struct {
	*Days
	dates int // added so far, repeats included
}

func (b *builder) build(c Calendar) error {
	if err := b.setWeekdays(c.Weekdays); err != nil {
		return err
	}
	for i, day := range c.Off {
		reason := "day off"
		if day.Name != "" {
			reason += ": " + day.Name
		}
		if err := b.add(day, exception{reason: reason}); err != nil {
			return fmt.Errorf("off[%d]: %w", i, err)
		}
	}
	for i, day := range c.Work {
		if err := b.add(day, exception{works: true}); err != nil {
			return fmt.Errorf("work[%d]: %w", i, err)
		}
	}
	return b.setYears(c.Years)
}

func (b *builder) setWeekdays(names []string) error {
	if len(names) == 0 {
		names = []string{"mon", "tue", "wed", "thu", "fri"}
	}
	week := []string{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}
	for i, name := range names {
		typed := strings.ToLower(strings.TrimSpace(name))
		weekday := slices.IndexFunc(week, func(full string) bool { return len(typed) >= 3 && strings.HasPrefix(full, typed) })
		if weekday < 0 {
			return fmt.Errorf("weekdays[%d]: cannot read %.60q; list each day as mon, tue, wed, thu, fri, sat or sun", i, name)
		}
		b.weekdays[weekday] = true
	}
	return nil
}

func (b *builder) add(day Day, e exception) error {
	if len(day.Name) > maxName {
		return fmt.Errorf("the name is %d bytes long; the limit is %d", len(day.Name), maxName)
	}
	first, last, err := parseRange(day.Date)
	if err != nil {
		return err
	}
	for t := first; !t.After(last); t = t.AddDate(0, 0, 1) {
		if b.dates++; b.dates > maxDates {
			return fmt.Errorf("%q takes the calendar past its limit of %d dates; check the years, or remove past ones", day.Date, maxDates)
		}
		if old, listed := b.exceptions[dateOf(t)]; listed && old.works != e.works {
			return fmt.Errorf("%s is in both off and work; remove it from one", t.Format(time.DateOnly))
		}
		b.exceptions[dateOf(t)] = e
	}
	return nil
}

func (b *builder) setYears(years []int) error {
	for i, year := range years {
		if year < 1000 || year > maxYear {
			return fmt.Errorf("years[%d]: %d is out of range; write four digits, such as 2026", i, year)
		}
		b.years[year] = true
	}
	if len(years) == 0 {
		for d := range b.exceptions {
			b.years[d.year] = true
		}
	}
	return nil
}

func parseRange(s string) (first, last time.Time, err error) {
	const layout = "2006-1-2" // reads 2026-01-02 as well
	from, to, isRange := strings.Cut(s, "..")
	if !isRange {
		to = from
	}
	first, firstErr := time.Parse(layout, strings.TrimSpace(from))
	last, lastErr := time.Parse(layout, strings.TrimSpace(to))
	switch {
	case firstErr != nil || lastErr != nil:
		err = fmt.Errorf("%.60q is not a real date; write 2026-10-01, or 2026-10-01..2026-10-07 for a range", s)
	case last.Before(first):
		err = fmt.Errorf("%q runs backwards; put the earlier date first", s)
	}
	return first, last, err
}
