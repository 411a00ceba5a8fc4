// Package duration reads and writes lengths of time as people spell them:
// 90s, 1h30m, 1h 12m, 2d, or ISO 8601's PT5S. A day is always 24 hours.
package duration

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	day       = 24 * time.Hour
	maxLength = 128 // bytes
)

var (
	errSyntax  = errors.New("write numbers with the units d, h, m, s or ms, such as 90s, 1h30m or 2d")
	errISO     = errors.New("ISO 8601 durations have days, then T, hours, minutes and seconds, such as P1D, PT1H30M or PT0.5S")
	errUnequal = errors.New("weeks, months and years are not units here; count days, such as 7d or 30d")
	errTooLong = errors.New("it is over the limit of 292 years")
)

// A unit is a suffix and the time it stands for.
type unit struct {
	name string
	size time.Duration
}

var (
	plainUnits = []unit{
		{"d", day}, {"h", time.Hour}, {"m", time.Minute}, {"s", time.Second},
		{"ms", time.Millisecond}, {"us", time.Microsecond}, {"µs", time.Microsecond},
		{"μs", time.Microsecond}, {"ns", time.Nanosecond},
	}
	isoDateUnits = plainUnits[:1]
	isoTimeUnits = plainUnits[1:4]
)

// Parse reads a duration, in any case. It refuses a negative one, and a number
// without a unit other than 0. What is finer than a nanosecond is dropped.
func Parse(s string) (time.Duration, error) {
	if len(s) > maxLength {
		return 0, fmt.Errorf("duration is %d bytes long; the limit is %d", len(s), maxLength)
	}
	d, err := parse(strings.ToLower(strings.TrimSpace(s)))
	if err != nil {
		return 0, fmt.Errorf("duration %q: %w", s, err)
	}
	return d, nil
}

func parse(s string) (time.Duration, error) {
	switch {
	case s == "0":
		return 0, nil
	case strings.Contains(s, "-"):
		return 0, errors.New("it cannot be negative; remove the minus sign")
	case isNumber(s):
		return 0, fmt.Errorf("a bare number is ambiguous; add a unit, such as %ss or %[1]sms", s)
	case strings.HasPrefix(s, "p"):
		d, err := parseISO(s[1:])
		if errors.Is(err, errSyntax) {
			err = errISO
		}
		return d, err
	}
	return sum(0, s, plainUnits)
}

// parseISO reads what follows the P.
func parseISO(s string) (d time.Duration, err error) {
	date, clock, hasClock := strings.Cut(strings.ReplaceAll(s, ",", "."), "t")
	if date != "" || !hasClock {
		d, err = sum(0, date, isoDateUnits)
	}
	if err != nil || !hasClock {
		return d, err
	}
	return sum(d, clock, isoTimeUnits)
}

// sum adds one or more terms, each a number and a unit, to total.
func sum(total time.Duration, s string, units []unit) (time.Duration, error) {
	for {
		number, rest := span(s, isNumeric)
		name, rest := span(strings.TrimSpace(rest), func(r rune) bool { return !isNumeric(r) })
		if !isNumber(number) {
			return 0, errSyntax
		}
		size, err := sizeOf(strings.TrimSpace(name), units)
		if err != nil {
			return 0, err
		}
		d, ok := scale(number, size)
		if !ok || d > math.MaxInt64-total {
			return 0, errTooLong
		}
		total += d
		if s = rest; s == "" {
			return total, nil
		}
	}
}

func sizeOf(name string, units []unit) (time.Duration, error) {
	for _, u := range units {
		if u.name == name {
			return u.size, nil
		}
	}
	switch name {
	case "w", "y", "mo", "m": // an m that is not a minute is an ISO month
		return 0, errUnequal
	}
	return 0, errSyntax
}

// scale multiplies size by a decimal number, exactly, unless that overflows.
func scale(number string, size time.Duration) (time.Duration, bool) {
	whole, fraction, _ := strings.Cut(number, ".")
	var part time.Duration
	for i := len(fraction) - 1; i >= 0; i-- {
		part = (part + time.Duration(fraction[i]-'0')*size) / 10
	}
	n, err := strconv.ParseInt("0"+whole, 10, 64)
	if err != nil || time.Duration(n) > (math.MaxInt64-part)/size {
		return 0, false
	}
	return time.Duration(n)*size + part, true
}

// span splits s before the first rune that is not in.
func span(s string, in func(rune) bool) (head, rest string) {
	rest = strings.TrimLeftFunc(s, in)
	return s[:len(s)-len(rest)], rest
}

func isNumeric(r rune) bool { return r == '.' || '0' <= r && r <= '9' }

func isNumber(s string) bool {
	digits := strings.Replace(s, ".", "", 1)
	return digits != "" && strings.Trim(digits, "0123456789") == ""
}

// Format writes d exactly, largest unit first and without empty units: 2d,
// 1h30m, 1.5s, 500ms, 0s. Parse reads the result back unless d is negative.
func Format(d time.Duration) string {
	if d == 0 {
		return "0s"
	}
	var b strings.Builder
	sign := time.Duration(1)
	if d < 0 {
		sign = -1
		b.WriteByte('-')
	}
	for _, u := range plainUnits[:3] {
		if n := d / u.size; n != 0 {
			fmt.Fprintf(&b, "%d%s", sign*n, u.name)
			d %= u.size
		}
	}
	if d != 0 {
		b.WriteString(strings.Replace((sign * d).String(), "µ", "u", 1))
	}
	return b.String()
}
