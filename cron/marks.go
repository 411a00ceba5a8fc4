package cron

import (
	"fmt"
	"strings"
)

// readWeekdays reads the weekday field, numbered as f says.
func (d *days) readWeekdays(list string, f *field) error {
	d.weekdays = 0
	values, err := f.read(list, d)
	d.weekdays |= f.weekdays(values)
	return err
}

// weekdays renumbers a weekday field's values so that Sunday is 0.
func (f *field) weekdays(values set) set {
	values >>= uint(f.min)
	return (values | values>>7) & allWeekdays
}

// isMarked reports whether an item of a day field uses L, W or #. No weekday's
// name starts with L or ends with L or W.
func isMarked(item string) bool {
	if item == "" {
		return false
	}
	first, last := item[0]|0x20, item[len(item)-1]|0x20
	weekday, _ := cut(item, '#')
	return first == 'l' || last == 'l' || last == 'w' || len(weekday) < len(item)
}

func (d *days) readMarked(item string, f *field) error {
	if f == dateField {
		return d.readMarkedDate(item)
	}
	return d.readMarkedWeekday(item, f)
}

// readMarkedDate reads L, L-n, LW, L-nW or nW.
func (d *days) readMarkedDate(item string) error {
	s, nearest := strings.CutSuffix(strings.ToUpper(item), "W")
	back, fromEnd := strings.CutPrefix(s, "L-")
	if s == "L" {
		back, fromEnd = "0", true
	}
	if !fromEnd {
		date, err := dateField.value(s, item)
		d.nearest |= 1 << date
		return err
	}
	switch n, ok := number(back); {
	case !ok || n > 30:
		return fmt.Errorf("cannot read %q; count back from the last day with L-1 to L-30", item)
	case nearest:
		d.nearestFromEnd |= 1 << n
	default:
		d.fromEnd |= 1 << n
	}
	return nil
}

// readMarkedWeekday reads n#k, nL, or a lone L, which is Saturday.
func (d *days) readMarkedWeekday(item string, f *field) error {
	s, week, nth := strings.Cut(strings.ToUpper(item), "#")
	into := &d.last
	switch k, _ := number(week); {
	case nth && (k < 1 || k > len(d.nth)):
		return fmt.Errorf("cannot read %q; write a week from 1 to 5 after the #, such as FRI#3", item)
	case nth:
		into = &d.nth[k-1]
	case s == "L":
		d.weekdays |= 1 << 6
		return nil
	default:
		s = strings.TrimSuffix(s, "L")
	}
	weekday, err := f.value(s, item)
	*into |= uint8(f.weekdays(1 << weekday))
	return err
}
