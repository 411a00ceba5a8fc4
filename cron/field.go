package cron

import (
	"errors"
	"fmt"
	"strings"
)

// A field describes the values that one field takes in one dialect.
type field struct {
	min, max int
	from, to int      // where * starts, and where * and a/n end
	period   int      // what a range such as 22-2 wraps at; zero if it cannot
	names    []string // in English, for the values that start at from
	cure     string

	// Quartz reads no further than a name or a range of names.
	dropsNamedStep bool
}

var (
	monthNames  = strings.Fields("January February March April May June July August September October November December")
	sundayFirst = strings.Fields("Sunday Monday Tuesday Wednesday Thursday Friday Saturday")
	mondayFirst = strings.Fields("Monday Tuesday Wednesday Thursday Friday Saturday Sunday")
)

const (
	monthCure   = "write 1-12 or JAN-DEC"
	weekdayCure = "write MON-SUN, or 0-7 where 0 and 7 are Sunday"
)

var (
	secondField = &field{max: 59, to: 59, period: 60, cure: "write 0-59"}
	minuteField = secondField
	hourField   = &field{max: 23, to: 23, period: 24, cure: "write 0-23, where midnight is 0"}
	dateField   = &field{min: 1, max: 31, from: 1, to: 31, period: 31, cure: "write 1-31, L for the last day, or a form like L-3, 15W or LW"}
	yearField   = &field{min: minYear, max: maxYear, from: minYear, to: maxYear, cure: "write 1970-2199"}

	monthField       = &field{min: 1, max: 12, from: 1, to: 12, period: 12, names: monthNames, cure: monthCure}
	quartzMonthField = &field{min: 1, max: 12, from: 1, to: 12, period: 12, names: monthNames, cure: monthCure, dropsNamedStep: true}

	unixWeekdayField   = &field{max: 7, to: 6, period: 7, names: sundayFirst, cure: weekdayCure}
	springWeekdayField = &field{max: 7, from: 1, to: 7, period: 7, names: mondayFirst, cure: weekdayCure}
	quartzWeekdayField = &field{min: 1, max: 7, from: 1, to: 7, period: 7, names: sundayFirst, cure: "write SUN-SAT, or 1-7 where 1 is Sunday", dropsNamedStep: true}
)

var (
	errEmptyItem = errors.New("the list has an empty item; remove the extra comma, or the space after it")
	errNamedStep = errors.New("a step after a name is ignored by Quartz; list the days, such as MON,WED,FRI, or remove the step")
)

// read returns the plain values in a list. The two day fields pass d, to take
// the items that have an L, a W or a #.
func (f *field) read(list string, d *days) (values set, err error) {
	if list == "*" || list == "?" && d != nil {
		return between(f.from, f.to), nil
	}
	for {
		item, rest := cut(list, ',')
		if d != nil && isMarked(item) {
			err = d.readMarked(item, f)
		} else {
			var r run
			r, err = f.run(item)
			values |= f.expand(r)
		}
		if err != nil || len(item) == len(list) {
			return values, err
		}
		list = rest
	}
}

// A run is the values from lo to hi, step apart. In one that wraps, hi is past
// the field's maximum.
type run struct{ lo, hi, step int }

func (f *field) expand(r run) (values set) {
	if r.step == 1 && r.hi <= f.max {
		return between(r.lo, r.hi)
	}
	for v := r.lo; v <= r.hi && r.step > 0; v += r.step {
		if v <= f.max {
			values |= 1 << uint(v)
		} else {
			values |= 1 << uint(v-f.period)
		}
	}
	return values
}

// run reads a, a-b or *, and the step that may follow.
func (f *field) run(item string) (r run, err error) {
	if item == "" {
		return run{}, errEmptyItem
	}
	span, stepText := cut(item, '/')
	stepped := len(span) < len(item)
	first, last := cut(span, '-')
	ranged := len(first) < len(span)

	r = run{lo: f.from, hi: f.to, step: 1}
	if span != "*" && span != "" {
		if r.lo, err = f.value(first, item); err != nil {
			return run{}, err
		}
		r.hi = r.lo
	}
	if ranged {
		if r.hi, err = f.value(last, item); err != nil {
			return run{}, err
		}
		switch {
		case f == springWeekdayField && r.lo == 7: // Sunday opens a range as 0, so SUN-SUN is the whole week
			r.lo = 0
		case r.hi < r.lo && f.period == 0:
			return run{}, fmt.Errorf("%q runs backwards; write %s-%s", item, last, first)
		case r.hi < r.lo:
			r.hi += f.period
		}
	}
	if !stepped {
		return r, nil
	}
	step, ok := number(stepText)
	switch {
	case !ok || step == 0:
		return run{}, fmt.Errorf("%q has a bad step; write a whole number from 1 up after the /", item)
	case f.dropsNamedStep && item[0] >= 'A':
		// MON-FRI/2 is a mistake worth stopping. The rarer forms run as in Quartz.
		if f == quartzWeekdayField && step > 1 && r.lo < r.hi && r.hi <= f.max {
			return run{}, fmt.Errorf("%q: %w", item, errNamedStep)
		}
		return r, nil
	case !ranged:
		r.hi = max(r.lo, f.to)
	}
	r.step = step
	return r, nil
}

// value reads a number, or a name in full or as its first three letters.
func (f *field) value(s, item string) (int, error) {
	if n, ok := number(s); ok && f.min <= n && n <= f.max {
		return n, nil
	}
	if len(s) >= 3 {
		for i, name := range f.names {
			if s[0]|0x20 == name[0]|0x20 && (strings.EqualFold(s, name[:3]) || strings.EqualFold(s, name)) {
				return f.from + i, nil
			}
		}
	}
	return 0, f.badValue(s, item)
}

func (f *field) badValue(s, item string) error {
	_, isNumber := number(s)
	switch {
	case isNumber:
		return fmt.Errorf("%s is out of range; %s", s, f.cure)
	case s == "?":
		return errors.New("? stands alone, and only as the day of month or the weekday; write * for every value")
	case s == "H" || strings.Contains(s, "~") || strings.HasPrefix(s, "H/") || strings.HasPrefix(s, "H("):
		return fmt.Errorf("cannot read %q: random and hashed values are not supported, and a range is a-b; %s", item, f.cure)
	}
	return fmt.Errorf("cannot read %q; %s", item, f.cure)
}

// number reads digits and nothing else. A huge value is capped, well above any
// that a field takes.
func number(s string) (n int, ok bool) {
	for _, c := range []byte(s) {
		if c-'0' > 9 {
			return 0, false
		}
		n = min(n*10+int(c-'0'), 1e6)
	}
	return n, s != ""
}

func readYears(list string) (*yearSet, error) {
	if list == "" || list == "*" {
		return nil, nil
	}
	years := new(yearSet)
	for item := range strings.SplitSeq(list, ",") {
		r, err := yearField.run(item)
		if err != nil {
			return nil, err
		}
		for year := r.lo; year <= r.hi; year += r.step {
			years.add(year)
		}
	}
	return years, nil
}
